//! Binary content, written to new files.

use crate::exit::{Exit, Failure, Result};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) struct Folder<'a> {
    path: &'a Path,
    last_number: u64,
}

impl<'a> Folder<'a> {
    pub(super) fn new(path: &'a Path) -> Self {
        Self { path, last_number: 0 }
    }

    /// Makes the folder, and fails if it takes no files.
    pub(super) fn prepare(self) -> Result<()> {
        let probe = fs::create_dir_all(self.path).and_then(|()| tempfile::tempfile_in(self.path));
        probe.map(drop).map_err(|why| cannot_save(self.path, why))
    }

    /// Writes a new file such as `logo-1.png`. The number also keeps clear of names such as `NUL` on Windows.
    pub(super) fn save(&mut self, name: &str, media_type: &str, base64: &str) -> Result<PathBuf> {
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

pub(super) fn decode(base64: &str) -> Result<Vec<u8>> {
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
