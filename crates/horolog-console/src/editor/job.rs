//! The form for a job. That for a new one has its first trigger too.

use axum::response::Response;
use horolog_core::{
    access::Permission,
    feature::FLOWS,
    key::{Handler, Key},
    violation::Violation,
};
use horolog_proto::v1;
use maud::{Markup, html};
use tonic::Code;

use super::{
    calendar,
    page::{Editor, cautions},
    pool, require,
    saving::{self, Subject},
    schedule, unless_zero,
};
use crate::{
    failure::{Failure, Result},
    fields::Fields,
    form::{Form, Typed, arguments, items},
    job_link, link, parts,
    visit::{Viewer, Visit},
    words,
};

/// As `shards` has it in a manifest.
const SHARD_PER_WORKER: &str = "workers";

pub fn overlaps(v: &Viewer) -> [(&'static str, &'static str); 4] {
    [
        ("OVERLAP_QUEUE", v.t("The next one waits")),
        ("OVERLAP_SKIP", v.t("The next one is skipped")),
        ("OVERLAP_REPLACE", v.t("It is cancelled for the next one")),
        ("OVERLAP_ALLOW", v.t("They run side by side")),
    ]
}

/// No name has a tab.
fn choice_of(class: &str, method: &str) -> String {
    format!("{class}\t{method}")
}

fn values_of(job: &v1::Job) -> Fields {
    let handler = job.handler.clone().unwrap_or_default();
    let values = [
        ("version", unless_zero(job.version.unsigned_abs())),
        ("description", job.description.clone()),
        ("class", handler.class_name),
        ("method", handler.method),
        ("data", job.data_json.clone()),
        ("overlap", job.overlap().as_str_name().to_owned()),
        ("timeout", words::length(job.timeout)),
        ("attempts", unless_zero(job.retry.unwrap_or_default().attempts)),
        ("email", job.notify.clone().unwrap_or_default().email.join(", ")),
        ("shards", if job.shard_per_worker { SHARD_PER_WORKER.to_owned() } else { unless_zero(job.shards) }),
        ("pool", job.pool.clone()),
        ("warn_after", words::length(job.warn_after)),
    ];
    values.into_iter().chain(arguments::values_of_job(&job.args)).collect()
}

fn has_flow_settings(job: &v1::Job) -> bool {
    job.shards > 0 || job.shard_per_worker || !job.pool.is_empty() || job.warn_after.is_some()
}

pub(super) struct JobForm {
    stored: Option<v1::Job>,
    /// For a new job. It has spaces around it only if a group of exactly that name exists.
    padded_group: Option<String>,
}

impl JobForm {
    pub async fn open(v: &Visit) -> Result<Self> {
        require(v, Permission::Change)?;
        let stored = if v.fields.has("key") { Some(v.api.get_job(v.fields.exact("key").into()).await?) } else { None };
        let group = v.fields.exact("group");
        let is_padded = group != group.trim() && v.api.has_group(group).await?;
        Ok(Self { stored, padded_group: is_padded.then(|| group.to_owned()) })
    }

    pub fn typed<'a>(&self, v: &'a Visit) -> Typed<'a> {
        let group = || Fields::from_iter(self.padded_group.clone().map(|group| ("group", group)));
        Typed::over(v, self.stored.as_ref().map_or_else(group, values_of))
    }
}

/// A job with nothing but the form's key.
fn named(typed: &Typed<'_>) -> Result<v1::Job> {
    let key = Key::new(typed.get("group"), &typed.filled("name")?);
    key.check()?;
    if let Err(refusal) = typed.v.api.caller().reach(&key.group) {
        return Err(Failure { code: Code::PermissionDenied, ..Violation::new("group", refusal).into() });
    }
    Ok(v1::Job { group: key.group, name: key.name, ..Default::default() })
}

impl Subject for JobForm {
    const KIND: v1::Kind = v1::Kind::Job;

    fn is_new(&self) -> bool {
        self.stored.is_none()
    }

