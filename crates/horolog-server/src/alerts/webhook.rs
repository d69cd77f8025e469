//! Alerts as signed POSTs. No message repeats a URL, which for a chat service is the secret.

use horolog_core::violation::{Violation, require};
use horolog_store::Delivery;
use http::header::CONTENT_TYPE;
use reqwest::{Client, Url, redirect};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{message_id, secret_variable};
use crate::Secret;

/// The texts of the default body, which a template can use.
const PLACEHOLDERS: [&str; 7] = ["job", "event", "subject", "text", "reason", "slot", "execution"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    url: Option<String>,
    url_env: Option<String>,
    secret_env: Option<String>,
    body: Option<Value>,
}

pub struct Webhook {
    client: Client,
    url: Url,
    secret: Option<Secret>,
    template: Option<Value>,
}

/// Replaces each `{{name}}` within the texts of a JSON value, so that nothing put in can change its shape.
fn fill(template: &Value, fields: &impl Fn(&str) -> Option<String>) -> Result<Value, String> {
    Ok(match template {
        Value::String(text) => {
            let mut pieces = text.split("{{");
            let mut filled = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                let (name, rest) = piece.split_once("}}").ok_or("a {{ is not closed")?;
                let unknown = || format!("{{{{{name}}}}} is unknown; use one of {}", PLACEHOLDERS.join(", "));
                filled.extend([&fields(name.trim()).ok_or_else(unknown)?, rest]);
            }
            filled.into()
        }
        Value::Array(items) => items.iter().map(|item| fill(item, fields)).collect::<Result<_, _>>()?,
        Value::Object(members) => {
            members.iter().map(|(name, item)| Ok((name.clone(), fill(item, fields)?))).collect::<Result<_, String>>()?
        }
        other => other.clone(),
    })
}

/// Chat services read `<!channel>` and `<url|label>` as markup, and an error's text must not be able to use them.
fn defused(text: &str) -> String {
    text.replace('<', "‹").replace('>', "›")
}

impl Webhook {
    pub fn new(form: Form) -> Result<Self, Violation> {
        let (field, url) = match (form.url, form.url_env) {
            (Some(url), None) => ("url", url),
            (None, Some(name)) => ("url_env", secret_variable("url_env", &name)?),
            _ => return Err(Violation::new("url", "give either `url` or `url_env`")),
        };
        let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Violation::new(field, "it is not a URL that begins with https:// or http://"))?;
        let signed_or_foreign = form.secret_env.is_some() || form.body.is_some();
        require(
            signed_or_foreign,
            "secret_env",
            "it is missing; only a webhook with a `body` of its own may go unsigned",
        )?;
        let secret = |name: String| {
            let short =
                || Violation::new("secret_env", format_args!("the variable {name} is not base64 of at least 24 bytes"));
            Secret::parse(&secret_variable("secret_env", &name)?).ok_or_else(short)
        };
        if let Some(body) = &form.body {
            require(body.is_object() || body.is_array(), "body", "write it as a mapping, such as {text: '{{text}}'}")?;
            fill(body, &|name| PLACEHOLDERS.contains(&name).then(String::new))
                .map_err(|cause| Violation::new("body", cause))?;
        }
        let client = Client::builder()
            .redirect(redirect::Policy::none())
            .user_agent(concat!("horolog/", env!("CARGO_PKG_VERSION")));
        let client = client.pool_max_idle_per_host(0).build().map_err(|cause| Violation::new(field, cause))?;
        Ok(Self { client, url, secret: form.secret_env.map(secret).transpose()?, template: form.body })
    }

    pub async fn send(&self, delivery: &Delivery) -> Result<(), String> {
        let Delivery { job, digest, .. } = delivery;
        let mut body = json!({
            "job": job,
            "event": digest.latest.event,
            "subject": digest.subject(job),
            "text": format!("{}\n{}", digest.subject(job), digest.details()),
            "reason": digest.latest.reason,
            "slot": digest.latest.slot,
            "execution": digest.latest.execution.map(|id| id.to_string()),
            "counts": digest.counts,
            "since": digest.since,
        });
        if let Some(template) = &self.template {
            body = fill(template, &|name| Some(defused(body[name].as_str().unwrap_or_default())))?;
        }
        let (id, timestamp, body) = (message_id(delivery), jiff::Timestamp::now().as_second(), body.to_string());
        let mut request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        if let Some(secret) = &self.secret {
            request = request.header("webhook-signature", secret.sign(&id, timestamp, body.as_bytes()));
        }
        let sent = request.header("webhook-id", id).header("webhook-timestamp", timestamp).body(body).send().await;
        let status = sent.map_err(|error| innermost(&error.without_url()))?.status();
        if status.is_success() { Ok(()) } else { Err(format!("it answered {status}")) }
    }
}

fn innermost(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
