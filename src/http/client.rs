//! Sending a request, and following where it is redirected.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HeaderValue, LOCATION, PROXY_AUTHORIZATION, USER_AGENT};
use hyper::{Method, Request, Response};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioExecutor;
use percent_encoding::percent_decode_str;
use url::Url;

use super::BoxError;
use super::connector::{ProxyConnector, connector, forwards};

const MAX_REDIRECTS: usize = 10;
const OUR_NAME: &str = concat!("git-lessons/", env!("CARGO_PKG_VERSION"));

/// It honours `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`. How long to wait for an
/// answer is for its caller to say.
#[derive(Clone)]
pub struct HttpClient {
    pool: Client<HttpsConnector<ProxyConnector>, Full<Bytes>>,
    proxies: Arc<Matcher>,
}

impl HttpClient {
    pub fn new() -> Result<Self, BoxError> {
        let proxies = Arc::new(Matcher::from_env());
        let pool = Client::builder(TokioExecutor::new()).build(connector(proxies.clone())?);
        Ok(Self { pool, proxies })
    }

    /// Credentials stay behind for good once a redirect leaves their scheme, host and port.
    /// tower-http's layer is not used for that reason: it sends them again on the next hop.
    pub async fn send(&self, mut request: Request<Bytes>) -> Result<Response<Incoming>, BoxError> {
        let mut url = Url::parse(&request.uri().to_string())?;
        request.headers_mut().insert(USER_AGENT, HeaderValue::from_static(OUR_NAME));
        for _ in 0..=MAX_REDIRECTS {
            if let Some(credentials) = take_credentials(&mut url)? {
                request.headers_mut().insert(AUTHORIZATION, credentials);
            }
            *request.uri_mut() = url.as_str().parse()?;
            let response = self.pool.request(self.for_one_hop(&request)).await?;
            let is_followed = match response.status().as_u16() {
                307 | 308 => true,
                // These would make a read of a write, which would then seem to have worked.
                301..=303 => request.method() == Method::GET,
                _ => false,
            };
            let next = match response.headers().get(LOCATION) {
                Some(place) if is_followed => url.join(str::from_utf8(place.as_bytes())?)?,
                _ => return Ok(response),
            };
            if next.origin() != url.origin() {
                request.headers_mut().remove(AUTHORIZATION);
            }
            url = next;
        }
        Err(format!("it was redirected more than {MAX_REDIRECTS} times").into())
    }

    fn for_one_hop(&self, request: &Request<Bytes>) -> Request<Full<Bytes>> {
        let mut hop = request.clone().map(Full::new);
        let proxy = self.proxies.intercept(hop.uri()).filter(|proxy| forwards(proxy, hop.uri()));
        if let Some(credentials) = proxy.as_ref().and_then(|proxy| proxy.basic_auth()) {
            hop.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
        }
        hop
    }
}

/// Takes `user:password@` out of an address, as a header.
fn take_credentials(url: &mut Url) -> Result<Option<HeaderValue>, BoxError> {
    if url.username().is_empty() && url.password().is_none() {
        return Ok(None);
    }
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let pair = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&pair)));
    url.set_password(None).and(url.set_username("")).map_err(|()| "the address has no host")?;
    Ok(Some(format!("Basic {pair}").try_into()?))
}
