//! What a handler outside this process is told of its attempt.

use horolog_client::Context;
use serde::Serialize;
use serde_json::value::RawValue;

/// The variables of a command.
pub fn variables(context: &Context) -> [(&'static str, String); 11] {
    [
        ("HOROLOG_JOB", context.job().into()),
        ("HOROLOG_TRIGGER", context.trigger().unwrap_or_default().into()),
        ("HOROLOG_CLASS", context.class().into()),
        ("HOROLOG_METHOD", context.method().into()),
        ("HOROLOG_EXECUTION_ID", context.execution_id().into()),
        ("HOROLOG_IDEMPOTENCY_KEY", context.idempotency_key().into()),
        ("HOROLOG_SCHEDULED_AT", context.scheduled_at().to_string()),
        ("HOROLOG_ATTEMPT", context.attempt().to_string()),
        ("HOROLOG_FENCE", context.fence().to_string()),
        ("HOROLOG_DATA", context.data_json().into()),
        ("HOROLOG_STATE", context.state_json().into()),
    ]
}

/// The body of a POST. Data and state pass through as text, so that large numbers keep every digit.
pub fn json(context: &Context) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Body<'a> {
        job: &'a str,
        trigger: Option<&'a str>,
        class: &'a str,
        method: &'a str,
        args: &'a [String],
        execution_id: &'a str,
        idempotency_key: &'a str,
        scheduled_at: jiff::Timestamp,
        attempt: u32,
        fence: i64,
        data: &'a RawValue,
        state: &'a RawValue,
    }

    serde_json::to_vec(&Body {
        job: context.job(),
        trigger: context.trigger(),
        class: context.class(),
        method: context.method(),
        args: context.args(),
        execution_id: context.execution_id(),
        idempotency_key: context.idempotency_key(),
        scheduled_at: context.scheduled_at(),
        attempt: context.attempt(),
        fence: context.fence(),
        data: serde_json::from_str(context.data_json())?,
        state: serde_json::from_str(context.state_json())?,
    })
}
