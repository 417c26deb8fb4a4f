//! Secrets that may change while the program runs.

use super::error::{Result, denied};
use futures::{FutureExt, future::BoxFuture};
use std::{fmt, io, path::PathBuf, sync::Arc};

/// Where a key or an identity token comes from. It is read anew each time that it is needed.
#[derive(Clone)]
pub struct Source(Origin);

#[derive(Clone)]
enum Origin {
    Text(String),
    File(PathBuf),
    Callback(Arc<dyn Fn() -> BoxFuture<'static, io::Result<String>> + Send + Sync>),
}

impl Source {
    /// The value itself.
    pub fn text(value: impl Into<String>) -> Self {
        Self(Origin::Text(value.into()))
    }

    /// A file that holds the value, such as a token that Kubernetes projects into a pod.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(Origin::File(path.into()))
    }

    /// A function that fetches the value.
    pub fn callback<F>(fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = io::Result<String>> + Send + 'static,
    {
        Self(Origin::Callback(Arc::new(move || fetch().boxed())))
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        if let Origin::Text(text) = &self.0 { Some(text) } else { None }
    }

    /// The value, without the space around it. `what` names it in an error.
    pub(super) async fn read(&self, what: &str) -> Result<String> {
        let value = match &self.0 {
            Origin::Text(text) => Ok(text.clone()),
            Origin::File(path) => {
                tokio::fs::read_to_string(path).await.map_err(|error| format!("{}: {error}", path.display()))
            }
            Origin::Callback(fetch) => fetch().await.map_err(|error| error.to_string()),
        };
        let value = value.map_err(|why| denied(format!("cannot read {what}: {why}")))?;
        match value.trim_start_matches('\u{feff}').trim() {
            "" => Err(denied(format!("{what} is empty"))),
            value => Ok(value.into()),
        }
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Origin::Text(ours), Origin::Text(theirs)) => ours == theirs,
            (Origin::File(ours), Origin::File(theirs)) => ours == theirs,
            (Origin::Callback(ours), Origin::Callback(theirs)) => Arc::ptr_eq(ours, theirs),
            _ => false,
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Source(***)")
    }
}
