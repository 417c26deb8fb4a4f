//! The hook by which OAuth, or any other scheme, signs requests.

use http::{HeaderMap, Method, StatusCode};
use mcp_protocol::transport::{TransportError, async_trait};
use url::Url;

/// Supplies the credentials of an [`Endpoint`](crate::Endpoint), and renews them when the server refuses.
///
/// It sees only requests to the endpoint's own origin. Its futures are dropped if the request is.
#[async_trait]
pub trait Authorizer: Send + Sync + 'static {
    /// Adds credentials to the empty `headers`. It is called again for each redirect and each resend.
    async fn authorize(&self, attempt: &Attempt<'_>, headers: &mut HeaderMap) -> Result<(), TransportError>;

    /// Sees each 401 and 403, and says whether to send the request again, which happens at most five times.
    ///
    /// After `Ok(false)`, the refusal is reported as if there were no authorizer.
    async fn challenged(&self, attempt: &Attempt<'_>, challenge: &Challenge<'_>) -> Result<bool, TransportError>;

    /// Sees the `DPoP-Nonce` of each response to a signed or refused request, before any call to
    /// [`challenged`](Self::challenged).
    fn saw_nonce(&self, _nonce: &str) {}

    /// A number that changes whenever the credentials do.
    fn epoch(&self) -> u64;

    /// Whether it has got credentials that no request has carried yet.
    async fn has_new_credentials(&self) -> bool {
        false
    }

    /// Whether a request is waiting for a person to sign in.
    fn awaits_person(&self) -> bool {
        false
    }

    /// The tokens that it holds now.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether it has nothing to add for now, so that [`authorize`](Self::authorize) is skipped. It still sees refusals.
    fn is_dormant(&self) -> bool {
        false
    }
}

/// One try at sending a request.
#[non_exhaustive]
pub struct Attempt<'a> {
    /// Its method.
    pub method: &'a Method,
    /// Where it goes, after any redirect.
    pub url: &'a Url,
    /// The endpoint's URL as it was configured, less any user name, password and fragment.
    pub resource: &'a str,
    /// Whether nobody waits for it, as for a cancellation or the GET stream. It should start no sign-in.
    pub unattended: bool,
    /// Whether it also carries a configured header that looks like a credential, such as `X-Api-Key`.
    pub has_static_credential: bool,
}

/// A 401 or a 403.
#[non_exhaustive]
pub struct Challenge<'a> {
    /// Which of the two it is.
    pub status: StatusCode,
    /// The response's headers.
    pub headers: &'a HeaderMap,
    /// What [`Authorizer::authorize`] added to the refused request.
    pub sent: &'a HeaderMap,
    /// How often this request was refused before.
    pub earlier: u32,
}
