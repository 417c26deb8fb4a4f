//! What depends on several keys of an entry.

use super::draft::{Draft, Kind, Parts};
use crate::config::{Address, Process, Remote, RemoteKind, SoftErrors};
use std::collections::HashSet;

impl Draft<'_> {
    /// Gives the real address, and the one to show.
    pub(super) fn addresses(&mut self) -> (Address, Address) {
        for parts in [&mut self.real, &mut self.shown] {
            std::mem::take(&mut parts.launch).apply(&mut parts.process);
        }
        let kind = self.settle_kind();
        if let Err(what) = std::mem::take(&mut self.real.oauth).apply(&mut self.real.remote)
            && self.faults.is_empty()
        {
            self.fail(what);
        }
        let (stdio, http) = self.call_timeouts;
        let settings = &mut self.server.settings;
        settings.call_timeout = settings.call_timeout.or(if kind == Kind::Stdio { stdio.or(http) } else { http });
        match self.soft_errors_enabled {
            Some(true) => self.server.soft_errors = Some(self.soft_errors.clone()),
            None if self.soft_errors != SoftErrors::default() => {
                self.server.warnings.push("`soft_error_handling` is off until it has `enabled: true`".into());
            }
            _ => {}
        }
        self.shown.process.inherit_env = self.real.process.inherit_env;
        let address = |parts: &mut Parts| match kind {
            Kind::Stdio => Address::Process(std::mem::take(&mut parts.process)),
            Kind::Remote(kind) => Address::Remote(Remote { kind, ..std::mem::take(&mut parts.remote) }),
        };
        (address(&mut self.real), address(&mut self.shown))
    }

    fn settle_kind(&mut self) -> Kind {
        let Parts { process, remote, .. } = &self.shown;
        let (has_command, has_url) = (!process.command.is_empty(), !remote.url.is_empty());
        let kind = self.kind.unwrap_or(if has_command { Kind::Stdio } else { Kind::Remote(RemoteKind::Auto) });
        let mut names = HashSet::new();
        let repeated = remote.headers.iter().find(|(name, _)| !names.insert(name.to_ascii_lowercase()));
        let fault = match (kind, repeated) {
            _ if !has_command && !has_url => Some("the entry needs a `command` or a `url`".into()),
            _ if has_command && has_url && self.kind.is_none() => {
                Some("the entry has both a `command` and a `url`; keep one, or give a `type`".into())
            }
            (Kind::Stdio, _) if !has_command => {
                Some("a stdio server needs a `command`, and this one has a `url`".into())
            }
            (Kind::Remote(_), _) if !has_url => {
                Some("a server of this `type` needs a `url`, and this one has a `command`".into())
            }
            (Kind::Remote(_), Some((name, _))) => Some(format!("the header {name} is given twice; keep one")),
            _ => None,
        };
        let unused = match kind {
            Kind::Stdio => {
                (*remote != Remote::default()).then_some("`url`, `headers` and the like do nothing for a stdio server")
            }
            Kind::Remote(_) => (*process != Process::default())
                .then_some("`command`, `args`, `env` and `cwd` do nothing for a server with a URL"),
        };
        match fault {
            // A key that could not be read has said so, and is not missing as well.
            Some(fault) if self.faults.iter().all(|fault| fault.is_unset) => self.fail(fault),
            Some(_) => {}
            None => self.server.warnings.extend(unused.map(String::from)),
        }
        kind
    }
}
