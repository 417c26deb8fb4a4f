//! Asks several servers at once.

use super::{Exposed, connection::Connection, member::Member};
use crate::{Error, Result};
use futures::future::join_all;
use std::sync::Arc;

/// What all servers list, and why any that should have did not.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Merged<T> {
    /// The items, in the order of their servers.
    pub items: Vec<Exposed<T>>,
    /// One error for each server that is missing from them.
    pub errors: Vec<Error>,
}

/// The answers of those `members` that are enabled, and the failures.
pub(super) async fn ask_each<T, F>(
    members: Vec<Arc<Member>>,
    ask: impl Fn(Arc<Connection>) -> F,
) -> (Vec<(Arc<Member>, T)>, Vec<Error>)
where
    F: Future<Output = Result<T>>,
{
    let each = members.into_iter().filter(|member| member.server.enabled).map(|member| {
        let asking = member.connection.clone().map(&ask);
        async move { Ok((member, asking?.await?)) }
    });
    let (mut answers, mut errors) = (Vec::new(), Vec::new());
    for outcome in join_all(each.collect::<Vec<_>>()).await {
        match outcome {
            Ok(answer) => answers.push(answer),
            Err(error) => errors.push(error),
        }
    }
    (answers, errors)
}
