//! Process groups and signals: all of the worker that only Unix has.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{self, ExitStatus, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

/// Leads a command's process group, and kills it when its input closes, as that does even if the worker is killed.
/// It is there before the command, so no moment is unguarded. No job's text reaches it: its input is a process id.
const WARDEN: &str =
    r#"trap '' HUP INT TERM; read -r command && { read -r _; kill -s KILL -- "-$command"; }; kill -s KILL 0"#;

/// A command and whatever it starts. Dropping it kills them all.
pub struct Group {
    command: Child,
    warden: Child,
    /// The warden's, and the command's own for one that makes itself a leader, as `timeout` does.
    ids: Vec<Pid>,
    _lifeline: PipeWriter,
}

impl Group {
    /// Also gives the command's output and errors, as one stream in the order written.
    pub fn start(command: process::Command) -> io::Result<(Self, pipe::Receiver)> {
        let (warden_input, mut lifeline) = io::pipe()?;
        let warden = Command::new("/bin/sh")
            .args(["-c", WARDEN, "horolog-warden"])
            .env_clear()
            .current_dir("/")
            .process_group(0)
            .stdin(warden_input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| {
                io::Error::other(format!("/bin/sh, which watches over commands, does not start: {error}"))
            })?;
        let (reader, writer) = io::pipe()?;
        let output = pipe::Receiver::from_owned_fd(reader.into())?;
        let command = Command::from(command)
            .process_group(id_of(&warden)?.as_raw())
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let ids = vec![id_of(&warden)?, id_of(&command)?];
        // The command may already have killed its whole group.
        let _ = lifeline.write_all(format!("{}\n", ids[1]).as_bytes());
        Ok((Self { command, warden, ids, _lifeline: lifeline }, output))
    }

    /// For the command itself, not its children.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.command.wait().await
    }

    pub fn terminate(&self) {
        self.signal(Signal::SIGTERM);
    }

    pub async fn kill(mut self) {
        self.signal(Signal::SIGKILL);
        // Once the processes are reaped, their ids can be given to others.
        self.ids.clear();
        let _ = self.command.start_kill();
        let _ = tokio::join!(self.command.wait(), self.warden.wait());
    }

    fn signal(&self, signal: Signal) {
        for &id in &self.ids {
            let _ = killpg(id, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}

fn id_of(child: &Child) -> io::Result<Pid> {
    child.id().map(|id| Pid::from_raw(id.cast_signed())).ok_or_else(|| io::Error::other("the process is gone"))
}

/// What was wrong with a command's end, if anything.
pub fn fault(status: ExitStatus) -> Option<String> {
    match (status.code(), status.signal().and_then(|number| Signal::try_from(number).ok())) {
        (Some(0), _) => None,
        (Some(code), _) => Some(format!("exited with status {code}")),
        (None, Some(signal)) => Some(format!("was killed by {signal}")),
        (None, None) => Some(format!("ended with {status}")),
    }
}
