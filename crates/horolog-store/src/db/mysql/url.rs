//! A MySQL URL, as its clients and its JDBC drivers spell it, taken apart into one that sqlx reads for each host.

use std::fmt;

use url::Url;

use crate::{
    Error, Result,
    db::{
        location::{ignored, shown, wrong},
        server::one_for_each_host,
    },
};

/// An unknown parameter with one of these in its name may ask for a protection, so it is not just ignored.
const OF_PROTECTION: [&str; 8] = ["ssl", "tls", "cert", "store", "trust", "publickey", "keypassword", "secure"];

#[derive(Clone)]
pub struct MySqlUrl {
    /// At least one.
    pub(crate) hosts: Vec<Url>,
}

impl fmt::Debug for MySqlUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("MySqlUrl")
    }
}

#[derive(Default)]
struct Parameters {
    /// In sqlx's spelling.
    plain: Vec<(&'static str, String)>,
    user: Option<String>,
    password: Option<String>,
    mode: Option<&'static str>,
    /// The older JDBC drivers' `useSSL`, `requireSSL` and `verifyServerCertificate`.
    uses_tls: Option<bool>,
    requires_tls: bool,
    verifies: bool,
}

/// `ssl-mode`, `ssl_mode` and `sslMode` are the same.
fn bare(word: &str) -> String {
    word.to_ascii_lowercase().replace(['-', '_'], "")
}

fn mode(value: &str) -> Result<&'static str> {
    Ok(match &*bare(value) {
        "disabled" | "disable" => "DISABLED",
        "preferred" | "prefer" => "PREFERRED",
        "required" | "require" | "trust" => "REQUIRED",
        "verifyca" => "VERIFY_CA",
        "verifyidentity" | "verifyfull" => "VERIFY_IDENTITY",
        _ => return Err(wrong("ssl-mode is none of DISABLED, PREFERRED, REQUIRED, VERIFY_CA and VERIFY_IDENTITY")),
    })
}

impl Parameters {
    fn take(&mut self, name: &str, value: &str, warnings: &mut Vec<String>) -> Result<()> {
        let flag = || match &*bare(value) {
            "true" | "yes" | "1" => Ok(true),
            "false" | "no" | "0" => Ok(false),
            _ => Err(wrong(format_args!("{} is neither true nor false", shown(name, value)))),
        };
        match &*bare(name) {
            "user" => self.user = Some(value.to_owned()),
            "password" => self.password = Some(value.to_owned()),
            "socket" | "localsocket" => self.plain.push(("socket", value.to_owned())),
            "sslmode" => self.mode = Some(mode(value)?),
            "usessl" => self.uses_tls = Some(flag()?),
            "requiressl" => self.requires_tls = flag()?,
            "verifyservercertificate" => self.verifies = flag()?,
            "sslca" | "serversslcert" => self.take_file("ssl-ca", value)?,
            "sslcert" => self.take_file("ssl-cert", value)?,
            "sslkey" => self.take_file("ssl-key", value)?,
            // Without TLS, sqlx always takes the server's key from the server.
            "allowpublickeyretrieval" | "getserverpublickey" if flag()? => warnings.push(ignored(name, value)),
            other if OF_PROTECTION.iter().any(|word| other.contains(word)) => {
                let (name, known) = (shown(name, value), "ssl-mode, ssl-ca, ssl-cert and ssl-key");
                return Err(Error::Setup(format!("Horolog does not have {name} of the database URL; use {known}")));
            }
            _ => warnings.push(ignored(name, value)),
        }
        Ok(())
    }

    fn take_file(&mut self, name: &'static str, file: &str) -> Result<()> {
        std::fs::File::open(file).map_err(|cause| Error::Setup(format!("cannot open the file of {name}: {cause}")))?;
        self.plain.push((name, file.to_owned()));
        Ok(())
    }

