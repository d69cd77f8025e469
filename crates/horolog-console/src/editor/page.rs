//! What is around the controls of every editor.

use axum::response::{IntoResponse, Response};
use horolog_proto::v1;
use http::StatusCode;
use maud::{Markup, html};

use super::saving::Refused;
use crate::{
    fields::Fields,
    form::Form,
    layout, link,
    visit::{Viewer, Visit},
    words::Said,
};

pub struct Editor<'a> {
    pub form: Form<'a>,
    /// Whether the runs that would follow Save are shown beside it.
    pub has_preview: bool,
    status: StatusCode,
    is_conflict: bool,
}

impl<'a> Editor<'a> {
    pub fn new(v: &'a Visit, values: Fields) -> Self {
        Self { form: Form::new(v, values), has_preview: false, status: StatusCode::OK, is_conflict: false }
    }

    /// As it was sent. `version` is the definition's present one, so that whoever has been told of a concurrent edit can
    /// save again.
    pub fn refused(v: &'a Visit, Refused { faults, status, is_conflict }: Refused, version: i64) -> Self {
        let mut form = Form::new(v, v.fields.clone()).with_faults(faults);
        if is_conflict {
            form.values.set("version", version);
        }
        Self { form, has_preview: false, status, is_conflict }
    }

    /// `back` is where Cancel leads.
    pub fn page(self, title: &str, action: &str, back: &str, controls: Markup) -> Response {
        let Self { form, has_preview, status, is_conflict } = self;
        let v = form.v;
        // The node may have stored it all the same, if it was the database that failed.
        let verdict =
            if status.is_server_error() { v.t("It may not have been saved.") } else { v.t("Nothing was saved.") };
        let body = html! {
            h1 { (title) }
            form.editor method="post" action=(link(action, &[])) data-lost=(v.t("What you had half typed here could not be kept.")) {
                input type="hidden" name="csrf" value=(v.csrf);
                @for name in ["key", "job", "version"] { input type="hidden" name=(name) value=(form.values.exact(name)); }
                p #restored.notice hidden role="status" {
                    (v.t("This is what you had typed and not saved.")) " "
                    button.quiet type="button" data-discard { (v.t("Discard it")) }
                }
                (controls)
                .outcome role="alert" {
                    @if status != StatusCode::OK {
                        p.notice.bad data-fault="" {
                            b { (verdict) }
                            @for fault in form.other_faults() { " " (Said::remark(v, &fault).capitalised()) }
                            @if is_conflict {
                                " " (v.t("Somebody else changed this while you were editing. Save again to replace their change with yours."))
                                " " a href=(back) target="_blank" { (v.t("See it as it is now")) }
                            }
                        }
                    }
                }
                // The preview arrives at any moment. Above the buttons, it would move them from under a click.
                .closing {
                    .actions { button.primary { (v.t("Save")) } a.button href=(back) data-discard { (v.t("Cancel")) } }
                    @if has_preview { #preview data-source=(link("/preview", &[])) aria-live="polite" {} }
                }
            }
        };
        let section = ["/calendars", "/pools"].into_iter().find(|list| action.starts_with(list.trim_end_matches('s')));
        (status, layout::page(v, title, section.unwrap_or("/jobs"), body)).into_response()
    }
}

/// Says so if saving would not last, or would replace a definition that cannot be read and whose empty fields would
/// pass for its settings.
pub fn cautions(v: &Viewer, owner: Option<&v1::Owner>, is_unreadable: bool) -> Markup {
    let overwritten = owner.and_then(|owner| match owner.kind() {
        v1::OwnerKind::Manifest => {
            Some(v.say("A manifest defines this. Applying it again undoes a change made here.", &[]))
        }
        v1::OwnerKind::Code => Some(
            v.say("The code of {} declares this. Its next deploy undoes a change made here.", &[&owner.application]),
        ),
        _ => None,
    });
    html! {
        @if is_unreadable { p.notice.bad { (v.t("This node cannot read what is stored. Saving would replace all of it.")) } }
        @if let Some(text) = overwritten { p.notice.warn { (text) } }
    }
}
