//! `horolog backup`

use std::{
    env,
    fs::File,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use horolog_store::SqliteFile;
use serde_json::json;
use tempfile::{NamedTempFile, TempDir};

use crate::{
    output::{self, Format, words},
    shutdown,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  horolog backup copy.db
  kubectl exec deploy/horolog -- horolog backup - > copy.db

It reads the database's file, so run it where the node runs. Back up PostgreSQL with pg_dump, and MySQL with mysqldump.")]
pub struct Args {
    /// Where to write the copy, or - for standard output
    file: PathBuf,
    /// The node's database, as sqlite:PATH
    #[arg(long, env = "HOROLOG_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    #[arg(default_value = "sqlite:horolog.db")]
    database: String,
    /// Replace the file if it exists, once the new copy is whole
    #[arg(long)]
    force: bool,
}

pub async fn run(args: Args, format: Format) -> Result<()> {
    let source = SqliteFile::find(&args.database)?;
    let copying = async {
        if args.file.as_os_str() == "-" {
            to_standard_output(&source).await
        } else {
            to_file(&source, &args.file, args.force, format).await
        }
    };
    // Ended by the signal itself, it would leave its draft on the disk.
    shutdown::on_signal()?.run_until_cancelled(copying).await.context("it was stopped before the copy was whole")?
}

async fn to_standard_output(source: &SqliteFile) -> Result<()> {
    ensure!(!io::stdout().is_terminal(), "a terminal would garble the copy; redirect it, and give kubectl no -t");
    let draft = Draft::make(source, &env::temp_dir()).await?;
    let mut file = draft.file.reopen()?;
    let writing = tokio::task::spawn_blocking(move || {
        let mut stdout = io::stdout().lock();
        io::copy(&mut file, &mut stdout)?;
        stdout.flush()
    });
    // Unlike other output, a copy that was not read to its end is a failure.
    writing.await?.context("cannot write the whole copy to standard output")?;
    output::note(draft.summary(source, "standard output"));
    Ok(())
}

async fn to_file(source: &SqliteFile, file: &Path, may_replace: bool, format: Format) -> Result<()> {
    let name = file.display().to_string();
    let target = checked_target(file, source, may_replace)?;
    let folder = target.parent().context("the copy has no folder")?;
    let draft = Draft::make(source, folder).await?;
    let summary = draft.summary(source, &name);
    let object = json!({"file": name, "bytes": draft.bytes, "jobs": draft.jobs});
    draft.keep(&target, folder, may_replace).with_context(|| format!("cannot write {name}"))?;
    format.result(summary, object)
}

/// The target in its real folder, if writing there destroys nothing that it should not.
fn checked_target(file: &Path, source: &SqliteFile, may_replace: bool) -> Result<PathBuf> {
    let name = file.display();
    let is_folder = file.is_dir() || file.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
    let file_name = file.file_name().filter(|_| !is_folder);
    let file_name = file_name.with_context(|| format!("{name} is a folder; give the name of a file in it"))?;
    let folder = std::path::absolute(file)?.with_file_name("").canonicalize();
    let target = folder.with_context(|| format!("cannot open the folder of {name}"))?.join(file_name);

    let real = target.canonicalize().unwrap_or_else(|_| target.clone());
    let is_the_nodes = ["", "-wal", "-shm", "-journal", ".lock"].iter().any(|end| real == beside(source.path(), end));
    ensure!(!is_the_nodes, "{name} is a file of the database itself; choose another name");
    // SQLite would replay such a log over the copy.
    for log in ["-wal", "-journal"].map(|end| beside(&real, end)) {
        ensure!(
            !log.exists(),
            "{} shows that {name} is or was in use as a database; choose another name",
            log.display()
        );
    }
    ensure!(!target.exists() || target.is_file(), "{name} is not a plain file; write - for standard output");
    ensure!(may_replace || !target.exists(), "{name} exists; choose another name, or give --force to replace it");
    Ok(target)
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// A whole copy under a temporary name, which only its owner can read. Dropping it leaves nothing behind.
struct Draft {
    file: NamedTempFile,
    bytes: u64,
    jobs: i64,
    /// SQLite puts a journal beside the file.
    _folder: TempDir,
}

impl Draft {
    async fn make(source: &SqliteFile, within: &Path) -> Result<Self> {
        let unwritable = || format!("cannot write in {}", within.display());
        let folder = TempDir::with_prefix_in(".horolog-backup-", within).with_context(unwritable)?;
        let file = NamedTempFile::new_in(&folder).with_context(unwritable)?;
        let jobs = source.copy_into(file.path()).await?;
        Ok(Self { bytes: file.as_file().metadata()?.len(), file, jobs, _folder: folder })
    }

    fn summary(&self, source: &SqliteFile, target: &str) -> String {
        let jobs = words::counted(self.jobs, "job");
        let mebibytes = self.bytes as f64 / f64::from(1 << 20);
        format!("Copied {} to {target}: {jobs}, {mebibytes:.1} MiB.", source.path().display())
    }

    fn keep(self, target: &Path, folder: &Path, may_replace: bool) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        if may_replace {
            self.file.persist(target)?;
        } else {
            self.file.persist_noclobber(target)?;
        }
        // The new name outlasts a power cut only once its folder is written. Windows cannot open a folder.
        if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
    }
}
