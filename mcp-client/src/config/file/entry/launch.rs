//! `auto_setup`: a package that `uvx` or `npx` runs in an environment of its own.

use crate::config::Process;

#[derive(Default)]
pub(super) struct Launch {
    pub(super) npx: bool,
    /// The launcher's own path, if it is not to be found by name.
    pub(super) command: Option<String>,
    pub(super) package: String,
    pub(super) with_packages: Vec<String>,
    pub(super) args: Vec<String>,
}

impl Launch {
    /// Gives `process` its command line. As in maivn, an explicit `command` wins.
    pub(super) fn apply(self, process: &mut Process) {
        if self.package.is_empty() || !process.command.is_empty() {
            return;
        }
        // Without `-y`, npx would ask on the stdin that carries the protocol.
        let (launcher, start) = if self.npx { ("npx", Some("-y")) } else { ("uvx", None) };
        let extras = self.with_packages.into_iter().flat_map(|package| ["--with".to_owned(), package]);
        let words = start.map(String::from).into_iter().chain(extras).chain([self.package]).chain(self.args);
        process.command = self.command.unwrap_or_else(|| launcher.into());
        process.args.splice(..0, words);
    }
}
