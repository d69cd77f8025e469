//! A stateful sync: every second, copies the new lines of `orders.txt` into `warehouse/`, one file each.
//!
//! The cursor is the job's state. However many of these workers run, one holds the job at a time, and the next run gets
//! the cursor that the last success saved.

use std::fs;

use horolog_client::{Context, Error, Failure, JobSpec, Outcome, TriggerSpec, Worker};
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
struct Cursor {
    copied: usize,
}

async fn sync(context: Context) -> Result<Outcome, Failure> {
    let cursor: Cursor = context.state()?.unwrap_or_default();
    let orders = fs::read_to_string("orders.txt").map_err(|error| format!("cannot read orders.txt: {error}"))?;
    let complete = orders.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    fs::create_dir_all("warehouse")?;

    let mut copied = cursor.copied;
    for order in complete.skip(copied) {
        copied += 1;
        // A worker that is lost here leaves the old cursor behind, so writing an order twice must do no harm.
        fs::write(format!("warehouse/{copied}.txt"), order)?;
    }
    Ok(Outcome::new().state(Cursor { copied }).message(format!("copied {} orders", copied - cursor.copied)))
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    tracing_subscriber::fmt::init();
    let job = JobSpec::new("orders/sync", "orders", "sync").trigger(TriggerSpec::every("1s"));
    Worker::from_env()?.handler("orders", "sync", sync).declare("warehouse", [job]).run().await
}
