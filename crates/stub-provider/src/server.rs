//! The HTTP server, on a thread of its own so that callers need no async runtime.

use std::convert::Infallible;
use std::future::{IntoFuture, pending};
use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use futures_util::{StreamExt, stream};
use serde_json::json;
use session_model::{Millis, Timestamp};
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::wire::{self, Frame};
use crate::{Api, Reply, Request, Script, Served};

/// Twice the largest request that Anthropic's API accepts.
const LARGEST_REQUEST: usize = 64 << 20;

/// A running provider on a free loopback port. Dropping it closes every connection.
#[derive(Debug)]
pub struct StubProvider {
    address: SocketAddr,
    exchange: Arc<Exchange>,
    server: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

#[derive(Debug)]
struct Exchange {
    script: Script,
    requests: Mutex<Vec<Request>>,
    served: Mutex<Vec<Served>>,
}

impl StubProvider {
    /// Starts to serve `script`.
    ///
    /// # Errors
    /// When no loopback port can be bound or no thread started.
    pub fn start(script: Script) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        let listener = {
            let _inside = runtime.enter();
            // Nagle's algorithm would hold small events back and blur the scripted times.
            TcpListener::from_std(socket)?.tap_io(|connection| _ = connection.set_nodelay(true))
        };

        let exchange =
            Arc::new(Exchange { script, requests: Mutex::default(), served: Mutex::default() });
        let router = Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
            .with_state(Arc::clone(&exchange));
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("stub-provider".into()).spawn(move || {
            runtime.spawn(axum::serve(listener, router).into_future());
            _ = runtime.block_on(stopped);
        })?;
        Ok(Self { address, exchange, server: Some((stop, thread)) })
    }

    /// The base URL, with no path: `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Every request for a model response so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        locked(&self.exchange.requests).clone()
    }

    /// Every reply so far, in the order they were chosen.
    pub fn served(&self) -> Vec<Served> {
        locked(&self.exchange.served).clone()
    }
}

impl Drop for StubProvider {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.server.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Exchange {
    fn record(
        &self,
        api: Api,
        path: &str,
        headers: &HeaderMap,
        body: serde_json::Value,
    ) -> Request {
        let headers = headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let received = Timestamp::from_unix_millis(since_epoch.as_millis() as i64);
        let mut requests = locked(&self.requests);
        let index = requests.len();
        let request =
            Request { index, received, api, path: path.into(), headers: headers.collect(), body };
        requests.push(request.clone());
        request
    }
}

async fn answer(
    State(exchange): State<Arc<Exchange>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let Some(api) = Api::at(uri.path()).filter(|_| method == Method::POST) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let request = match parse(&headers, &body) {
        Ok(body) => exchange.record(api, uri.path(), &headers, body),
        Err(error) => return (StatusCode::BAD_REQUEST, error.to_string()).into_response(),
    };
    let reply = exchange.script.reply_to(&request);
    locked(&exchange.served).push(Served::new(request.clone(), &reply));
    sleep(reply.headers_after).await;
    respond(&request, &reply).unwrap_or_else(|error| {
        (StatusCode::INTERNAL_SERVER_ERROR, format!("bad script: {error}")).into_response()
    })
}

/// Clients of the ChatGPT backend compress their requests.
fn parse(headers: &HeaderMap, body: &[u8]) -> io::Result<serde_json::Value> {
    if headers.get(header::CONTENT_ENCODING).is_some_and(|encoding| encoding == "zstd") {
        let text = zstd::Decoder::new(body)?.take(LARGEST_REQUEST as u64);
        return Ok(serde_json::from_reader(io::BufReader::new(text))?);
    }
    Ok(serde_json::from_slice(body)?)
}

fn respond(request: &Request, reply: &Reply) -> axum::http::Result<Response> {
    let mut response = Response::builder();
    for (name, value) in &reply.headers {
        response = response.header(name, value);
    }
    if let Some(failure) = &reply.failure {
        let kind = match failure.status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        // Every vendor's client reads `error.message`.
        let body = json!({"type": "error", "error": {"type": kind, "message": failure.message}});
        let response = response.status(failure.status);
        return response
            .header(header::CONTENT_TYPE, "application/json")
            .body(body.to_string().into());
    }
    if let Some(body) = wire::unstreamed(request, reply) {
        return response
            .header(header::CONTENT_TYPE, "application/json")
            .body(body.to_string().into());
    }
    let events = stream::iter(wire::frames(request, reply)).filter_map(play);
    response.header(header::CONTENT_TYPE, "text/event-stream").body(Body::from_stream(events))
}

async fn play(frame: Frame) -> Option<Result<String, Infallible>> {
    match frame {
        Frame::Event(text) => return Some(Ok(text)),
        Frame::Pause(duration) => sleep(duration).await,
        Frame::Stall => pending().await,
    }
    None
}

async fn sleep(duration: Millis) {
    if duration > Millis::ZERO {
        tokio::time::sleep(Duration::from_millis(duration.0)).await;
    }
}
