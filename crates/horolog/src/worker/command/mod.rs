//! A handler that is a program.

mod output;
mod unix;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process;
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use horolog_client::{Context, Failure, Outcome};
use output::Output;
use tempfile::NamedTempFile;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use unix::Group;

use super::facts;
use super::reply::{self, Reply};

/// All other `HOROLOG_` variables are withheld, so that a secret which is added later is too.
const INHERITED: [&str; 2] = ["HOROLOG_SERVER", "HOROLOG_TLS_CA"];
/// For output that is still on its way when the command ends, as through a `tee`.
const LINGER: Duration = Duration::from_secs(1);

pub struct Command {
    pub program: String,
    pub args: Vec<String>,
    /// Absolute.
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    /// The variables that hold the secrets of HTTP handlers.
    pub withheld: Arc<[String]>,
}

impl Command {
    pub async fn run(&self, context: &Context) -> Result<Outcome, Failure> {
        let result_file = NamedTempFile::with_prefix("horolog-result-")
            .map_err(|error| format!("cannot create the result file: {error}; set TMPDIR to a writable folder"))?
            .into_temp_path();
        let (mut group, pipe) =
            Group::start(self.prepare(context, &result_file)).map_err(|error| self.explain(&error))?;
        let mut output = Output::new(pipe, context.clone());

        let ended = async {
            let status = output.copy_during(group.wait()).await;
            let _ = timeout(LINGER, output.copy_to_end()).await;
            status
        };
        let status = tokio::select! {
            status = ended => Some(status?),
            () = context.cancelled() => None,
        };
        if status.is_none() {
            group.terminate();
            // The end of the output too, or a shell that dies at once would cost its children their time to clean up.
            tokio::select! {
                _ = async { tokio::join!(group.wait(), output.copy_to_end()) } => {}
                () = context.last_call() => {}
            }
        }
        group.kill().await;
        let _ = timeout(LINGER, output.copy_to_end()).await;

        let fault = status.map_or(Some("was stopped".to_owned()), unix::fault).map(|fault| match output.last_line() {
            Some(line) => format!("{} {fault}: {line}", self.program),
            None => format!("{} {fault}", self.program),
        });
        reply::conclude("the file at HOROLOG_RESULT", read_result(&result_file).await, fault)
    }

    fn prepare(&self, context: &Context, result_file: &Path) -> process::Command {
        let is_path = self.program.contains(std::path::is_separator);
        let mut command =
            process::Command::new(if is_path { self.cwd.join(&self.program) } else { (&self.program).into() });
        command.args(&self.args).args(context.args()).current_dir(&self.cwd).env("PWD", &self.cwd);
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            let is_ours = text.starts_with("HOROLOG_") && !INHERITED.contains(&&*text);
            if is_ours || self.withheld.iter().any(|secret| *secret == text) {
                command.env_remove(name);
            }
        }
        // The worker's own would tie every run to one trace.
        command.env_remove("TRACEPARENT").envs(context.traceparent().map(|parent| ("TRACEPARENT", parent)));
        command.envs(&self.env).envs(facts::variables(context)).env("HOROLOG_RESULT", result_file);
        command
    }

    fn explain(&self, error: &io::Error) -> String {
        let advice = match error.kind() {
            io::ErrorKind::NotFound if self.program.contains(' ') => "; make each word its own item of `command`",
            io::ErrorKind::NotFound if self.cwd.join(&self.program).is_file() => {
                "; write a program in that folder as ./NAME, and check a script's #! line"
            }
            io::ErrorKind::NotFound => "; check `command`, `cwd` and the worker's PATH",
            io::ErrorKind::PermissionDenied => "; make it executable with chmod +x",
            _ => "",
        };
        format!("cannot start {} in {}: {error}{advice}", self.program, self.cwd.display())
    }
}

async fn read_result(path: &Path) -> Result<Reply, String> {
    let mut bytes = Vec::new();
    let read =
        async { tokio::fs::File::open(path).await?.take(reply::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).await };
    match read.await {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(format!("cannot be read: {error}")),
        _ => Reply::from_file(&bytes),
    }
}
