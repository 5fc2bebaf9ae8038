//! Reaching a host: directly, or through the proxy that the environment names for it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use hyper::Uri;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tower::{Service, ServiceExt};

use super::{BoxError, cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct ProxyConnector {
    proxies: Arc<Matcher>,
    tcp: HttpConnector,
    /// For a proxy whose own address is `https`.
    tls: Arc<ClientConfig>,
}

/// A connection over which a host can be spoken to, with TLS if need be.
pub struct HostStream {
    stream: MaybeHttpsStream<TokioIo<TcpStream>>,
    /// Whether it ends at a proxy that passes each request on, and so needs whole addresses.
    is_forwarded: bool,
}

/// Trusts what the system trusts, so that a company's proxy or mirror works.
#[expect(deprecated, reason = "the other provider is a long C build, for a few requests")]
pub fn connector(proxies: Arc<Matcher>) -> Result<HttpsConnector<ProxyConnector>, BoxError> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let tls = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let tls = Arc::new(tls);
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    Ok((ProxyConnector { proxies, tcp, tls: tls.clone() }, tls).into())
}

/// Whether `proxy` is handed the requests for `host` themselves. Most proxies open a tunnel only
/// for TLS.
pub fn forwards(proxy: &Intercept, host: &Uri) -> bool {
    host.scheme_str() == Some("http") && matches!(proxy.uri().scheme_str(), Some("http" | "https"))
}

impl ProxyConnector {
    async fn connect(self, host: Uri) -> Result<HostStream, BoxError> {
        let Some(proxy) = self.proxies.intercept(&host) else {
            let stream = self.tcp.oneshot(host).await?.into();
            return Ok(HostStream { stream, is_forwarded: false });
        };
        // The matcher has taken any password out of this address.
        let failed = |error: BoxError| format!("the proxy {}: {}", proxy.uri(), cause(&*error));
        Ok(self.through(&proxy, host).await.map_err(failed)?)
    }

    async fn through(self, proxy: &Intercept, host: Uri) -> Result<HostStream, BoxError> {
        let (address, is_forwarded) = (proxy.uri().clone(), forwards(proxy, &host));
        let to_proxy = HttpsConnector::from((self.tcp.clone(), self.tls));
        let stream = match proxy.uri().scheme_str() {
            _ if is_forwarded => to_proxy.oneshot(address).await?,
            Some("http" | "https") => {
                let tunnel = Tunnel::new(address, to_proxy);
                let tunnel =
                    proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth);
                tunnel.oneshot(host).await?
            }
            Some(scheme @ ("socks5" | "socks5h")) => {
                let mut socks = SocksV5::new(address, self.tcp).local_dns(scheme == "socks5");
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.into(), password.into());
                }
                socks.oneshot(host).await?.into()
            }
            _ => return Err("only http, https, socks5 and socks5h proxies are supported".into()),
        };
        Ok(HostStream { stream, is_forwarded })
    }
}

impl Service<Uri> for ProxyConnector {
    type Response = HostStream;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<HostStream, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, host: Uri) -> Self::Future {
        Box::pin(self.clone().connect(host))
    }
}

impl Connection for HostStream {
    fn connected(&self) -> Connected {
        self.stream.connected().proxy(self.is_forwarded)
    }
}

impl Read for HostStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl Write for HostStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
