//! Per-customer reminders, created over gRPC. One job serves all customers, and each has a trigger that fires once.
//!
//! ```text
//! reminders work             runs the worker
//! reminders set ada 90s      reminds ada in 90 seconds, instead of when she was to be reminded before
//! reminders cancel ada
//! ```

use std::time::Duration;

use horolog_client::proto::Overlap;
use horolog_client::{Client, Context, Failure, JobSpec, TriggerSpec, Worker};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;

const JOB: &str = "reminders/send";

#[derive(Deserialize)]
struct Reminder {
    customer: String,
}

async fn send(context: Context) -> Result<(), Failure> {
    let Reminder { customer } = context.data()?;
    // A mail service that is given this key sends nothing twice, even if an attempt is repeated.
    println!("reminding {customer} ({})", context.idempotency_key());
    Ok(())
}

async fn set(customer: &str, wait: SignedDuration) -> Result<(), Box<dyn std::error::Error>> {
    let trigger = TriggerSpec::at(Timestamp::now().checked_add(wait)?)
        .named(format!("reminders/{customer}"))
        .data(json!({"customer": customer}))
        .delete_when_finished();
    let job = JobSpec::new(JOB, "reminders", "send").overlap(Overlap::Allow).retry(5, Duration::from_secs(30));
    // The job's other triggers stay as they are.
    Client::from_env()?.upsert_job(job.trigger(trigger)).await?;
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    tracing_subscriber::fmt::init();
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["work"] => Worker::from_env()?.handler("reminders", "send", send).run().await?,
        ["set", customer, wait] => set(customer, wait.parse()?).await?,
        ["cancel", customer] => drop(Client::from_env()?.delete_trigger(format!("reminders/{customer}")).await?),
        _ => return Err("usage: reminders (work | set CUSTOMER WAIT | cancel CUSTOMER)".into()),
    }
    Ok(())
}
