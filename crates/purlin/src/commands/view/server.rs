//! HTTP. Strangers' requests are refused on the one thread that reads them all, and cost no more.

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HOST, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use super::access::is_loopback;
use super::answers::{Answer, Refusal, Site};

/// A login node has many users.
const MOST_QUESTIONS: usize = 4;
const MOST_HEAD_BYTES: usize = 64 << 10;
const HEAD_PATIENCE: Duration = Duration::from_secs(30);

const HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("content-security-policy", "frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

/// Serves until a signal ends the process.
pub fn run(listener: TcpListener, site: Site) -> Result<()> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().max_blocking_threads(MOST_QUESTIONS).build()?;
    listener.set_nonblocking(true)?;
    runtime.block_on(accept(listener, Arc::new(site)))
}

async fn accept(listener: TcpListener, site: Arc<Site>) -> Result<()> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE).max_buf_size(MOST_HEAD_BYTES);
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Descriptors have run out, until idle connections are closed.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let site = site.clone();
        let service = service_fn(move |request| respond(site.clone(), request));
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
    }
}

async fn respond(
    site: Arc<Site>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (status, (kind, body)) = match answer(site, request).await {
        Ok(answer) => (StatusCode::OK, answer),
        Err((status, text)) => (status, ("text/plain; charset=utf-8", (text + "\n").into())),
    };
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    Ok(response)
}

async fn answer(site: Arc<Site>, request: Request<Incoming>) -> Result<Answer, Refusal> {
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok());
    if !host.is_some_and(is_loopback) {
        return Err((StatusCode::FORBIDDEN, "ask for it as 127.0.0.1 or localhost".into()));
    }
    let Some(path) = site.token.strip(request.uri().path()).map(String::from) else {
        return Err((
            StatusCode::FORBIDDEN,
            "open the whole URL that `purlin view` has printed".into(),
        ));
    };
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return Err((StatusCode::METHOD_NOT_ALLOWED, "nothing here can be changed".into()));
    }
    let query = request.uri().query().unwrap_or_default().to_owned();
    let answered = tokio::task::spawn_blocking(move || site.answer(&path, &query)).await;
    answered.unwrap_or_else(|_| {
        Err((StatusCode::INTERNAL_SERVER_ERROR, "this is a bug in Purlin".into()))
    })
}
