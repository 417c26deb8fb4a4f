//! Checks each request, and hands it to its endpoint.

use super::guard::{bearer_token, check_host, check_origin};
use super::reply::{Refusal, Response, empty, json};
use super::{admin, mcp};
use crate::access::Roster;
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode};
use std::{net::IpAddr, sync::Arc};

pub(super) async fn route(roster: Arc<Roster>, local: IpAddr, request: Request<Incoming>) -> Response {
    // A balancer's probe has no token and any `Host`, and learns nothing but this.
    if request.uri().path() == "/healthz" {
        return json(StatusCode::OK, "{\"status\":\"ok\"}\n");
    }
    let headers = request.headers();
    let checked = check_host(headers, local, &roster.settings).and_then(|()| check_origin(headers, &roster.settings));
    let foreign_origin = match checked {
        Ok(origin) => origin,
        Err(refusal) => return refusal.into_response(),
    };
    let mut response = match foreign_origin.is_some() && request.method() == Method::OPTIONS {
        true => preflight(&request),
        false => endpoint(&roster, request).await.unwrap_or_else(Refusal::into_response),
    };
    if let Some(origin) = foreign_origin {
        let headers = response.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, mcp::SESSION.clone().into());
        headers.insert(header::VARY, header::ORIGIN.into());
    }
    response
}

async fn endpoint(roster: &Roster, request: Request<Incoming>) -> Result<Response, Refusal> {
    let (path, token) = (request.uri().path(), bearer_token(request.headers()));
    if path == "/mcp" || path.starts_with("/mcp/") {
        let tenant = roster.client(token).ok_or_else(Refusal::unauthorized)?;
        return mcp::serve(tenant, &roster.settings, request).await;
    }
    if let Some(admin) = roster.settings.admin.as_ref().filter(|_| path.starts_with("/api/")) {
        let tenant = roster.administrator(token).ok_or_else(Refusal::unauthorized)?;
        return Box::pin(admin::serve(tenant, admin, roster.settings.max_body_bytes, request)).await;
    }
    Err(Refusal::new(StatusCode::NOT_FOUND, "there is nothing here; the MCP endpoint is /mcp"))
}

fn preflight(request: &Request<Incoming>) -> Response {
    let mut response = empty(StatusCode::NO_CONTENT);
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, PUT, DELETE"));
    if let Some(asked) = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, asked.clone());
    }
    response
}
