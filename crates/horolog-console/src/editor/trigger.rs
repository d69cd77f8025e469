//! The form for a trigger of an existing job.

use axum::response::Response;
use horolog_core::{access::Permission, violation::Violation};
use horolog_proto::v1;
use maud::html;

use super::{
    calendar,
    page::{Editor, cautions},
    require,
    saving::{self, Subject},
    schedule,
};
use crate::{
    failure::Result,
    fields::Fields,
    form::{Typed, arguments},
    job_link,
    visit::Visit,
};

pub(super) struct TriggerForm {
    stored: Option<v1::Trigger>,
}

fn values_of(trigger: &v1::Trigger) -> Fields {
    let overrides = trigger.overrides.clone().unwrap_or_default();
    let own_arguments = arguments::values(overrides.args.as_ref().map(|own| &own.values[..]));
    let values = [
        ("job", trigger.job.clone()),
        ("version", trigger.version.to_string()),
        ("description", trigger.description.clone()),
        ("data", overrides.data_json),
    ];
    let mut values = values.into_iter().chain(own_arguments).collect();
    schedule::fill(trigger, &mut values);
    values
}

impl TriggerForm {
    pub async fn open(v: &Visit) -> Result<Self> {
        require(v, Permission::Change)?;
        let key = v.fields.exact("key");
        Ok(Self { stored: if v.fields.has("key") { Some(v.api.get_trigger(key.into()).await?) } else { None } })
    }

    pub fn typed<'a>(&self, v: &'a Visit) -> Typed<'a> {
        Typed::over(v, self.stored.as_ref().map(values_of).unwrap_or_default())
    }
}

impl Subject for TriggerForm {
    const KIND: v1::Kind = v1::Kind::Trigger;

    fn is_new(&self) -> bool {
        self.stored.is_none()
    }

    fn batch(&self, typed: &Typed<'_>) -> Result<v1::BatchUpsertRequest> {
        let new = || v1::Trigger { job: typed.exact("job").to_owned(), name: typed.text("name"), ..Default::default() };
        let old = self.stored.clone().unwrap_or_else(new);
        let overrides = v1::Overrides {
            args: arguments::read(typed)?.map(|values| v1::Arguments { values }),
            data_json: typed.text("data"),
            ..old.overrides.clone().unwrap_or_default()
        };
        let trigger = v1::Trigger {
            description: typed.exact("description").to_owned(),
            overrides: Some(overrides),
            version: typed.version(),
            paused: None,
            ..schedule::read(typed, old)?
        };
        Ok(v1::BatchUpsertRequest { triggers: vec![trigger], ..Default::default() })
    }

    fn control(&self, typed: &Typed<'_>, fault: &Violation) -> String {
        schedule::control(typed, fault)
    }
}

pub async fn show(v: &Visit) -> Result<Response> {
    let TriggerForm { stored } = TriggerForm::open(v).await?;
    let mut values = stored.as_ref().map(values_of).unwrap_or_default();
    values.set("key", v.fields.exact("key"));
    if stored.is_none() {
        let job = v.api.get_job(v.fields.exact("job").into()).await?;
        let name = if job.trigger_count == 0 { job.name } else { format!("{}-{}", job.name, job.trigger_count + 1) };
        schedule::fresh(v, &mut values);
        values.set("job", v.fields.exact("job"));
        values.set("name", name);
    }
    page(Editor::new(v, values), stored).await
}

pub async fn save(v: &Visit) -> Result<Response> {
    let form = TriggerForm::open(v).await?;
    match saving::save(&form, form.typed(v), |batch| job_link(&batch.triggers[0].job)).await {
        Ok(done) => Ok(done.into_response(v)),
        Err(refused) => {
            let version = form.stored.as_ref().map_or(0, |trigger| trigger.version);
            page(Editor::refused(v, refused, version), form.stored).await
        }
    }
}

async fn page(mut editor: Editor<'_>, trigger: Option<v1::Trigger>) -> Result<Response> {
    let v = editor.form.v;
    let calendars = calendar::choices(v).await?;
    let form = &editor.form;
    let job = form.values.exact("job").to_owned();
    let title = match trigger {
        Some(_) => v.say("Edit the trigger {}", &[&form.values.exact("key")]),
        None => v.say("Add a trigger to {}", &[&job]),
    };
    let controls = html! {
        @if let Some(trigger) = &trigger {
            (cautions(v, trigger.owner.as_ref(), trigger.schedule.is_none() && trigger.after.is_empty()))
        }
        section.card {
            .grid {
                @if trigger.is_none() { (form.text("name", v.t("Name"), "")) }
                (form.text("description", v.t("Description"), ""))
            }
            (form.section(v.t("Its own arguments and data"), &["args", "data"], || html! {
                .wide { (arguments::control(form, v.t("Empty means those of the job."))) }
                .wide { (form.area("data", v.t("Data"), v.t("A JSON object, whose members replace those of the job."))) }
            }))
        }
        (schedule::controls(form, &calendars, false))
    };
    editor.has_preview = true;
    Ok(editor.page(&title, "/trigger/edit", &job_link(&job), controls))
}
