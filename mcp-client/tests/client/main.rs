//! `Client` and `Hub` against scripted servers, mostly on a paused clock.

mod changes;
mod era;
mod fake;
mod hub;
mod input;
mod lists;
mod merged;
#[cfg(feature = "export")]
mod model;
mod policies;
mod recovery;
#[cfg(feature = "skills")]
mod skills;
mod subscriptions;
mod tasks;
mod timeouts;
