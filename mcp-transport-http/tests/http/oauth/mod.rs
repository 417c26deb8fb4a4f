//! OAuth, against a provider on loopback.

mod discovery;
mod machines;
mod processes;
mod provider;
mod refresh;
mod sign_in;
mod store;

use crate::mock::{MODERN, NOT_RUN, Outcome, call, fails, start};
use mcp_protocol::transport::{Connect, TransportErrorKind};
use mcp_transport_http::oauth::{FileTokens, OAuth, OAuthBuilder};
use mcp_transport_http::{Endpoint, StreamableHttp};
use provider::Provider;
use std::{path::Path, sync::Arc};

fn builder() -> OAuthBuilder {
    OAuth::builder("notes")
}

fn stored_in(folder: impl AsRef<Path>) -> OAuthBuilder {
    builder().store(Arc::new(FileTokens::new(folder.as_ref())))
}

fn at(provider: &Provider, builder: OAuthBuilder) -> OAuth {
    builder.build(Endpoint::builder(&provider.url())).unwrap()
}

/// A provider, and a folder that holds a sign-in to it with these changes to its token.
async fn signed_in(token_extras: serde_json::Value) -> (Provider, tempfile::TempDir) {
    let (provider, folder) = (Provider::start().await, tempfile::tempdir().unwrap());
    provider.state().token_extras = token_extras;
    at(&provider, stored_in(&folder).login(provider.person())).sign_in().await.unwrap();
    provider.state().token_extras.take();
    (provider, folder)
}

async fn work(oauth: &OAuth) -> Outcome {
    let (transport, _) = StreamableHttp::new(oauth.endpoint()).connect().await.unwrap();
    start(&*transport, call(1, MODERN)).outcome().await
}

async fn work_at_once(oauth: &OAuth, calls: usize) -> Vec<Outcome> {
    futures::future::join_all((0..calls).map(|_| work(oauth))).await
}

/// Every token and secret in these tests has `-secret` in it.
#[track_caller]
fn denied<T>(outcome: Result<T, mcp_protocol::transport::TransportError>, words: &str) {
    let error = fails(outcome, TransportErrorKind::Unauthorized, NOT_RUN, words);
    assert!(!format!("{error:?}").contains("-secret"), "{error:?}");
}
