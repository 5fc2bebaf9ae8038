//! Briefings for the lines that an agent reads or changes.

use serde_json::json;

use super::{Session, context};
use crate::brief::add;
use crate::brief_lines::cart;

#[test]
fn an_edit_is_briefed_with_the_fix_that_wrote_its_line() {
    // The second leaves no text to find the edit by.
    for new in ["    return amount\n", ""] {
        let old = "    return decimal.Decimal(amount).quantize(CENT)\n";
        let reply = Session::claude(&cart()).edit("shop/cart.py", old, new);
        assert_eq!(reply["systemMessage"], "git-lessons: briefed rounding, discount, folder");
    }
}

#[test]
fn a_read_of_some_lines_is_briefed_for_those_in_each_agents_terms() {
    let repo = cart();
    for (tool, mut input) in [
        ("Read", json!({"offset": 11, "limit": 1})),
        ("read_file", json!({"start_line": 11, "end_line": 11})),
        ("view", json!({"view_range": [11, -1]})),
    ] {
        input["file_path"] = "shop/cart.py".into();
        let reply = Session::of(&repo, json!({"session_id": tool})).tool(tool, input);
        assert!(context(&reply).contains("[owner]"), "{tool}");
        assert!(!context(&reply).contains("[discount]"), "{tool}");
    }
}

#[test]
fn a_lesson_that_got_only_a_line_comes_in_full_once_its_code_is_changed() {
    let repo = cart();
    add(&repo, &["a", "b", "c", "d"].map(|id| (id, "title: A\npaths: [shop/cart.py]")));
    let session = Session::claude(&repo);
    let read = |id: &str| {
        let input = json!({"file_path": "shop/cart.py"});
        session
            .send("post-tool", json!({"tool_name": "Read", "tool_use_id": id, "tool_input": input}))
    };
    assert!(context(&read("1")).contains("| - rule [rounding]"));
    assert!(read("2").is_null());

    let edited = session.edit("shop/cart.py", "CENT", "UNIT");
    assert_eq!(edited["systemMessage"], "git-lessons: briefed rounding");
    assert!(context(&edited).contains("| rule [rounding]"));
    assert!(session.edit("shop/cart.py", "UNIT", "DIME").is_null());
}

#[test]
fn a_short_prompt_is_read_with_the_files_that_were_just_touched() {
    let repo = cart();
    add(&repo, &[("raw-body", "title: Webhooks arrive twice\nfix: a refund is issued once")]);
    let session = Session::claude(&repo);
    assert!(session.prompt("add refunds").is_null());
    assert!(session.tool("Read", json!({"file_path": "app/webhooks.py"})).is_null());
    assert!(session.prompt("splendid, carry on").is_null());
    assert!(context(&session.prompt("now add refunds")).contains("[raw-body]"));
}
