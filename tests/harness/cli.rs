//! Commands that run to their end.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::pin::Pin;
use std::process::Stdio;

use serde_json::Value;
use tokio::process::Command;
use tokio::time::timeout;

use super::PATIENCE;

/// A command that runs when awaited.
#[must_use = "it runs only when awaited"]
pub struct Invocation(Command);

impl Invocation {
    pub fn new(command: std::process::Command) -> Self {
        let mut command = Command::from(command);
        command.stdin(Stdio::null()).kill_on_drop(true);
        Self(command)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.0.env_remove(name);
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        self.0.stdin(file);
        self
    }

    /// Adds `-o json`.
    pub fn json(mut self) -> Self {
        self.0.args(["-o", "json"]);
        self
    }
}

impl IntoFuture for Invocation {
    type Output = Output;
    type IntoFuture = Pin<Box<dyn Future<Output = Output> + Send>>;

    fn into_future(mut self) -> Self::IntoFuture {
        Box::pin(async move {
            let args: Vec<_> = self.0.as_std().get_args().collect();
            let call = format!("{} {args:?}", self.0.as_std().get_program().display());
            let output = timeout(PATIENCE, self.0.output())
                .await
                .unwrap_or_else(|_| panic!("{call} did not end within {PATIENCE:?}"))
                .unwrap_or_else(|error| panic!("cannot run {call}: {error}"));
            let text = |bytes| String::from_utf8(bytes).expect("output in UTF-8");
            Output { call, code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
        })
    }
}

/// What a command did.
#[derive(Debug)]
pub struct Output {
    call: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Asserts exit status 0.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn exits_with(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\nstdout: {}\nstderr: {}", self.call, self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds the text.
    #[track_caller]
    pub fn complains_of(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{} did not mention {text:?}; stderr: {}", self.call, self.stderr);
        self
    }

    /// Standard output as one JSON value a line.
    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        let rows: Result<_, _> = self.stdout.lines().map(serde_json::from_str).collect();
        rows.unwrap_or_else(|error| panic!("{} printed more than JSON rows ({error}): {}", self.call, self.stdout))
    }
}
