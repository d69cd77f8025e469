//! The file that an SQLite URL names.

use std::path::{Path, PathBuf};

use crate::{
    Error, Result,
    db::location::{URL_FORMS, ignored},
};

/// `rest` follows `sqlite:`.
pub(crate) fn file(rest: &str, warnings: &mut Vec<String>) -> Result<PathBuf> {
    let whole = rest.strip_prefix("//").unwrap_or(rest);
    let (path, query) = whole.split_once('?').filter(|(_, query)| query.contains('=')).unwrap_or((whole, ""));
    // The first release took the parameters for a part of the name.
    if path != whole && Path::new(whole).exists() {
        warnings.push(format!(
            "the data is in a file whose name has the URL's parameters in it, and stays there; to tidy that up, stop \
             the node and rename the file to {path}"
        ));
        return Ok(whole.into());
    }
    let mut is_kept = !["", ":memory:"].contains(&path);
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        match (&*name, &*value) {
            ("mode", "rwc") => {}
            ("mode", "memory") => is_kept = false,
            ("mode", "ro") => {
                let reason = "a node has to write, and the source of a copy is only read even without it";
                return Err(Error::Setup(format!("remove mode=ro from the database URL: {reason}")));
            }
            _ => warnings.push(ignored(&name, &value)),
        }
    }
    if !is_kept {
        return Err(Error::Setup(format!("SQLite needs a file, so that nothing acknowledged is lost; {URL_FORMS}")));
    }
    Ok(path.into())
}
