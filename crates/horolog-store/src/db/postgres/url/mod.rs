//! A PostgreSQL URL, taken apart into one that sqlx reads for each of its hosts.

mod parameters;

use std::{env, fmt, path::Path};

use url::Url;

use self::parameters::{Fallbacks, Parameters};
use crate::{
    Error, Result,
    db::{location::wrong, server::one_for_each_host},
};

#[derive(Clone)]
pub struct PostgresUrl {
    /// At least one.
    pub(crate) hosts: Vec<Url>,
    /// The search path that `currentSchema` asks for. It is not yet in `hosts`.
    pub(crate) schema: Option<String>,
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("PostgresUrl")
    }
}

fn fallbacks() -> Fallbacks {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let usual_root = variable("HOME").map(|home| format!("{home}/.postgresql/root.crt"));
    let root = variable("PGSSLROOTCERT").or(usual_root.filter(|path| Path::new(path).exists()));
    let required = variable("PGREQUIRESSL").filter(|flag| flag == "1").map(|_| "require".to_owned());
    Fallbacks { mode: variable("PGSSLMODE").or(required), root }
}

/// libpq takes these protections from variables too.
fn check_variables(url: &Url) -> Result<()> {
    for name in ["channel_binding", "gssencmode", "require_auth", "requirepeer", "sslcrl", "sslcrldir"] {
        let variable = format!("PG{}", name.replace('_', "").to_uppercase());
        let value = env::var(&variable).unwrap_or_default();
        let is_in_force = !value.is_empty() && url.query_pairs().all(|(given, _)| given != name);
        if is_in_force && Parameters::default().take(name, &value, &mut Vec::new()).is_err() {
            return Err(Error::Setup(format!("{variable} asks for a protection that Horolog does not have; unset it")));
        }
    }
    Ok(())
}

impl PostgresUrl {
    /// `rest` follows `postgres:`.
    pub(crate) fn parse(rest: &str, warnings: &mut Vec<String>) -> Result<Self> {
        let urls = one_for_each_host("postgres", rest).into_iter().map(|url| Url::parse(&url).map_err(wrong));
        let mut hosts = urls.collect::<Result<Vec<_>>>()?;
        // Version 0.1 starts with such a URL, so it is not refused.
        if hosts[0].fragment().is_some() {
            warnings.push("what follows the # of the database URL has no effect; write a # as %23".to_owned());
        }
        check_variables(&hosts[0])?;
        let mut parameters = Parameters::default();
        for (name, value) in hosts[0].query_pairs() {
            parameters.take(&name, &value, warnings)?;
        }
        parameters.settle_tls(fallbacks(), warnings)?;
        for (name, file) in parameters.plain.iter().filter(|(name, _)| name.starts_with("ssl") && name != "sslmode") {
            std::fs::File::open(file)
                .map_err(|cause| Error::Setup(format!("cannot open the file of {name}: {cause}")))?;
        }

        if !parameters.hosts.is_empty() {
            hosts = vec![hosts.swap_remove(0); parameters.hosts.len()];
        }
        if ![0, 1, hosts.len()].contains(&parameters.ports.len()) {
            return Err(wrong("it has neither one port nor one for each host"));
        }
        for (index, url) in hosts.iter_mut().enumerate() {
            let host = parameters.hosts.get(index).map(|host| ("host", host));
            let port = parameters.ports.get(index).or(parameters.ports.first()).map(|port| ("port", port));
            url.query_pairs_mut().clear().extend_pairs(&parameters.plain).extend_pairs(host.into_iter().chain(port));
        }
        let has_own_path = parameters.plain.iter().any(|(name, value)| {
            name.starts_with("options") && (name.contains("search_path") || value.contains("search_path"))
        });
        Ok(Self { hosts, schema: parameters.schema.filter(|schema| !has_own_path && !schema.is_empty()) })
    }

    /// With the schema as the search path of every connection.
    #[must_use]
    pub(crate) fn in_its_schema(mut self) -> Self {
        if let Some(schema) = self.schema.take() {
            for url in &mut self.hosts {
                url.query_pairs_mut().append_pair("options[search_path]", &schema);
            }
        }
        self
    }

    /// One for each host, in sqlx's spelling, for a database that is not Horolog's own.
    pub fn into_plain_urls(self) -> Vec<String> {
        self.in_its_schema().hosts.into_iter().map(String::from).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn urls(rest: &str) -> Vec<String> {
        PostgresUrl::parse(rest, &mut Vec::new()).unwrap().into_plain_urls()
    }

    #[test]
    fn parameters_that_a_hash_sign_hides_are_warned_of() {
        let mut warnings = Vec::new();
        PostgresUrl::parse("//host/app?password=a#b&sslmode=require", &mut warnings).unwrap();
        assert!(warnings.iter().any(|warning| warning.contains("%23")), "{warnings:?}");
    }

    #[test]
    fn each_host_gets_the_login_the_database_and_its_own_port() {
        assert_eq!(
            urls("//ada:a,b@one:5433,[::1]/app?sslmode=disable"),
            ["postgres://ada:a,b@one:5433/app?sslmode=disable", "postgres://ada:a,b@[::1]/app?sslmode=disable"]
        );
        assert_eq!(
            urls("///app?host=one,two&port=1,2&sslmode=disable"),
            ["postgres:///app?sslmode=disable&host=one&port=1", "postgres:///app?sslmode=disable&host=two&port=2"]
        );
    }
}
