//! Background and side-by-side work, over boxed futures. Tokio's task and the futures crate's join are compiled again
//! for each type of future, at some tenths of a second each.

use crate::Result;
use futures::future::{BoxFuture, FutureExt, join_all};
use tokio::task::JoinHandle;

/// Needs a Tokio runtime.
pub(crate) fn spawn(task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    tokio::spawn(task.boxed())
}

/// Runs all of `work` side by side, and gives the outcomes in order.
pub(crate) fn all<'a, F>(work: impl IntoIterator<Item = F>) -> impl Future<Output = Vec<Result<()>>> + 'a
where
    F: Future<Output = Result<()>> + Send + 'a,
{
    join_all(work.into_iter().map(FutureExt::boxed).collect::<Vec<BoxFuture<'a, _>>>())
}