    fn batch(&self, typed: &Typed<'_>) -> Result<v1::BatchUpsertRequest> {
        let old = self.stored.clone().map_or_else(|| named(typed), Ok)?;
        let handler = match typed.exact("handler").split_once('\t') {
            Some((class, method)) => v1::Handler { class_name: class.to_owned(), method: method.to_owned() },
            None => v1::Handler { class_name: typed.filled("class")?, method: typed.filled("method")? },
        };
        let has_trigger = self.is_new() && typed.get("kind") != schedule::NEVER;
        let trigger = has_trigger.then(|| schedule::read(typed, v1::Trigger::default())).transpose()?;
        let overlap = v1::Overlap::from_str_name(typed.get("overlap")).unwrap_or_default();
        let shard_per_worker = typed.get("shards").eq_ignore_ascii_case(SHARD_PER_WORKER);
        let notify = old.notify.clone().unwrap_or_default();
        let email = if typed.is_untouched("email") { notify.email.clone() } else { items(typed.get("email")) };
        let mut job = v1::Job {
            handler: Some(handler),
            description: typed.exact("description").to_owned(),
            args: arguments::read(typed)?.unwrap_or_default(),
            data_json: typed.text("data"),
            overlap: overlap.into(),
            max_concurrent: if overlap == v1::Overlap::Allow { old.max_concurrent } else { 0 },
            timeout: typed.length("timeout")?,
            retry: Some(v1::Retry { attempts: typed.count("attempts")?, ..old.retry.unwrap_or_default() }),
            notify: Some(v1::Notify { email, ..notify }),
            shards: if shard_per_worker { 0 } else { typed.count("shards")? },
            shard_per_worker,
            pool: typed.exact("pool").to_owned(),
            warn_after: typed.length("warn_after")?,
            triggers: Vec::from_iter(trigger),
            version: typed.version(),
            paused: None,
            ..old.clone()
        };
        // The node adds it again if a trigger or a follower still calls for it.
        if has_flow_settings(&old) && !has_flow_settings(&job) {
            job.needs.retain(|need| need != FLOWS);
        }
        Ok(v1::BatchUpsertRequest { jobs: vec![job], ..Default::default() })
    }

    fn control(&self, typed: &Typed<'_>, fault: &Violation) -> String {
        schedule::control(typed, fault)
    }
}

pub async fn show(v: &Visit) -> Result<Response> {
    let JobForm { stored, .. } = JobForm::open(v).await?;
    let job = stored.clone().unwrap_or(v1::Job { overlap: v1::Overlap::Queue.into(), ..Default::default() });
    let handler = job.handler.clone().unwrap_or_default();
    let own_group = v.api.caller().scope.0.first().filter(|_| !v.fields.has("group"));
    let mut values = values_of(&job);
    values.set("key", v.fields.exact("key"));
    values.set("handler", choice_of(&handler.class_name, &handler.method));
    values.set("group", own_group.map_or(v.fields.exact("group"), String::as_str));
    schedule::fresh(v, &mut values);
    page(Editor::new(v, values), stored).await
}

pub async fn save(v: &Visit) -> Result<Response> {
    let form = JobForm::open(v).await?;
    match saving::save(&form, form.typed(v), |batch| job_link(&parts::key_of_job(&batch.jobs[0]))).await {
        Ok(done) => Ok(done.into_response(v)),
        Err(refused) => {
            let version = form.stored.as_ref().map_or(0, |job| job.version);
            page(Editor::refused(v, refused, version), form.stored).await
        }
    }
}

/// What the workers offer, and then the choice to type another. It chooses one if the form's is not among them.
async fn handler_choices(form: &mut Form<'_>) -> Result<Vec<(String, String)>> {
    let offered = form.v.api.handlers().await?;
    let offered = offered.iter().filter(|handler| handler.method != Handler::ANY_METHOD);
    let mut choices: Vec<_> = offered
        .map(|handler| (choice_of(&handler.class_name, &handler.method), parts::handler(Some(handler))))
        .collect();
    if !choices.iter().any(|(choice, _)| choice == form.values.exact("handler")) {
        let is_untouched = form.values.exact("handler") == choice_of("", "") && !form.values.has("key");
        form.values.set("handler", choices.first().filter(|_| is_untouched).map_or("", |first| &first.0));
    }
    choices.push((String::new(), form.v.t("Another…").to_owned()));
    Ok(choices)
}

