//! The client side of MCP's authorization specification, for Streamable HTTP and legacy SSE alike.
//!
//! ```
//! use mcp_transport_http::oauth::{FileTokens, Login, OAuth};
//! use mcp_transport_http::{Endpoint, StreamableHttp};
//! use std::sync::Arc;
//!
//! # async fn send_the_user_to(url: &str) -> std::io::Result<String> { Ok(url.into()) }
//! let login = Login::new("http://127.0.0.1:8765/callback", async |prompt| send_the_user_to(&prompt.url).await);
//! let oauth = OAuth::builder("notes")
//!     .store(Arc::new(FileTokens::new("tokens")))
//!     .login(login)
//!     .build(Endpoint::builder("https://notes.example.com/mcp"))?;
//! let transport = StreamableHttp::new(oauth.endpoint());
//! # Ok::<(), mcp_protocol::transport::TransportError>(())
//! ```

mod agent;
mod builder;
mod context;
mod credentials;
mod demand;
mod discovery;
mod dpop;
mod error;
mod file_store;
mod flight;
mod guard;
mod handle;
mod jwt;
mod login;
mod machine;
mod provider;
mod registration;
mod renew;
mod settings;
mod sign_in;
mod source;
mod store;
mod token;
mod vault;
mod web;

pub use builder::OAuthBuilder;
pub use credentials::Credentials;
pub use file_store::FileTokens;
pub use flight::tokens_saved;
pub use handle::OAuth;
pub use login::{Login, Prompt};
pub use settings::{Grant, IdentityProvider, OAuthSettings};
pub use source::Source;
pub use store::{MemoryTokens, StoreLock, TokenStore};
