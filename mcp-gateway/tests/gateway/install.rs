//! Editing an editor's config.

use mcp_client::config::Editor;
use mcp_gateway::install::{EDITORS, Edit};
use serde_json::{Value, json};
use std::{fs, path::Path};

fn install(editor: Editor, path: &Path, config: &str) -> mcp_client::Result<Edit> {
    Edit::install(editor, path, "weft", "/opt/my \"tools\"/weft", &["serve", "--config", config].map(String::from))
}

#[test]
fn each_editor_gets_a_new_file_in_its_own_shape() {
    let folder = tempfile::tempdir().unwrap();
    for &editor in EDITORS {
        let path = folder.path().join(editor.name()).join("mcp.json");
        assert!(!Edit::uninstall(editor, &path, "weft").unwrap().changes_file());
        assert_eq!(install(editor, &path, r"C:\new\weft.json").unwrap().write().unwrap(), None);
        let written: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let entry = &written[if editor == Editor::VsCode { "servers" } else { "mcpServers" }]["weft"];
        assert_eq!(entry["command"], "/opt/my \"tools\"/weft");
        assert_eq!(entry["args"], json!(["serve", "--config", r"C:\new\weft.json"]));
    }
}

#[test]
fn everything_else_in_the_file_stays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mcp.json");
    let original = "\u{feff}{\r\n\t// Mine\r\n\t\"mcpServers\": {\r\n\t\t\"git\": { \"command\": \"git\" }, // here\r\n\t},\r\n\t\"n\": 1.50\r\n}\r\n";
    fs::write(&path, original).unwrap();
    let backup = install(Editor::Cursor, &path, "a.json").unwrap().write().unwrap().unwrap();
    let installed = fs::read_to_string(&path).unwrap();
    assert!(original.lines().all(|line| installed.lines().any(|kept| kept == line)), "{installed}");
    assert!(!install(Editor::Cursor, &path, "a.json").unwrap().changes_file());

    fs::write(&path, installed.replace("\"args\"", "\"env\": {\"KEY\": \"v\"}, \"args\"")).unwrap();
    install(Editor::Cursor, &path, "b.json").unwrap().write().unwrap();
    let updated = fs::read_to_string(&path).unwrap();
    assert!(updated.contains("KEY") && updated.contains("b.json") && updated.matches("serve\"").count() == 1);

    Edit::uninstall(Editor::Cursor, &path, "weft").unwrap().write().unwrap();
    assert_eq!([fs::read_to_string(&path).unwrap(), fs::read_to_string(backup).unwrap()], [original; 2]);
}

#[test]
fn a_file_that_is_not_understood_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mcp.json");
    for (text, cause) in [
        (&b"{\"mcpServers\": {"[..], "line 1"),
        (b"{\"a\": 1 \"b\": 2}", "line 1"),
        (b"[]", "JSON object"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
        (b"{\"mcpServers\": []}", "not an object"),
        (b"{\"mcpServers\": {}, \"mcpServers\": {}}", "twice"),
        (b"{\"mcpServers\": {\"weft\": {\"command\": \"loom\"}}}", "not a Weft gateway"),
    ] {
        fs::write(&path, text).unwrap();
        let error = install(Editor::Cursor, &path, "a.json").unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    fs::write(&path, "{}").unwrap();
    let edit = install(Editor::Cursor, &path, "a.json").unwrap();
    fs::write(&path, "{\"saved\": \"meanwhile\"}").unwrap();
    assert!(edit.write().unwrap_err().to_string().contains("just changed"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (link, real) = (folder.path().join("mcp.json"), folder.path().join("dotfile.json"));
    fs::write(&real, "").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    install(Editor::Cursor, &link, "a.json").unwrap().write().unwrap();
    assert!(link.is_symlink() && fs::read_to_string(&real).unwrap().contains("a.json"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
