//! Text, images and other content, shown or saved.

use super::{one_line, push_json};
use crate::exit::{Exit, Failure, Result};
use crate::terminal;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use mcp_client::protocol::model::{Content, ResourceContents};
use mcp_client::protocol::{Json, printable};
use serde::Serialize;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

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

// How a result is shown.
#[derive(clap::Args)]
pub(crate) struct Display {
    /// Print the whole result as one line of JSON
    #[arg(long)]
    json: bool,
    /// Write images and other binary content to new files in this folder
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    save: Option<PathBuf>,
}

impl Display {
    /// Fails now, rather than after a call that cannot be repeated, if there is nowhere to save.
    pub(crate) fn prepare(&self) -> Result<()> {
        let Some(folder) = &self.save else { return Ok(()) };
        let probe = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        probe.map(drop).map_err(|why| cannot_save(folder, why))
    }

    /// Prints `parts`, each ending in a line break, or `whole` as JSON. Files are named after `name`.
    pub(crate) async fn show(&self, name: &str, whole: &impl Serialize, parts: &[Part<'_>]) -> Result<()> {
        let (mut output, mut outcome, is_terminal) = (Vec::new(), Ok(()), io::stdout().is_terminal());
        let mut folder = self.save.as_deref().map(|path| Folder { path, last_number: 0 });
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
                    let size = indicatif::HumanBytes(base64.trim_end_matches('=').len() as u64 * 3 / 4);
                    format!("[{}, {size}: {place}]", one_line(media_type)).into()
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
        super::write(&output).await?;
        outcome
    }

    /// As [`show`](Self::show), but a single part that goes to a file or pipe is written as its exact bytes.
    pub(crate) async fn show_exactly(&self, name: &str, whole: &impl Serialize, parts: &[Part<'_>]) -> Result<()> {
        match parts {
            _ if self.json || io::stdout().is_terminal() => self.show(name, whole, parts).await,
            [Part::Text(text)] => super::print(text).await,
            [Part::Binary { base64, .. }] if self.save.is_none() => super::print(decode(base64)?).await,
            _ => self.show(name, whole, parts).await,
        }
    }
}

struct Folder<'a> {
    path: &'a Path,
    last_number: u64,
}

impl Folder<'_> {
    /// Writes a new file such as `logo-1.png`. The number also keeps clear of names such as `NUL` on Windows.
    fn save(&mut self, name: &str, media_type: &str, base64: &str) -> Result<PathBuf> {
        let (bytes, stem, extension) = (decode(base64)?, stem(name), extension(media_type));
        loop {
            self.last_number += 1;
            let path = self.path.join(format!("{stem}-{}.{extension}", self.last_number));
            match File::create_new(&path).and_then(|mut file| file.write_all(&bytes)) {
                Ok(()) => return Ok(path),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(cannot_save(&path, error)),
            }
        }
    }
}

/// Only letters, digits, `_` and inner `-` of the server's name for it reach the file system.
fn stem(name: &str) -> String {
    let last = name.rsplit(['/', '\\', ':']).next().unwrap_or_default();
    let last = last.rsplit_once('.').map_or(last, |(stem, _)| stem);
    let words = last.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let stem: String = words.collect::<Vec<_>>().join("-").chars().take(64).collect();
    if stem.is_empty() { "content".into() } else { stem }
}

/// Only media and documents get an extension that opens them, so that no server can plant a program or a shortcut.
fn extension(media_type: &str) -> &'static str {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let is_media = ["image/", "audio/", "video/"].iter().any(|family| essence.starts_with(family));
    let is_document =
        ["pdf", "zip", "gzip", "json"].iter().any(|name| essence.strip_prefix("application/") == Some(name));
    let known = mime2ext::mime2ext(&essence).filter(|_| is_media || is_document);
    if essence == "audio/mpeg" {
        "mp3"
    } else {
        known.unwrap_or(if essence.starts_with("text/") { "txt" } else { "bin" })
    }
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    let decoded = BASE64.decode(base64.split_ascii_whitespace().collect::<String>());
    decoded.map_err(|why| Failure::new(Exit::Unreachable, format_args!("the server's content is not Base64: {why}")))
}

fn cannot_save(path: &Path, why: io::Error) -> Failure {
    Failure::usage(format_args!("cannot save to {}: {why}", path.display()))
}

#[test]
fn a_server_cannot_choose_a_path_or_plant_a_program() {
    assert_eq!(stem("file:///../../.ssh/authorized_keys"), "authorized_keys");
    assert_eq!(stem("..\\..\\-rf \u{1b}x.tar.exe"), "rf-x-tar");
    assert_eq!(stem("x://.."), "content");
    let types = ["image/PNG; x=1", "application/pdf", "application/x-msdownload", "text/javascript", "image/../x"];
    assert_eq!(types.map(extension), ["png", "pdf", "bin", "txt", "bin"]);
}
