//! A polling loop that sets its own next delay: it empties the folder `inbox/` briskly, and otherwise looks every 30 s.
//!
//! The attribute declares the job, so there is no manifest. Remove the function, and the job is retired.

use std::fs;
use std::time::Duration;

use horolog_client::{Context, Error, Failure, Outcome, Worker, handler};

#[handler(class = "inbox", delay = "30s", timeout = "1m")]
async fn poll(context: Context) -> Result<Outcome, Failure> {
    fs::create_dir_all("inbox")?;
    let Some(letter) = fs::read_dir("inbox")?.next().transpose()? else {
        return Ok(Outcome::new().message("the inbox is empty"));
    };
    context.log(fs::read_to_string(letter.path())?);
    fs::create_dir_all("read")?;
    fs::rename(letter.path(), std::path::Path::new("read").join(letter.file_name()))?;
    Ok(Outcome::new().message(format!("read {}", letter.file_name().display())).next_in(Duration::from_millis(100)))
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    tracing_subscriber::fmt::init();
    Worker::from_env()?.application("mailroom").run().await
}
