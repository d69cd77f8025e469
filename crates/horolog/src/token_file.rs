//! The admin token that a server makes for itself when it is given none, kept where the same user's commands find it.

use std::{
    env, fs,
    io::{ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use ring::rand::{SystemRandom, generate};

/// `None` for a user without a home.
pub fn path() -> Option<PathBuf> {
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let state = named.or_else(|| Some(env::home_dir()?.join(".local/state")))?;
    Some(state.join("horolog/admin-token"))
}

/// The token, if a server of this user has made one.
pub fn load() -> Result<Option<String>> {
    path().map_or(Ok(None), |path| read(&path))
}

pub fn load_or_create() -> Result<String> {
    let path = path().context("there is no home folder to keep an admin token in; set HOROLOG_ADMIN_TOKEN")?;
    if let Some(token) = read(&path)? {
        return Ok(token);
    }
    let failure = || format!("cannot save an admin token in {}; set HOROLOG_ADMIN_TOKEN instead", path.display());
    create(&path).with_context(failure)?;
    read(&path)?.with_context(failure)
}

fn read(path: &Path) -> Result<Option<String>> {
    let name = path.display();
    let mut file = match fs::File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        file => file.with_context(|| format!("cannot open the admin token in {name}"))?,
    };
    #[cfg(unix)]
    {
        let mode = std::os::unix::fs::MetadataExt::mode(&file.metadata()?);
        ensure!(mode & 0o007 == 0, "every user has access to the admin token; run `chmod 600 {name}`");
    }
    let mut text = String::new();
    file.read_to_string(&mut text).with_context(|| format!("cannot read the admin token in {name}"))?;
    ensure!(!text.trim().is_empty(), "{name} is empty; delete it, and `horolog serve` makes a new admin token");
    Ok(Some(text.trim().to_owned()))
}

fn create(path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let secret: [u8; 32] =
        generate(&SystemRandom::new()).map_err(|_| anyhow!("the system gave no randomness"))?.expose();
    // A temporary file is private from the start, and appears whole or not at all.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", URL_SAFE_NO_PAD.encode(secret))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error.into()),
        // Of servers that start together, all use the token of the first.
        _ => Ok(()),
    }
}
