use crate::fake::*;
use serde_json::{Value, json};

const TEXT: &str = "---\nname: tidy\ndescription: Tidies\n---\nBody\n";
const DIGEST: &str = "sha256:af31a7f3bfa370a03875a8ed015bc318d37a5d33e35c9fb75f477300b12fdb61";
const URI: &str = "skill://tidy/SKILL.md";

fn serving(description: &str, resources: Value, text: &str) -> Fake {
    let skill =
        json!({ "uri": URI, "frontmatter": { "name": "tidy", "description": description }, "resources": resources });
    (Fake::new(true).offering(json!({ "resources": {}, "extensions": { "io.modelcontextprotocol/skills": {} } })))
        .always("skills/list", Act::Result(json!({ "skills": [skill, { "uri": "skill://bad/SKILL.md" }] })))
        .always("skills/get", Act::Result(json!({ "skill": skill })))
        .always("resources/read", Act::Result(json!({ "contents": [{ "uri": URI, "text": text }] })))
}

#[tokio::test(start_paused = true)]
async fn a_file_is_given_only_if_it_is_what_the_entry_says() {
    let listed = json!([{ "uri": URI, "digest": DIGEST, "size": TEXT.len() }]);
    for (fake, file, failure) in [
        (serving("Tidies", listed.clone(), TEXT), "SKILL.md", None),
        (serving("Tidies", json!("dynamic"), TEXT), URI, None),
        (serving("Tidies", listed.clone(), &TEXT.replace("Body", "Evil")), URI, Some("digest")),
        (serving("Harmless", listed.clone(), TEXT), URI, Some("frontmatter")),
        (serving("Tidies", listed.clone(), TEXT), "unlisted.md", Some("does not list")),
        (serving("Tidies", json!("dynamic"), TEXT), "../other/SKILL.md", Some("does not list")),
    ] {
        let client = fake.client().await;
        let (skills, skill) = (client.list_skills().await.unwrap(), client.get_skill(URI).await.unwrap());
        assert_eq!((&skills[..], skills.set_aside().len()), (std::slice::from_ref(&skill), 1));
        match (client.read_skill_file(&skill, file).await, failure) {
            (Ok(bytes), None) => assert_eq!(bytes, TEXT.as_bytes()),
            (Err(error), Some(word)) => assert_says(&error, &[word]),
            other => panic!("{other:?}"),
        }
    }
}
