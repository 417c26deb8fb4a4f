//! The skills extension.

use super::{Listed, ResultType, result::outcome};
use crate::{Json, Object, method};

open_struct! {
    /// A folder of instructions that a server offers to the model.
    Skill {
        /// The URI of its `SKILL.md`.
        uri: String = "uri",
        /// That file's YAML frontmatter, with at least `name` and `description`.
        frontmatter: Object = "frontmatter",
        /// Every [`SkillFile`], or the string `"dynamic"`.
        resources: Json = "resources",
    }
}

impl Skill {
    /// Its files, or `None` if they are generated and so have no digests.
    pub fn files(&self) -> Option<Vec<SkillFile>> {
        self.resources.to().ok()
    }

    /// Whether its files are generated, and so cannot be verified.
    pub fn is_dynamic(&self) -> bool {
        self.resources.as_str() == r#""dynamic""#
    }
}

impl Listed for Skill {
    const METHOD: &'static str = method::LIST_SKILLS;
    const MEMBER: &'static str = "skills";

    fn key(&self) -> &str {
        &self.uri
    }

    fn defect(&self) -> Option<&'static str> {
        (!self.is_dynamic() && self.files().is_none()).then_some("its resources are neither a list nor \"dynamic\"")
    }
}

open_struct! {
    /// One file of a [`Skill`].
    SkillFile {
        /// What to read it by.
        uri: String = "uri",
        /// `sha256:` and the hexadecimal digest of its bytes.
        digest: String = "digest",
        /// Its size in bytes.
        size: u64 = "size",
    }
}

open_struct! {
    /// The result of `skills/get`.
    GetSkillResult {
        /// The skill's entry.
        skill: Skill = "skill",
    } optional {
        /// Whether the result is final.
        result_type: ResultType = "resultType",
    }
}

outcome!(GetSkillResult);
