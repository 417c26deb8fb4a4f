//! Finding editors' files.

use crate::{loader, process, sample, write};
use mcp_client::config::Editor;
use serde_json::json;

#[test]
fn the_files_that_exist_are_found_and_read() {
    let (home, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let loader = loader().home(home.path()).working_folder(project.path());
    assert!(loader.discover().is_empty());
    let place = |editor| loader.editor_path(editor).unwrap().to_str().unwrap().to_owned();
    write(home.path(), &place(Editor::ClaudeDesktop), sample("claude_desktop_config.json"));
    write(home.path(), &place(Editor::Zed), r#"{"theme": "dark"}"#);
    write(home.path(), ".codex/config.toml", "broken");
    write(project.path(), ".vscode/mcp.json", sample("vscode-mcp.json"));
    let found = loader.discover().into_iter();
    let found: Vec<_> = found
        .map(|file| (file.editor.name(), file.in_project, file.config.ok().map(|config| config.servers.len())))
        .collect();
    assert_eq!(
        found,
        [
            ("claude-desktop", false, Some(1)),
            ("vscode", true, Some(2)),
            ("codex", false, None),
            ("zed", false, Some(0))
        ]
    );
}

#[test]
fn claude_codes_part_about_this_project_applies() {
    let folder = tempfile::tempdir().unwrap();
    let here = json!({"mcpServers": {"a": {"command": "local"}}, "disabledMcpServers": ["b"]});
    let projects =
        json!({folder.path().to_str().unwrap(): here, "/elsewhere": {"mcpServers": {"c": {"command": "c"}}}});
    let file = json!({"mcpServers": {"a": {"command": "user"}, "b": {"command": "b"}}, "projects": projects});
    let config =
        loader().working_folder(folder.path()).load(write(folder.path(), ".claude.json", file.to_string())).unwrap();
    let servers: Vec<_> =
        config.servers.iter().map(|(_, server)| (process(server).command.as_str(), server.enabled)).collect();
    assert_eq!(servers, [("local", true), ("b", false)]);
}

#[test]
fn the_users_own_config_may_be_in_any_format() {
    let home = tempfile::tempdir().unwrap();
    let loader = loader().home(home.path());
    let json = loader.user_config_path().unwrap();
    assert!(json.starts_with(home.path()) && json.ends_with("weft/config.json"));
    let toml = write(json.parent().unwrap(), "config.toml", "");
    assert_eq!(loader.user_config_path(), Some(toml));
}

#[test]
fn an_editor_parses_from_its_name() {
    assert_eq!(Editor::ALL.map(|editor| editor.to_string().parse::<Editor>().unwrap()), Editor::ALL);
    assert_eq!("VS Code".parse::<Editor>().unwrap().root_key(), "servers");
    assert!("emacs".parse::<Editor>().is_err());
}
