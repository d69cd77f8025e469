//! A handler that is a web application.

use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use horolog_client::{Context, Failure, Outcome};
pub use horolog_server::Secret;
use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, RequestBuilder, StatusCode, Url, redirect};

use super::facts;
use super::reply::{self, Reply};

/// For a job with no timeout of its own.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below that of common servers: a POST on a connection that is just being closed would fail its attempt.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
const FETCH_BYTES: usize = 1 << 20;

static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
    Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
        .user_agent(concat!("horolog/", env!("CARGO_PKG_VERSION")))
        .build()
});

pub struct Endpoint {
    pub url: Url,
    pub secret: Secret,
    pub headers: HeaderMap,
    pub timeout: Option<Duration>,
}

struct Answer {
    status: StatusCode,
    signature: String,
    /// One byte longer than the limit if the reply is over it.
    body: Vec<u8>,
}

impl Endpoint {
    pub async fn run(&self, context: &Context) -> Result<Outcome, Failure> {
        let body = facts::json(context)?;
        let request = self.sign(client()?.post(self.url.clone()), context.execution_id(), now(), &body);
        let request =
            context.traceparent().into_iter().fold(request, |request, parent| request.header("traceparent", parent));
        let request = request.header(CONTENT_TYPE, "application/json").body(body);
        let timeout = self.timeout.or(context.timeout().is_none().then_some(DEFAULT_TIMEOUT));
        let answer = tokio::select! {
            answer = self.exchange(request, timeout, reply::MAX_BYTES) => answer?,
            () = context.cancelled() => return Err(Failure::new("the request was abandoned")),
        };
        context.log(format_args!("{} answered {}", self.name(), answer.status));
        if !answer.body.is_empty() {
            context.log(String::from_utf8_lossy(answer.body.trim_ascii_end()));
        }
        reply::conclude("the reply", Reply::from_body(&answer.body), self.fault(answer.status))
    }

    /// A signed GET. The reply must be signed under the request's own id and time, so an old one cannot be replayed.
    pub async fn fetch(&self) -> Result<Vec<u8>, String> {
        let (id, timestamp) = (uuid::Uuid::new_v4().to_string(), now());
        let request = self.sign(client()?.get(self.url.clone()), &id, timestamp, b"");
        let answer = self.exchange(request, Some(FETCH_TIMEOUT), FETCH_BYTES).await?;
        if let Some(fault) = self.fault(answer.status) {
            Err(fault)
        } else if answer.body.len() > FETCH_BYTES {
            Err(format!("the list is over the limit of {FETCH_BYTES} bytes"))
        } else if !self.secret.verifies(&answer.signature, &id, timestamp, &answer.body) {
            Err("the reply's webhook-signature is missing or wrong; sign its body with the shared secret, under the \
                 request's webhook-id and webhook-timestamp"
                .into())
        } else {
            Ok(answer.body)
        }
    }

    /// For messages. The rest of a URL may hold a secret.
    pub fn name(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    fn sign(&self, request: RequestBuilder, id: &str, timestamp: i64, body: &[u8]) -> RequestBuilder {
        request
            .headers(self.headers.clone())
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", self.secret.sign(id, timestamp, body))
    }

    async fn exchange(
        &self,
        request: RequestBuilder,
        timeout: Option<Duration>,
        limit: usize,
    ) -> Result<Answer, String> {
        let exchange = async {
            let mut response = timeout.into_iter().fold(request, RequestBuilder::timeout).send().await?;
            let mut body = Vec::new();
            while body.len() <= limit
                && let Some(chunk) = response.chunk().await?
            {
                body.extend(chunk);
            }
            body.truncate(limit + 1);
            let signature = response.headers().get("webhook-signature").and_then(|value| value.to_str().ok());
            Ok(Answer { status: response.status(), signature: signature.unwrap_or_default().to_owned(), body })
        };
        exchange.await.map_err(|error: reqwest::Error| match timeout {
            Some(timeout) if error.is_timeout() && !error.is_connect() => {
                format!("{} did not answer within {timeout:?}, and may still be at work", self.name())
            }
            _ => format!("the request to {} failed: {}", self.name(), root_cause(&error.without_url())),
        })
    }

    fn fault(&self, status: StatusCode) -> Option<String> {
        let advice = if status.is_redirection() { "; redirects are not followed, so give the final URL" } else { "" };
        (!status.is_success()).then(|| format!("{} answered {status}{advice}", self.name()))
    }
}

fn client() -> Result<&'static Client, String> {
    CLIENT.as_ref().map_err(|error| format!("cannot set up HTTP: {}", root_cause(error)))
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn now() -> i64 {
    Timestamp::now().as_second()
}
