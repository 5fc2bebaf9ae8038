//! Reading what is at an address, without ever waiting for long.

use std::io;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::ACCEPT;
use tokio::runtime::Runtime;

use super::client::HttpClient;
use super::{BoxError, cause, runtime};

/// An answer whose body is still to come. No error of its own quotes the address, which may hold
/// a password.
pub struct Download {
    body: Incoming,
    patience: Duration,
    runtime: Runtime,
}

impl Download {
    /// It fails whenever the server is silent for `patience`, and with
    /// [`io::ErrorKind::NotFound`] if there is nothing at the address.
    pub fn start(address: &str, accept: &str, patience: Duration) -> io::Result<Self> {
        let runtime = runtime()?;
        let response = wait_for(&runtime, patience, async {
            let request = Request::get(address).header(ACCEPT, accept).body(Bytes::new());
            HttpClient::new()?.send(request.map_err(|_| "its address is not valid")?).await
        })?;
        let refused = |kind| Err(io::Error::new(kind, format!("HTTP {}", response.status())));
        match response.status().as_u16() {
            200 => Ok(Self { body: response.into_body(), patience, runtime }),
            404 | 410 => refused(io::ErrorKind::NotFound),
            _ => refused(io::ErrorKind::Other),
        }
    }

    /// Hands each piece of the body to `take`, with the length of the whole if that is known.
    pub fn read(
        mut self,
        max_bytes: u64,
        mut take: impl FnMut(&[u8], Option<u64>) -> io::Result<()>,
    ) -> io::Result<()> {
        let (length, mut done) = (self.body.size_hint().exact(), 0);
        while let Some(frame) = wait_for(&self.runtime, self.patience, async {
            Ok(self.body.frame().await.transpose()?)
        })? {
            let piece = frame.into_data().unwrap_or_default();
            done += piece.len() as u64;
            if length.unwrap_or(done) > max_bytes {
                return Err(io::Error::other(format!("it is over {} MiB", max_bytes >> 20)));
            }
            take(&piece, length)?;
        }
        Ok(())
    }
}

fn wait_for<T>(
    runtime: &Runtime,
    patience: Duration,
    step: impl Future<Output = Result<T, BoxError>>,
) -> io::Result<T> {
    let silent = |_| io::Error::other(format!("nothing came for {} s", patience.as_secs()));
    let done = runtime.block_on(async { tokio::time::timeout(patience, step).await });
    done.map_err(silent)?.map_err(|error| io::Error::other(cause(&*error)))
}
