//! GitHub's REST API through octocrab, behind calls that block, time out and know when to retry.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, HeaderValue};
use hyper::{Request, Response, Uri};
use jiff::Timestamp;
use octocrab::service::middleware::base_uri::BaseUriLayer;
use octocrab::{AuthState, GitHubError, OctoBody, Octocrab, OctocrabBuilder, Page};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::failure::ApiFailure;
use super::host::ApiAccess;
use crate::error::{Code, Context, Error, Result};
use crate::http::{self, BoxError, HttpClient, cause};

const API_VERSION: &str = "2022-11-28";
/// GitHub itself ends a request after ten seconds.
const TIMEOUT: Duration = Duration::from_secs(20);
/// What GitHub asks for when a rate limit names no time.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 100;

pub struct Api {
    crab: Octocrab,
    runtime: Runtime,
}

impl Api {
    pub fn connect(access: &ApiAccess) -> Result<Self> {
        let is_token = access.token.chars().all(|c| c.is_ascii_graphic());
        let bearer = HeaderValue::try_from(format!("Bearer {}", access.token));
        let Some(bearer) = bearer.ok().filter(|_| is_token) else {
            let message = "the GitHub token has a character that no token has";
            return Err(Error::new(Code::Usage, message)
                .hint("copy it again, without spaces or line breaks."));
        };
        let base = access.api_url.parse::<Uri>().ok().filter(|uri| uri.scheme().is_some());
        let base = base.ok_or_else(|| {
            Error::new(Code::Usage, format!("cannot use {}: it is no address", access.api_url))
        })?;
        let failed = "cannot start the GitHub client";
        let runtime = http::runtime().context(Code::Io, failed)?;
        let client = HttpClient::new().context(Code::Io, failed)?;
        let service =
            tower::service_fn(move |request| send(client.clone(), bearer.clone(), request));
        let Ok(crab) = runtime.block_on(async {
            OctocrabBuilder::new_empty()
                .with_service(service)
                .with_layer(&BaseUriLayer::new(base))
                .with_auth(AuthState::None)
                .build()
        });
        Ok(Self { crab, runtime })
    }

    pub fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ApiFailure> {
        self.call(self.crab.get(route, None::<&()>))
    }

    /// As [`Self::get`], but `None` for what is not there, or is too large to be sent.
    pub fn find<T: DeserializeOwned>(&self, route: &str) -> Result<Option<T>, ApiFailure> {
        self.call(async {
            match self.crab.get(route, None::<&()>).await {
                Err(octocrab::Error::GitHub { source, .. }) if is_absent(&source) => Ok(None),
                answer => answer.map(Some),
            }
        })
    }

    /// One page of a list, and the route of the next.
    pub fn page<T: DeserializeOwned>(
        &self,
        route: &str,
    ) -> Result<(Vec<T>, Option<String>), ApiFailure> {
        let page: Page<T> = self.call(self.crab.get(route, None::<&()>))?;
        // Only the path is followed, so that no answer can lead us to another host.
        let next = page.next.and_then(|link| link.path_and_query().map(ToString::to_string));
        Ok((page.items, next))
    }

    /// Every page of a list.
    pub fn list<T: DeserializeOwned>(&self, route: &str) -> Result<Vec<T>, ApiFailure> {
        let (mut items, mut at) = (Vec::new(), route.to_owned());
        for _ in 0..MAX_PAGES {
            let (page, next) = self.page(&at)?;
            items.extend(page);
            let Some(next) = next else { return Ok(items) };
            at = next;
        }
        Err(ApiFailure::Refused(format!("{route} has more than {MAX_PAGES} pages")))
    }

    pub fn post<T: DeserializeOwned>(&self, route: &str, body: &Value) -> Result<T, ApiFailure> {
        self.call(self.crab.post(route, Some(body)))
    }

    pub fn patch<T: DeserializeOwned>(&self, route: &str, body: &Value) -> Result<T, ApiFailure> {
        self.call(self.crab.patch(route, Some(body)))
    }

    fn call<T>(&self, request: impl Future<Output = octocrab::Result<T>>) -> Result<T, ApiFailure> {
        match self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, request).await }) {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(octocrab::Error::GitHub { source, .. })) => Err(classify(&source)),
            Ok(Err(error)) => Err(ApiFailure::Passing(cause(&error))),
            Err(_) => Err(ApiFailure::Passing(format!("no answer in {} s", TIMEOUT.as_secs()))),
        }
    }
}

async fn send(
    client: HttpClient,
    bearer: HeaderValue,
    request: Request<OctoBody>,
) -> Result<Response<Incoming>, BoxError> {
    let (mut head, body) = request.into_parts();
    head.headers.insert(AUTHORIZATION, bearer);
    head.headers.insert("x-github-api-version", HeaderValue::from_static(API_VERSION));
    client.send(Request::from_parts(head, body.collect().await?.to_bytes())).await
}

fn is_absent(error: &GitHubError) -> bool {
    error.status_code == 404 || error.errors.iter().flatten().any(|it| it["code"] == "too_large")
}

fn classify(error: &GitHubError) -> ApiFailure {
    let details = error.errors.iter().flatten().filter_map(|detail| detail["message"].as_str());
    let said: Vec<&str> = std::iter::once(error.message.as_str()).chain(details).collect();
    let status = error.status_code.as_u16();
    // A proxy's error is a whole web page.
    let said: String = crate::text::one_line(&said.join(": ")).chars().take(300).collect();
    let message = format!("{said} (HTTP {status})");
    match (status, rate_limit_wait(error)) {
        (403 | 429, Some(wait)) => ApiFailure::RateLimited { wait },
        (401 | 403 | 404, _) => ApiFailure::Forbidden(message),
        (500.., _) => ApiFailure::Passing(message),
        _ => ApiFailure::Refused(message),
    }
}

/// How long GitHub asks us to stay away, if this is a rate limit.
fn rate_limit_wait(error: &GitHubError) -> Option<Duration> {
    let number = |name: &str| error.headers.as_ref()?.get(name)?.to_str().ok()?.parse().ok();
    if let Some(seconds) = number("retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    if let (Some(0), Some(reset)) = (number("x-ratelimit-remaining"), error.rate_limit_reset_at()) {
        return Some(reset.duration_since(Timestamp::now()).try_into().unwrap_or_default());
    }
    (error.status_code == 429 || error.message.contains("rate limit")).then_some(UNSTATED_WAIT)
}
