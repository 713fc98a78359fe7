//! The certificates that servers are verified against. Verification cannot be turned off.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::Error;

/// The authorities that may sign a server's certificate: the system's, and any in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trust {
    /// Further authorities, in PEM format.
    pub ca_file: Option<PathBuf>,
}

impl Trust {
    pub(crate) fn for_mqtt(&self) -> Result<Arc<ClientConfig>, Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.roots()?);
        let builder =
            ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.map_err(|cause| Error::setting("TLS", cause))?;
        Ok(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()))
    }

    pub(crate) fn for_http(&self) -> Result<TlsConfig, Error> {
        let roots =
            Vec::from_iter(self.roots()?.iter().map(|der| Certificate::from_der(der).to_owned()));
        let builder = TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots));
        Ok(builder.unversioned_rustls_crypto_provider(provider()).build())
    }

    fn roots(&self) -> Result<Vec<CertificateDer<'static>>, Error> {
        let mut roots = rustls_native_certs::load_native_certs().certs;
        if let Some(path) = &self.ca_file {
            let own = CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect::<Result<Vec<_>, _>>);
            match own.map_err(|cause| Error::setting(path.display(), cause))? {
                own if own.is_empty() => {
                    return Err(Error::setting(path.display(), "holds no certificate"));
                }
                own => roots.extend(own),
            }
        }
        Ok(roots)
    }
}

// The other provider, aws-lc, takes minutes to compile and is harder to cross-compile.
#[allow(deprecated, reason = "ring has no post-quantum key exchange")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
