//! The node's certificate, read again when its files change.

use std::{fs, path::PathBuf, sync::Arc};

use rustls::{
    RootCertStore, ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::WebPkiClientVerifier,
};
use tokio_rustls::TlsAcceptor;

/// PEM files.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    pub cert: PathBuf,
    pub key: PathBuf,
    /// With this, every call but health needs a certificate from one of these authorities.
    pub client_ca: Option<PathBuf>,
}

pub struct Tls {
    files: TlsFiles,
    /// What was last found in them, whether it could be used or not.
    contents: Result<Contents, String>,
    pub acceptor: TlsAcceptor,
}

#[derive(PartialEq)]
struct Contents {
    cert: Vec<u8>,
    key: Vec<u8>,
    client_ca: Option<Vec<u8>>,
}

impl Tls {
    pub fn load(files: TlsFiles) -> Result<Self, String> {
        let contents = files.read()?;
        Ok(Self { acceptor: files.acceptor(&contents)?, contents: Ok(contents), files })
    }

    pub fn is_mutual(&self) -> bool {
        self.files.client_ca.is_some()
    }

    /// Connections that are open keep the certificate that they began with.
    pub fn reload(&mut self) {
        let contents = self.files.read();
        if contents == self.contents {
            return;
        }
        match contents.as_ref().map_err(String::clone).and_then(|contents| self.files.acceptor(contents)) {
            Ok(acceptor) => {
                self.acceptor = acceptor;
                tracing::info!("the TLS certificate has been reloaded");
            }
            Err(cause) => tracing::warn!("keeping the previous TLS certificate: {cause}"),
        }
        self.contents = contents;
    }
}

fn certificates(path: &std::path::Path, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, String> {
    let found =
        CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| format!("{} holds no certificate in PEM form", path.display()))
}

impl TlsFiles {
    fn read(&self) -> Result<Contents, String> {
        let read = |path: &PathBuf| fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()));
        Ok(Contents {
            cert: read(&self.cert)?,
            key: read(&self.key)?,
            client_ca: self.client_ca.as_ref().map(read).transpose()?,
        })
    }

    fn acceptor(&self, contents: &Contents) -> Result<TlsAcceptor, String> {
        let key = PrivateKeyDer::from_pem_slice(&contents.key);
        let key = key.map_err(|_| format!("{} holds no unencrypted private key in PEM form", self.key.display()))?;
        let provider = CryptoProvider::get_default().ok_or("the program has installed no cryptography")?;
        let verifier = match self.client_ca.as_ref().zip(contents.client_ca.as_ref()) {
            Some((path, pem)) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates(path, pem)?);
                let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .allow_unauthenticated()
                    .build();
                verifier.map_err(|cause| format!("{} cannot be used: {cause}", path.display()))?
            }
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let config = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
        let config = config.map_err(|cause| cause.to_string())?.with_client_cert_verifier(verifier);
        let config = config.with_single_cert(certificates(&self.cert, &contents.cert)?, key);
        let mismatch =
            |cause| format!("the key in {} does not go with {}: {cause}", self.key.display(), self.cert.display());
        let mut config = config.map_err(mismatch)?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Arc::new(config).into())
    }
}
