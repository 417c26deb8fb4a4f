//! The skills extension.

use super::Client;
use crate::link::Outbound;
use crate::{Error, ErrorKind, Listing, Operation, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use mcp_protocol::model::{GetSkillResult, ReadResourceResult, Skill, SkillFile};
use mcp_protocol::{Json, Object, meta, method};
use serde_json::Value;
use sha2::{Digest, Sha256};

impl Client {
    /// The skills that the server lists, which need not be all that it serves.
    pub fn list_skills(&self) -> Operation<Listing<Skill>> {
        self.list("listing skills", |offers| offers.has_extension(meta::SKILLS_EXTENSION))
    }

    /// The current entry of the skill whose `SKILL.md` is at `uri`.
    pub fn get_skill(&self, uri: &str) -> Operation<Skill> {
        let uri = uri.to_owned();
        self.operation(format!("getting the skill {uri}"), |flight| {
            Box::pin(async move {
                if !flight.link.session().await?.offers(|offers| offers.has_extension(meta::SKILLS_EXTENSION)) {
                    return Err(Error::new(ErrorKind::Unsupported, "the server offers no skills"));
                }
                let outbound = Outbound::read(method::GET_SKILL, Object::new().with("uri", &uri));
                Ok(flight.fetch::<GetSkillResult>(outbound).await?.skill)
            })
        })
    }

    /// Reads one file of `skill`, by its URI or its path within the skill, and gives it only if it is what the entry
    /// describes: its size, its digest and, for `SKILL.md`, its frontmatter. A [dynamic](Skill::is_dynamic) skill has
    /// only frontmatter to check.
    pub fn read_skill_file(&self, skill: &Skill, file: &str) -> Operation<Vec<u8>> {
        let root = skill.uri.strip_suffix("SKILL.md").unwrap_or(&skill.uri);
        let uri =
            if file.contains("://") { file.to_owned() } else { format!("{root}{}", file.trim_start_matches("./")) };
        let is_inside = uri.strip_prefix(root).is_some_and(|path| !path.split('/').any(|step| step == ".."));
        let (client, skill) = (self.clone(), skill.clone());
        Operation::new(async move |options| {
            let listed = skill.files().into_iter().flatten().find(|file| file.uri == uri);
            let verified = match is_inside && (listed.is_some() || skill.is_dynamic()) {
                true => verify(&skill, &uri, listed, client.read_resource(&uri).run(options).await?),
                false => Err("the skill's entry does not list it"),
            };
            verified.map_err(|why| {
                let error =
                    Error::new(ErrorKind::Protocol, why).with_hint("if the skill has changed, get its entry again");
                client.link.context.explain(error, format_args!("verifying {uri}"))
            })
        })
    }
}

fn verify(
    skill: &Skill,
    uri: &str,
    listed: Option<SkillFile>,
    read: ReadResourceResult,
) -> Result<Vec<u8>, &'static str> {
    let contents =
        read.contents.into_iter().find(|contents| contents.uri == uri).ok_or("the server sent another resource")?;
    let bytes = match (contents.text, contents.blob) {
        (Some(text), _) => text.into_bytes(),
        (None, blob) => BASE64_STANDARD.decode(blob.unwrap_or_default()).map_err(|_| "its blob is not Base64")?,
    };
    if let Some(listed) = listed {
        let digest: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        if listed.size != bytes.len() as u64 || listed.digest.strip_prefix("sha256:") != Some(&digest) {
            return Err("its size or digest is not what the skill's entry says");
        }
    }
    if uri == skill.uri && frontmatter(&bytes).is_none_or(|found| Json::of(&skill.frontmatter).to().ok() != Some(found))
    {
        return Err("its frontmatter is not what the skill's entry says");
    }
    Ok(bytes)
}

fn frontmatter(file: &[u8]) -> Option<Value> {
    let mut lines = str::from_utf8(file).ok()?.trim_start_matches('\u{feff}').lines();
    let is_fence = |line: &str| line.trim_end() == "---";
    lines.next().filter(|line| is_fence(line))?;
    yaml_serde::from_str(&lines.take_while(|line| !is_fence(line)).map(|line| format!("{line}\n")).collect::<String>())
        .ok()
}
