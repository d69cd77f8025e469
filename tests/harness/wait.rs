//! Waiting on conditions.

use std::fmt::Debug;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

/// How long a test waits for anything. Only a failing test waits that long, so it suits the busiest machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// What a probe answers: `bool`, `Option` or `Result`.
pub trait Finding {
    type Value;

    /// The value, or what was seen instead.
    fn into_result(self) -> Result<Self::Value, String>;
}

impl Finding for bool {
    type Value = ();

    fn into_result(self) -> Result<(), String> {
        self.then_some(()).into_result()
    }
}

impl<T> Finding for Option<T> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.ok_or_else(|| "not yet".to_owned())
    }
}

impl<T, E: Debug> Finding for Result<T, E> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.map_err(|seen| format!("{seen:?}"))
    }
}

/// Repeats the probe until it gives `true`, `Some` or `Ok`, and returns what it found.
pub async fn eventually<F: Finding>(what: &str, probe: impl AsyncFnMut() -> F) -> F::Value {
    eventually_within(PATIENCE, what, probe).await
}

/// As [`eventually`], with another deadline.
pub async fn eventually_within<F: Finding>(limit: Duration, what: &str, mut probe: impl AsyncFnMut() -> F) -> F::Value {
    let deadline = Instant::now() + limit;
    let mut pause = Duration::from_millis(10);
    let mut last = "no answer".to_owned();
    while Instant::now() < deadline {
        match timeout_at(deadline, probe()).await.map(F::into_result) {
            Ok(Ok(value)) => return value,
            Ok(Err(seen)) => last = seen,
            Err(_) => break,
        }
        sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(200));
    }
    panic!("waited {limit:?} in vain until {what}; last seen: {last}");
}