    /// As in the `mysql` client, naming an authority asks to verify by it.
    fn settle_mode(&self, warnings: &mut Vec<String>) -> &'static str {
        let has_authority = self.plain.iter().any(|(name, _)| *name == "ssl-ca");
        let mode = match (self.mode, self.uses_tls) {
            (Some(mode), _) => mode,
            (None, Some(false)) => "DISABLED",
            _ if has_authority || self.verifies => "VERIFY_CA",
            _ if self.requires_tls || self.uses_tls == Some(true) => "REQUIRED",
            _ => "PREFERRED",
        };
        if has_authority && !mode.starts_with("VERIFY") {
            warnings.push(format!("with ssl-mode {mode}, nothing is verified by ssl-ca; use VERIFY_IDENTITY"));
        }
        mode
    }
}

impl MySqlUrl {
    /// `rest` follows `mysql:` or `mariadb:`.
    pub(crate) fn parse(rest: &str, warnings: &mut Vec<String>) -> Result<Self> {
        if rest.contains('#') {
            return Err(wrong("a # would hide all that follows it, so write that as %23"));
        }
        let urls = one_for_each_host("mysql", rest).into_iter().map(|url| Url::parse(&url).map_err(wrong));
        let mut hosts = urls.collect::<Result<Vec<_>>>()?;
        if hosts.iter().any(|url| !url.has_host()) {
            return Err(wrong("it names no host"));
        }
        if hosts[0].path().trim_matches('/').is_empty() {
            return Err(wrong("it names no database"));
        }
        let mut parameters = Parameters::default();
        for (name, value) in hosts[0].query_pairs() {
            parameters.take(&name, &value, warnings)?;
        }
        let mode = parameters.settle_mode(warnings);
        // Setting them escapes all but the sign of an escape.
        let escaped = |text: &String| text.replace('%', "%25");
        for url in &mut hosts {
            url.query_pairs_mut().clear().extend_pairs(&parameters.plain).append_pair("ssl-mode", mode);
            let user = parameters.user.as_ref().map_or(Ok(()), |user| url.set_username(&escaped(user)));
            let password = parameters.password.as_ref().map_or(Ok(()), |own| url.set_password(Some(&escaped(own))));
            user.and(password).map_err(|()| wrong("it names no host"))?;
        }
        Ok(Self { hosts })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(rest: &str) -> Result<(Vec<String>, Vec<String>)> {
        let mut warnings = Vec::new();
        let url = MySqlUrl::parse(rest, &mut warnings)?;
        Ok((url.hosts.into_iter().map(String::from).collect(), warnings))
    }

    #[test]
    fn a_jdbc_url_gives_each_host_the_login() {
        let (hosts, warnings) =
            parse("//one:3307,two/app?user=ada&password=a%2541%40&useSSL=false&characterEncoding=GBK").unwrap();

        let expected = ["one:3307", "two"].map(|host| format!("mysql://ada:a%2541%40@{host}/app?ssl-mode=DISABLED"));
        assert_eq!(hosts, expected);
        assert_eq!(warnings, ["the parameter characterEncoding of the database URL has no effect; remove it"]);
    }

    #[test]
    fn no_spelling_of_a_protection_is_dropped() {
        for (query, mode) in [
            ("", "PREFERRED"),
            ("useSSL=true", "REQUIRED"),
            ("useSSL=true&verifyServerCertificate=true", "VERIFY_CA"),
            ("ssl_ca=Cargo.toml", "VERIFY_CA"),
            ("sslMode=verify-full", "VERIFY_IDENTITY"),
        ] {
            let (hosts, _) = parse(&format!("//host/app?{query}")).unwrap();
            assert!(hosts[0].ends_with(mode), "{query}: {hosts:?}");
        }
        assert!(parse("//host/app?allowPublicKeyRetrieval=true").is_ok());
        for query in [
            "tls=true",
            "trustCertificateKeyStoreUrl=a",
            "ssl-mode=strict",
            "useSSL=maybe",
            "ssl-ca=gone",
            "allowPublicKeyRetrieval=false",
            "get-server-public-key=0",
            "server-public-key-path=a",
            "serverRSAPublicKeyFile=a",
            "keyPassword=a",
            "require_secure_transport=ON",
            "password=a#&ssl-mode=REQUIRED",
        ] {
            assert!(parse(&format!("//host/app?{query}")).is_err(), "{query}");
        }
    }
}
