//! Saves the worker file of an imported crontab.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use horolog_import::WORKER_FILE_MARK;

/// Replaces only what an earlier import wrote. The file may hold secrets, so it is its owner's alone, and it appears
/// whole, since a running worker rereads it.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let failure = || format!("cannot write the worker file {}", path.display());
    let is_replaceable = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => true,
        found if found.as_ref().is_ok_and(|found| !found.is_file()) => false,
        _ => fs::read(path)
            .map(|old| old.is_empty() || old.starts_with(WORKER_FILE_MARK.as_bytes()))
            .with_context(failure)?,
    };
    ensure!(is_replaceable, "{} exists, and no import wrote it; give --worker-file another path", path.display());

    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder).with_context(failure)?;
    file.write_all(text.as_bytes()).with_context(failure)?;
    file.persist(path).with_context(failure)?;
    Ok(())
}
