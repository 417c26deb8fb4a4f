//! Text, images and other content, shown or saved.

use super::json::push_json;
use super::save::{Folder, decode};
use super::stdout::{print, write};
use crate::{exit::Result, terminal, text::one_line};
use mcp_client::protocol::model::{Content, ResourceContents};
use mcp_client::protocol::{Json, printable};
use serde::Serialize;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

/// A piece of a result.
pub(crate) enum Part<'a> {
    Text(&'a str),
    /// A line that `weft` wrote.
    Line(String),
    Json(&'a Json),
    Binary {
        base64: &'a str,
        media_type: &'a str,
        uri: &'a str,
    },
}

impl<'a> From<&'a Content> for Part<'a> {
    fn from(content: &'a Content) -> Self {
        match content {
            Content { resource: Some(resource), .. } => Self::from(&**resource),
            Content { text: Some(text), .. } => Self::Text(text),
            Content { data: Some(base64), mime_type, .. } => Self::binary(base64, mime_type, ""),
            Content { uri: Some(uri), .. } => Self::Line(format!("[link: {uri}]")),
            _ => Self::Line(format!("[{} content: see it with --json]", content.kind)),
        }
    }
}

impl<'a> From<&'a ResourceContents> for Part<'a> {
    fn from(resource: &'a ResourceContents) -> Self {
        match &resource.blob {
            Some(base64) => Self::binary(base64, &resource.mime_type, &resource.uri),
            None => Self::Text(resource.text.as_deref().unwrap_or_default()),
        }
    }
}

impl<'a> Part<'a> {
    fn binary(base64: &'a str, media_type: &'a Option<String>, uri: &'a str) -> Self {
        Self::Binary { base64, media_type: media_type.as_deref().unwrap_or("application/octet-stream"), uri }
    }
}

// A doc comment here would replace the description of each command.
#[derive(clap::Args)]
pub(crate) struct Presentation {
    /// Print the whole result as one line of JSON
    #[arg(long)]
    json: bool,
    /// Write images and other binary content to new files in this folder
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    save: Option<PathBuf>,
}

impl Presentation {
    /// Fails now, rather than after a call that cannot be repeated, if there is nowhere to save.
    pub(crate) fn prepare(&self) -> Result<()> {
        self.save.as_deref().map(Folder::new).map_or(Ok(()), Folder::prepare)
    }

    /// Prints `parts`, each ending in a line break, or `whole` as JSON. Files are named after `name`.
    pub(crate) async fn show(&self, name: &str, whole: &impl Serialize, parts: &[Part<'_>]) -> Result<()> {
        let (mut output, mut outcome, is_terminal) = (Vec::new(), Ok(()), io::stdout().is_terminal());
        let mut folder = self.save.as_deref().map(Folder::new);
        for part in parts {
            let text = match part {
                Part::Text(text) if is_terminal => printable(text),
                Part::Text(text) => (*text).into(),
                Part::Line(line) => one_line(line).into(),
                Part::Json(_) if self.json => continue,
                Part::Json(json) => {
                    push_json(&mut output, json)?;
                    continue;
                }
                Part::Binary { base64, media_type, uri } => {
                    let name = if uri.is_empty() { name } else { uri };
                    let place = match folder.as_mut().map(|folder| folder.save(name, media_type, base64)) {
                        Some(Ok(path)) if self.json => {
                            terminal::note(format_args!("saved {}", path.display()));
                            continue;
                        }
                        Some(Ok(path)) => format!("saved as {}", path.display()),
                        // The rest of the result is still shown.
                        Some(Err(failure)) => {
                            outcome = Err(failure);
                            "not saved".into()
                        }
                        None => "keep it with --save DIR".into(),
                    };
                    let size = base64.trim_end_matches('=').len() * 3 / 4;
                    format!("[{}, {size} bytes: {place}]", one_line(media_type)).into()
                }
            };
            if !self.json {
                output.extend(text.as_bytes());
                output.extend((!text.ends_with('\n')).then_some(b'\n'));
            }
        }
        if self.json {
            push_json(&mut output, whole)?;
        }
        write(output).await?;
        outcome
    }

    /// As [`show`](Self::show), but a single part that goes to a file or pipe is written as its exact bytes.
    pub(crate) async fn show_exactly(&self, name: &str, whole: &impl Serialize, parts: &[Part<'_>]) -> Result<()> {
        match parts {
            _ if self.json || io::stdout().is_terminal() => self.show(name, whole, parts).await,
            [Part::Text(text)] => print(*text).await,
            [Part::Binary { base64, .. }] if self.save.is_none() => print(decode(base64)?).await,
            _ => self.show(name, whole, parts).await,
        }
    }
}
