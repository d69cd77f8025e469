use std::fs;
use std::path::{Path, PathBuf};

use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity, Uri};

use crate::Error;
use crate::error::root_cause;

/// Paths rather than contents, so that a renewed certificate is picked up.
#[derive(Clone, Default)]
pub(super) struct TlsFiles {
    pub ca: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl TlsFiles {
    /// An endpoint with what the files hold just now.
    pub fn endpoint(&self, uri: &Uri) -> Result<Endpoint, Error> {
        let endpoint = Endpoint::from(uri.clone());
        if uri.scheme_str() != Some("https") {
            if self.ca.is_some() || self.cert.is_some() || self.key.is_some() {
                return Err(Error::invalid(format!(
                    "TLS files are set, but {uri} is not encrypted; begin the address with https://"
                )));
            }
            return Ok(endpoint);
        }
        let config = match &self.ca {
            Some(ca) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read_pem(ca)?)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        let config = match (&self.cert, &self.key) {
            (Some(cert), Some(key)) => config.identity(Identity::from_pem(read_pem(cert)?, read_pem(key)?)),
            (None, None) => config,
            _ => {
                return Err(Error::invalid(
                    "mutual TLS takes both HOROLOG_TLS_CERT and HOROLOG_TLS_KEY; set the other",
                ));
            }
        };
        endpoint.tls_config(config).map_err(|error| {
            Error::invalid(format!(
                "cannot set up TLS: {}; check HOROLOG_TLS_CA, HOROLOG_TLS_CERT and HOROLOG_TLS_KEY",
                root_cause(&error)
            ))
        })
    }
}

fn read_pem(path: &Path) -> Result<Vec<u8>, Error> {
    let name = path.display();
    let bytes = fs::read(path).map_err(|error| Error::invalid(format!("cannot read the TLS file {name}: {error}")))?;
    // Otherwise a DER file would pass as an empty list, and the node's certificate would get the blame.
    if !String::from_utf8_lossy(&bytes).contains("-----BEGIN ") {
        return Err(Error::invalid(format!("{name} is not a PEM file; convert it with openssl")));
    }
    Ok(bytes)
}
