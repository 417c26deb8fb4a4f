//! The line editor and its history.

use super::completion::Completion;
use crate::exit::{Failure, Result};
use crate::{folders, platform, terminal};
use mcp_client::protocol::Lock;
use rustyline::{CompletionType, Config, error::ReadlineError, history::FileHistory};
use std::io::{IsTerminal, stdin};
use std::{path::PathBuf, sync::Arc};

const HISTORY_LINES: usize = 2000;

pub(super) struct Editor {
    editor: Arc<Lock<rustyline::Editor<Completion, FileHistory>>>,
    history: Option<PathBuf>,
}

impl Editor {
    pub(super) fn new(completion: Completion) -> Result<Self> {
        let config = Config::builder().completion_type(CompletionType::List).history_ignore_space(true);
        // Pasted lines are commands of their own.
        let config = config.bracketed_paste(false);
        let mut editor = rustyline::Editor::with_config(config.max_history_size(HISTORY_LINES).map_err(fail)?.build())
            .map_err(fail)?;
        editor.set_helper(Some(completion));
        let mut load = || {
            let path = folders::state()?.join("history");
            platform::create_private(&path)?;
            editor.load_history(&path).map_err(fail).map(|()| path)
        };
        let history = stdin().is_terminal().then(&mut load).and_then(|loaded| loaded.map_err(Failure::warn).ok());
        Ok(Self { editor: Arc::new(Lock::new(editor)), history })
    }

    /// `None` at the end of the input. The wait is on another thread, so that connections are kept up meanwhile.
    pub(super) async fn read_line(&mut self) -> Result<Option<String>> {
        let (editor, history) = (self.editor.clone(), self.history.clone());
        let read = tokio::task::spawn_blocking(move || {
            let editor = &mut *editor.lock();
            let line = match editor.readline("weft> ") {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => String::new(),
                Err(ReadlineError::Eof) => return Ok(None),
                Err(error) => return Err(fail(error)),
            };
            let added = editor.add_history_entry(&line);
            if let Some(Err(why)) = history.map(|path| added.and_then(|_| editor.append_history(&path))) {
                terminal::warn(format_args!("the history is not saved: {why}"));
            }
            Ok(Some(line))
        });
        read.await.map_err(Failure::usage)?
    }
}

fn fail(error: ReadlineError) -> Failure {
    Failure::usage(format_args!("the line editor: {error}"))
}
