//! Episodes of other tools than the shell.

use serde_json::json;

use super::*;
use crate::journal::Claude;

const QUERY: &str = "mcp__db__query";
const NO_TABLE: &str = "error: no such table: order";

/// Imports the session as it stands, as a hook would.
fn imported(repo: &Sandbox, session: Claude) -> Claude {
    session.save(repo);
    repo.lessons(["sessions", "import"]).succeeds();
    session
}

#[test]
fn an_mcp_tool_that_works_with_other_arguments_is_an_episode_across_imports() {
    let repo = shop();
    let session = Claude::new("s", repo.path()).tool(QUERY, json!({"from": "earlier"}), false, "");
    let session = imported(&repo, session.tool(QUERY, json!({"from": "order"}), true, NO_TABLE));
    let session = imported(&repo, session.tool(QUERY, json!({"from": "orders"}), false, "rows"));
    imported(&repo, session.tool(QUERY, json!({"from": "later"}), false, ""));

    let [only] = &candidates(&repo)[..] else { panic!() };
    assert_eq!(only["symptom"], format!("`{QUERY}` fails with: {NO_TABLE}"));
    let fix = r#"it worked with other arguments: `"from": "order"` became `"from": "orders"`"#;
    assert_eq!((&only["fix"], &only["check"]), (&json!(fix), &Value::Null));
    repo.lessons(["sessions", "show", "s"]).omits("earlier").omits("later");
    assert_eq!(repo.json(["sessions", "list"])["sessions"][0]["failed_commands"], 0);
}

#[test]
fn an_edit_that_fails_and_then_works_is_an_episode_that_quotes_no_code() {
    let repo = shop();
    let file = json!({"file_path": format!("{}/app/cart.ts", repo.path())});
    let error =
        "<tool_use_error>String to replace not found in file.\nString: total()</tool_use_error>";
    let session = Claude::new("s", repo.path()).tool("Edit", file, true, error);
    let session = imported(&repo, session.edit("app/other.ts"));
    assert!(candidates(&repo).is_empty());

    imported(&repo, session.edit("app/cart.ts"));

    let [only] = &candidates(&repo)[..] else { panic!() };
    let symptom = "`edit app/cart.ts` fails with: String to replace not found in file.";
    assert_eq!((&only["symptom"], &only["paths"]), (&json!(symptom), &json!(["app/cart.ts"])));
    repo.lessons(["sessions", "show", "s", "--full"]).omits("total()");
}

#[test]
fn a_refusal_or_a_plain_retry_is_no_episode() {
    let repo = shop();
    let refused = "The user doesn't want to proceed with this tool use.";
    let session = Claude::new("s", repo.path())
        .tool(QUERY, json!({"from": "a"}), true, refused)
        .tool(QUERY, json!({"from": "b"}), false, "")
        .tool(QUERY, json!({"from": "c"}), true, "error: timed out")
        .tool(QUERY, json!({"from": "c"}), false, "");

    imported(&repo, session);

    assert!(candidates(&repo).is_empty());
}