async fn page(mut editor: Editor<'_>, job: Option<v1::Job>) -> Result<Response> {
    let v = editor.form.v;
    let handlers = handler_choices(&mut editor.form).await?;
    let groups = v.api.suggested_groups().await?;
    let calendars = calendar::choices(v).await?;
    let pools = pool::choices(v).await?;
    let form = &editor.form;
    let handler_hint = match handlers.len() {
        1 => v.t("No worker offers one just now."),
        _ => v.t("These are what the workers offer."),
    };
    let key = form.values.exact("key");
    let (title, back) = match job {
        Some(_) => (v.say("Edit {}", &[&key]), job_link(key)),
        None => (v.t("New job").to_owned(), link("/jobs", &[])),
    };
    let controls = html! {
        @if let Some(job) = &job { (cautions(v, job.owner.as_ref(), !job.problem.is_empty())) }
        section.card.what {
            h2 { (v.t("What")) }
            .grid {
                @if job.is_none() {
                    (form.text("name", v.t("Name"), ""))
                    (form.suggesting("group", v.t("Group"), v.t("Empty means DEFAULT."), groups))
                }
                (form.select("handler", v.t("Handler"), handler_hint, &handlers))
                .wide.typed { .grid { (form.text("class", v.t("Class"), "")) (form.text("method", v.t("Method"), "")) } }
                .wide { (form.text("description", v.t("Description"), "")) }
            }
            (form.section(v.t("More options"), &[], || more_controls(form, job.as_ref(), &pools)))
        }
        @if let Some(job) = &job { (trigger_links(v, key, job)) } @else { (schedule::controls(form, &calendars, true)) }
    };
    editor.has_preview = job.is_none();
    Ok(editor.page(&title, "/job/edit", &back, controls))
}

fn more_controls(form: &Form<'_>, job: Option<&v1::Job>, pools: &[(String, String)]) -> Markup {
    let v = form.v;
    let overriding = job.iter().flat_map(|job| &job.triggers).filter(|trigger| trigger.overrides.is_some());
    html! {
        @for trigger in overriding {
            .wide.notice.warn {
                (v.say("The trigger {} has values of its own, which its runs get instead:", &[&trigger.name]))
                (parts::overrides(v, trigger.overrides.as_ref()))
            }
        }
        .wide { (arguments::control(form, "")) }
        .wide { (form.area("data", v.t("Data"), v.t("A JSON object."))) }
        (form.select("overlap", v.t("If it is still running"), "", &overlaps(v)))
        (form.text("timeout", v.t("Timeout"), v.t("Such as 30s, 10m or 2h.")))
        (form.text("attempts", v.t("Attempts"), v.t("How often a failing run is tried in all.")))
        (form.suggesting("shards", v.t("Shards"), v.t("A number, or workers for one on each worker."), [SHARD_PER_WORKER]))
        (form.select("pool", v.t("Pool"), v.t("It limits the runs of all its jobs together."), pools))
        (form.text("warn_after", v.t("Alert if an attempt takes over"), v.t("Such as 30s, 10m or 2h.")))
        .wide { (form.text("email", v.t("E-mail about trouble to"), "")) }
    }
}

/// A job that exists may have any number of triggers, so each has a form of its own.
fn trigger_links(v: &Visit, key: &str, job: &v1::Job) -> Markup {
    let others = job.trigger_count as usize - job.triggers.len();
    html! {
        section.card {
            h2 { (v.t("When")) }
            @for trigger in &job.triggers {
                @let address = link("/trigger/edit", &[("key", &parts::key_of_trigger(trigger))]);
                p { a href=(address) { (trigger.name) } ": " (words::schedule(v, trigger)) }
            }
            @if others > 0 { p.muted { (v.say("and {} more", &[&others])) } }
            p { a href=(link("/trigger/edit", &[("job", key)])) { (v.t("Add a trigger")) } }
        }
    }
}
