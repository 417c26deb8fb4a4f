//! Where the servers come from.

use crate::exit::{Failure, Result};
use crate::{demo, terminal};
use clap::ValueHint;
use mcp_client::{Config, Server, config};
use std::path::{Path, PathBuf};
use std::{env, ffi::OsString};

/// The names of the servers of `--url` and of `--`.
const REMOTE: &str = "remote";
const COMMAND: &str = "command";

// A doc comment here would replace the description of every command.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Servers (or `-- COMMAND ARGS...`, last on the line)")]
pub(crate) struct Sources {
    /// Read servers from this file; repeatable [default: $WEFT_CONFIG, else your own config file]
    #[arg(long = "config", value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Use the server at this URL
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    url: Vec<String>,
    /// Send this header to the server of --url; repeatable
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// Use the built-in sample servers, one on each transport
    #[arg(long)]
    demo: bool,
    #[arg(skip)]
    command: Option<Vec<OsString>>,
}

impl Sources {
    /// `command` is what followed `--`.
    pub(crate) fn of_command(command: Option<Vec<OsString>>) -> Self {
        Self { command, ..Self::default() }
    }

    pub(crate) fn extend(&mut self, later: Self) {
        self.files.extend(later.files);
        self.url.extend(later.url);
        self.headers.extend(later.headers);
        self.demo |= later.demo;
    }

    /// The config files in use, in order. A file in the working folder is among them only if it was named.
    pub(crate) fn paths(&self) -> Result<Vec<PathBuf>> {
        if !self.files.is_empty() || self.demo || !self.url.is_empty() || self.command.is_some() {
            return Ok(self.files.clone());
        }
        let own = config::Loader::new().user_config_path();
        let named = env::var_os("WEFT_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = named.or_else(|| own.clone().filter(|path| path.exists())).ok_or_else(|| {
            let create = own.map(|path| format!(", or create {}", path.display())).unwrap_or_default();
            Failure::usage(format_args!(
                "no servers: pass --config FILE, --url URL, --demo or `-- COMMAND`{create}\n\
                 `weft config discover` lists the config files of your editors."
            ))
        })?;
        Ok(vec![path])
    }

    /// Reads every source, and starts no server but those of `--demo` on HTTP. It can be called again, to reload.
    pub(crate) async fn load(&self) -> Result<Config> {
        let mut config = Config::default();
        for path in self.paths()? {
            config = config.merge(Config::load(path)?);
        }
        if self.demo {
            config = config.merge(demo::config().await?);
        }
        let direct: Vec<_> = [(REMOTE, self.remote()?), (COMMAND, self.process()?)]
            .into_iter()
            .filter_map(|(name, server)| Some((name, server?)))
            .collect();
        let is_lone = config.servers.is_empty() && direct.len() == 1;
        for (name, server) in direct {
            let server = if is_lone { server.prefix("") } else { server };
            config = config.merge(Config::default().server(name, server));
        }
        config.warnings.iter().for_each(terminal::warn);
        Ok(config)
    }

    /// What to run to sign in to a server of these sources, given its name. The URL is left out, as it may hold a secret.
    pub(crate) fn login_advice(&self) -> impl Fn(&str) -> String + use<> {
        let has_url = !self.url.is_empty();
        let files: Vec<_> = self.files.iter().map(|file| file.display().to_string()).collect();
        move |name| {
            let words = ["weft", "login", name].into_iter().chain(files.iter().flat_map(|file| ["--config", file]));
            match has_url && name == REMOTE {
                true => "run `weft login` with the same --url".into(),
                false => format!("run `{}`", shlex::try_join(words).unwrap_or_default()),
            }
        }
    }

    /// The words that give another `weft` the same servers, whatever its working folder and environment.
    pub(crate) fn as_arguments(&self) -> Result<Vec<String>> {
        let is_default = self.files.is_empty() && env::var_os("WEFT_CONFIG").is_none_or(|path| path.is_empty());
        // What the other `weft` would refuse is refused now, while someone is looking.
        self.remote().and(self.process())?;
        let mut words: Vec<OsString> = Vec::new();
        for path in if is_default { Vec::new() } else { self.paths()? } {
            Config::load(&path)?;
            words.extend(["--config".into(), std::path::absolute(path)?.into()]);
        }
        words.extend(self.demo.then(|| "--demo".into()));
        words.extend(self.url.iter().flat_map(|url| ["--url".into(), url.into()]));
        words.extend(self.headers.iter().flat_map(|header| ["--header".into(), header.into()]));
        if let Some([program, arguments @ ..]) = self.command.as_deref() {
            let is_path = Path::new(program).components().count() > 1;
            words.extend(["--".into(), if is_path { std::path::absolute(program)?.into() } else { program.clone() }]);
            words.extend_from_slice(arguments);
        }
        let text = |word: OsString| word.into_string().map_err(|_| Failure::usage("an argument is not valid Unicode"));
        words.into_iter().map(text).collect()
    }

    fn remote(&self) -> Result<Option<Server>> {
        let url = match &self.url[..] {
            [] if self.headers.is_empty() => return Ok(None),
            [] => return Err(Failure::usage("--header needs --url; a config file has its own `headers`")),
            [url] => url,
            _ => return Err(Failure::usage("--url takes one server; put several in a config file")),
        };
        let server = self.headers.iter().try_fold(Server::url(url), |server, header| {
            header.split_once(':').map(|(name, value)| server.header(name.trim(), value.trim()))
        });
        // The header is not quoted, since it may be a secret.
        server.map(Some).ok_or_else(|| Failure::usage("write a header as --header 'NAME: VALUE'"))
    }

    fn process(&self) -> Result<Option<Server>> {
        let Some(words) = &self.command else { return Ok(None) };
        let words: Option<Vec<_>> = words.iter().map(|word| word.to_str()).collect();
        match words.ok_or_else(|| Failure::usage("the command after `--` is not valid Unicode"))?[..] {
            [program, ref arguments @ ..] => Ok(Some(Server::stdio(program).args(arguments.iter().copied()))),
            [] => Err(Failure::usage("`--` must be followed by the command that starts a server")),
        }
    }
}
