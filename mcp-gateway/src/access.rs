//! Finds whose token a request carries.

use crate::secret::{Digest, Secret};
use crate::settings::{Settings, Token};
use crate::tenant::{Common, Tenant};
use mcp_protocol::Lock;
use std::sync::Arc;

/// The settings in force, with a tenant for each token.
#[derive(Default)]
pub(crate) struct Roster {
    pub(crate) settings: Settings,
    pub(crate) clients: Vec<Arc<Tenant>>,
    pub(crate) admin: Option<Arc<Tenant>>,
    /// The one client is the stand-in for configured tokens.
    is_fallback: bool,
}

impl Roster {
    pub(crate) fn client(&self, presented: &[u8]) -> Option<&Arc<Tenant>> {
        match self.clients.first() {
            Some(anybody) if self.is_fallback && anybody.token.token.expose().is_empty() => Some(anybody),
            _ => holder(&self.clients, presented),
        }
    }

    pub(crate) fn administrator(&self, presented: &[u8]) -> Option<&Arc<Tenant>> {
        holder(self.admin.as_slice(), presented)
    }

    fn tenants(&self) -> impl Iterator<Item = &Arc<Tenant>> {
        self.clients.iter().chain(&self.admin)
    }
}

/// Every token is compared, so the time taken says nothing about which came close.
fn holder<'a>(tenants: &'a [Arc<Tenant>], presented: &[u8]) -> Option<&'a Arc<Tenant>> {
    let digest = Digest::of(presented);
    tenants.iter().fold(None, |found, tenant| tenant.digest.matches(&digest).then_some(tenant).or(found))
}

pub(crate) struct Access {
    pub(crate) common: Arc<Common>,
    roster: Lock<Arc<Roster>>,
}

impl Access {
    pub(crate) fn new(common: Common, settings: Settings) -> Arc<Self> {
        let access = Self { common: common.into(), roster: Lock::default() };
        access.apply(settings);
        access.into()
    }

    pub(crate) fn roster(&self) -> Arc<Roster> {
        self.roster.lock().clone()
    }

    /// A token that is unchanged keeps its sessions. One that is gone or changed loses all that it had open.
    pub(crate) fn apply(&self, settings: Settings) {
        let roster = &mut *self.roster.lock();
        let tenant = |among: &[Arc<Tenant>], token: Token, name: String| {
            let kept = among.iter().find(|tenant| tenant.token == token).cloned();
            kept.unwrap_or_else(|| Tenant::new(&self.common, token, name))
        };
        let is_fallback = roster.is_fallback && settings.tokens.is_empty();
        let configured = (settings.tokens.iter().enumerate())
            .map(|(at, token)| tenant(&roster.clients, token.clone(), format!("tokens[{at}]")));
        let clients = if is_fallback { roster.clients.clone() } else { configured.collect() };
        let admin = (settings.admin.as_ref())
            .map(|admin| tenant(roster.admin.as_slice(), Token::new(admin.token.clone()), "admin".into()));

        let old = std::mem::replace(roster, Arc::new(Roster { settings, clients, admin, is_fallback }));
        old.tenants().filter(|old| !roster.tenants().any(|new| Arc::ptr_eq(old, new))).for_each(|gone| gone.close());
    }

    /// Serves `token`, or anybody if that is empty, until tokens are configured. Does nothing if they are already.
    pub(crate) fn fall_back_on(&self, token: Secret) -> bool {
        let roster = &mut *self.roster.lock();
        let is_fallback = roster.clients.is_empty();
        if is_fallback {
            let clients = vec![Tenant::new(&self.common, Token::new(token), "client".into())];
            let (settings, admin) = (roster.settings.clone(), roster.admin.clone());
            *roster = Arc::new(Roster { settings, clients, admin, is_fallback });
        }
        is_fallback
    }
}
