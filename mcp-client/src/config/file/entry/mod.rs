//! Turns one entry into a server.

mod draft;
mod field;
mod keys;
mod launch;
mod oauth;
mod settle;
mod unknown;

use super::tree::{Member, Node, is_remark};
use crate::config::{Address, Server, server::Written};
use draft::Fault;
use field::Field;
use std::sync::Arc;

pub(super) use draft::Draft;

impl Draft<'_> {
    /// Reads the keys of `entry` in the order of the table, so that their order in the file means nothing.
    pub(super) fn read(&mut self, entry: &Node, line: usize) {
        self.line = line;
        if !matches!(entry, Node::Map(_)) {
            return self.fail("the entry must be a map with a `command` or a `url`".into());
        }
        if let Some(Member { key, line, .. }) = entry.repeated() {
            self.faults.push(Fault { line: *line, what: format!("`{key}` is given twice; keep one"), is_unset: false });
        }
        let mut fields = Vec::new();
        self.collect("", entry, &mut fields);
        fields.sort_by_key(|(row, _)| *row);
        for (index, (row, field)) in fields.iter().enumerate() {
            let key = &keys::KEYS[*row];
            self.line = field.line;
            let outcome = match index.checked_sub(1).map(|previous| &fields[previous]) {
                Some((same, other)) if same == row && other.node == field.node => Ok(()),
                Some((same, other)) if same == row && !key.adds_up => {
                    Err(format!("disagrees with `{}`; keep one", other.key))
                }
                _ => (key.read)(self, field),
            };
            if let Err(what) = outcome {
                self.fail(format!("`{}` {what}", field.key));
            }
        }
        self.line = line;
    }

    fn collect<'n>(&mut self, parent: &str, map: &'n Node, fields: &mut Vec<(usize, Field<'n>)>) {
        for Member { key, value, line } in map.members().iter().filter(|member| !is_remark(&member.key)) {
            let field = Field { key: format!("{parent}{key}"), node: value, line: *line };
            if matches!(value, Node::Map(_)) && parent.is_empty() && keys::is_group(key) {
                // Cline wraps a whole address in `transport`.
                let parent = if &**key == "transport" { String::new() } else { format!("{key}.") };
                self.collect(&parent, value, fields);
                continue;
            }
            match keys::find(&field.key) {
                // A bare `~` is the home folder to whoever types it after `cwd:`.
                Some(_) if value.is_null() && !(&**key == "cwd" && value.text() == Some("~")) => {}
                Some(row) => fields.push((row, field)),
                None => match unknown::judge(&field.key) {
                    Ok(warning) => self.server.warnings.push(warning),
                    Err(what) => self.faults.push(Fault { line: *line, what, is_unset: false }),
                },
            }
        }
    }

    /// Whether nothing is wrong, beyond a variable that a disabled server does not need yet.
    pub(super) fn is_sound(&self) -> bool {
        self.faults.iter().all(|fault| fault.is_unset && !self.server.enabled)
    }

    /// The server. If anything was wrong, its address is `Invalid`, and says where in `file`.
    pub(super) fn finish(mut self, file: Option<&str>) -> Server {
        let (address, shown) = self.addresses();
        let Self { mut server, faults, .. } = self;
        let describe = |Fault { line, what, .. }: &Fault| match file {
            Some(file) if *line > 0 => format!("{file}:{line}: {what}"),
            Some(file) => format!("{file}: {what}"),
            None => what.clone(),
        };
        if !server.enabled {
            server.warnings.extend(faults.iter().filter(|fault| !fault.is_unset).map(|fault| fault.what.clone()));
        }
        // Enough to fix an entry in one go, and still one line.
        let reasons: Vec<_> = faults.iter().take(4).map(describe).collect();
        server.address = if reasons.is_empty() { address } else { Address::Invalid(reasons.join("; ")) };
        server.written = Some(Arc::new(Written { real: server.address.clone(), shown }));
        server
    }
}
