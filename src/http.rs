//! The client for plain downloads: a model, or a registry's listing of a package.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// Trusts what the system trusts, so that a company's proxy or mirror works.
#[expect(deprecated, reason = "the other provider is a long C build, for a few downloads")]
pub fn client() -> Agent {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::new_with_certs(&roots));
    let patience = Some(Duration::from_secs(60));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(patience)
        .timeout_recv_response(patience);
    config.build().into()
}
