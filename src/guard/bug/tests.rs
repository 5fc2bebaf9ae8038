use proptest::prelude::*;

use super::fix::Omission;
use super::*;
use crate::lesson::BugHunk;
use crate::syntax::{Dialect, TokenStream};

fn hunk(path: &str, was: &str, now: &str) -> BugHunk {
    BugHunk { path: path.into(), was: was.into(), now: now.into() }
}

fn found(hunk: &BugHunk, code: &str) -> Vec<Recurrence> {
    BugSignature::new(hunk)
        .unwrap()
        .find(&TokenStream::new(Dialect::of(&hunk.path), code.as_bytes()))
        .collect()
}

#[track_caller]
fn tells(hunk: &BugHunk, bad: &[&str], good: &[&str]) {
    for code in bad.iter().chain([&hunk.was.as_str()]) {
        assert_eq!(found(hunk, code).len(), 1, "{hunk:?} in {code}");
    }
    for code in good.iter().chain([&hunk.now.as_str()]) {
        assert_eq!(found(hunk, code).len(), 0, "{hunk:?} in {code}");
    }
}

fn fix(files: &[(&str, &str, &str)]) -> FixHunks {
    let versions = |(path, before, after): &(&str, &str, &str)| FileVersions {
        path: (*path).into(),
        before: (*before).into(),
        after: (*after).into(),
    };
    hunks_of_files(&files.iter().map(versions).collect::<Vec<_>>()).unwrap()
}

/// The one hunk of a fix that puts `new` for `old` in `before`.
#[track_caller]
fn only_hunk(path: &str, before: &str, old: &str, new: &str) -> BugHunk {
    let after = before.replacen(old, new, 1);
    let mut hunks = fix(&[(path, before, &after)]);
    assert_eq!(hunks.kept.len(), 1, "{hunks:?}");
    tells(&hunks.kept[0], &[before], &[&after]);
    hunks.kept.remove(0)
}

fn omissions(hunks: &FixHunks) -> Vec<Omission> {
    hunks.left_out.iter().map(|left| left.why).collect()
}

#[test]
fn a_bug_is_known_whatever_its_layout_comments_and_variables() {
    tells(
        &hunk(
            "a.py",
            "order = session.get(Order, order_id)\n",
            "order = owned_by(user).get(order_id)\n",
        ),
        &[
            "bill = db.get(Order, key)",
            "\u{feff}x = session.get(  # why\r\n    Order,\r\n    pk,\r\n)\r\n",
            "return session.get(Order, order_id).total",
        ],
        &[
            "order = session.get(Product, order_id)",
            "order = session.get(Order, order_id, user)",
            "order = db.get(Order, db)",
            "# order = session.get(Order, order_id)",
            "def f():\n    \"\"\"Never\n    session.get(Order, order_id)\n    \"\"\"\n",
        ],
    );
}

#[test]
fn the_fix_is_shown_with_the_names_that_the_new_code_has() {
    let hunk = hunk(
        "a.py",
        "order = session.get(Order, order_id)",
        "order = owned_by(user).get(order_id)",
    );
    let code = "def f(key):\n    bill = db.get(Order, key)\n";
    let recurrence = &found(&hunk, code)[0];
    assert_eq!(&code[recurrence.place.clone()], "db.get(Order, key)");
    assert_eq!(recurrence.replacement, "bill = owned_by(user).get(key)");
    let returned = &found(&hunk, "    return db.get(Order, key)\n")[0];
    assert_eq!(returned.replacement, "return owned_by(user).get(key)");
}

#[test]
fn a_module_is_not_taken_for_a_variable() {
    let load = hunk("a.py", "data = yaml.load(f)", "data = yaml.safe_load(f)");
    tells(&load, &["settings = yaml.load(stream)"], &["data = json.load(f)"]);
    let split =
        hunk("a.go", "parts := strings.Split(s, Sep)", "parts := strings.SplitN(s, Sep, 2)");
    tells(&split, &["p := strings.Split(x, Sep)"], &["import \"bytes\"\np := bytes.Split(x, Sep)"]);
}

#[test]
fn quotes_and_semicolons_do_not_count_but_the_inside_of_a_string_does() {
    tells(
        &hunk(
            "a.js",
            "res.set('Link', `<${url}>; rel=next`);",
            "res.set('Link', `<${url}>; rel=\"next\"`);",
        ),
        &["reply.set(\"Link\", `<${href}>; rel=next`)"],
        &["res.set('Link', `<${url}>;  rel=next`);", "res.set('link', `<${url}>; rel=next`);"],
    );
    tells(&hunk("a.py", "run(sql, (key))", "run(sql, (key,))"), &["run(query, (pk))"], &[]);
    tells(&hunk("a.sh", "rm -rf $dir/build", "rm -rf \"$dir\"/build"), &[], &["rm -rf $tmp/build"]);
}

#[test]
fn a_fix_that_adds_to_one_end_is_not_its_own_bug() {
    tells(
        &hunk("a.js", "store.save(order)", "await store.save(order)"),
        &["if (ok) { store.save(cart); }"],
        &["await store.save(cart)", "return store.save(cart)", "store.save(cart).then(done)"],
    );
    tells(
        &hunk(
            "a.go",
            "rows := db.Query(ctx, Sql)",
            "rows := db.Query(ctx, Sql)\ndefer rows.Close()",
        ),
        &["r := pool.Query(c, Sql)\nuse(r)"],
        &["r := pool.Query(c, Sql)\ndefer r.Close()"],
    );
}

#[test]
fn a_hunk_that_cannot_tell_its_sides_apart_is_refused() {
    for (was, now) in
        [("f(a,b)", "f(\n  a, b,  # both\n)"), ("# nothing", "f()"), ("f('a')", "f(\"a\")")]
    {
        assert!(BugSignature::new(&hunk("a.py", was, now)).is_err(), "{was}");
    }
}

const WITHDRAW: &str = "\
import logging

def withdraw(account, amount):
    ledger = account.open_ledger()
    ledger.append(Entry(-amount))
    account.balance -= amount
    return account.balance
";

#[test]
fn a_fix_that_only_adds_is_known_by_what_stood_on_both_sides() {
    let check = "    if amount > ledger.limit:\n        raise Refused()\n    ledger.append";
    let hunk = only_hunk("a.py", WITHDRAW, "    ledger.append", check);
    let pasted =
        WITHDRAW.replace("amount", "n").replace("account", "wallet").replace("withdraw", "pay");
    let other_check = WITHDRAW.replace("    ledger.append", "    check(amount)\n    ledger.append");
    tells(&hunk, &[&pasted], &[&other_check]);
    assert!(found(&hunk, &pasted)[0].replacement.contains("if n > ledger.limit:"));
}

#[test]
fn a_fix_that_only_removes_or_moves_a_line_is_known() {
    let line = "    ledger.append(Entry(-amount))\n";
    only_hunk("a.py", WITHDRAW, line, "");
    let next = "    account.balance -= amount\n";
    let (before, after) =
        (WITHDRAW, WITHDRAW.replace(&format!("{line}{next}"), &format!("{next}{line}")));
    let hunks = fix(&[("a.py", before, &after)]);
    assert!(!hunks.kept.is_empty());
    hunks.kept.iter().for_each(|hunk| tells(hunk, &[before], &[&after]));
}

#[test]
fn a_swapped_variable_is_known_by_where_it_comes_from() {
    let before = "fn area(shape: &Shape) -> u32 {\n    let width = shape.width();\n    \
        let height = shape.height();\n    scale(width * width)\n}\n";
    let hunk = only_hunk("a.rs", before, "* width", "* height");
    tells(&hunk, &[&before.replace("let width", "let w").replace("width * width", "w * w")], &[]);
    let before =
        "def send(source, target):\n    log.info('copying')\n    shutil.copy(target, source)\n";
    let hunk = only_hunk("a.py", before, "copy(target, source)", "copy(source, target)");
    tells(&hunk, &[&before.replace("source", "a").replace("target", "b")], &[]);
}

#[test]
fn a_change_of_indentation_is_a_fix_where_indentation_counts() {
    let before = "def total(cart):\n    for item in cart.items:\n        cart.add(item.price)\n        return cart.total\n";
    let hunk = only_hunk("a.py", before, "        return", "    return");
    tells(&hunk, &[&before.replace("    ", "\t")], &[]);
}

#[test]
fn a_change_inside_a_long_string_is_known() {
    let before = "SQL = \"\"\"\n    SELECT id, total\n    FROM orders\n    WHERE paid_at = NULL\n    ORDER BY id\n\"\"\"\n";
    assert_eq!(only_hunk("a.py", before, "= NULL", "IS NULL").was, "WHERE paid_at = NULL\n");
}

#[test]
fn a_language_that_is_not_known_is_matched_word_for_word() {
    let before = "def total(cart) do\n  Enum.sum(cart.prices) |> Float.round()\nend\n";
    let hunk = only_hunk("a.ex", before, "round()", "round(2)");
    tells(
        &hunk,
        &["Enum.sum( cart.prices )\n|> Float.round()"],
        &["Enum.sum(cart.taxes) |> Float.round()"],
    );
}

#[test]
fn imports_helpers_tests_and_docs_are_not_taken_for_the_fix() {
    let after = WITHDRAW
        .replace(
            "import logging\n",
            "import logging\nimport money\n\ndef cents(n):\n    return money.round(n)\n",
        )
        .replace("Entry(-amount)", "Entry(-cents(amount))");
    let hunks = fix(&[
        ("README.md", "Use `Entry(amount)` here.\n", "Use `Entry(cents)` here.\n"),
        ("a.py", WITHDRAW, &after),
        ("package-lock.json", "{\"version\": \"1.0.0\"}", "{\"version\": \"1.0.1\"}"),
        ("tests/test_a.py", "assert pay(Account(), 1) == 1\n", "assert pay(Account(), 1) == 2\n"),
    ]);
    assert_eq!(
        hunks.kept,
        [hunk("a.py", "ledger.append(Entry(-amount))\n", "ledger.append(Entry(-cents(amount)))\n")]
    );
    assert_eq!(omissions(&hunks), [Omission::Supporting]);
}

#[test]
fn renaming_formatting_and_moving_to_another_file_give_no_hunk() {
    for after in [
        WITHDRAW.replace("amount", "sum"),
        WITHDRAW.replace("    ", "  "),
        format!("# Money\n{WITHDRAW}"),
    ] {
        let hunks = fix(&[("a.py", WITHDRAW, &after)]);
        assert_eq!(hunks.kept, [], "{after}");
        assert!(omissions(&hunks).contains(&Omission::SameCode), "{hunks:?}");
    }
    assert_eq!(fix(&[("a.py", WITHDRAW, ""), ("b.py", "", WITHDRAW)]).kept, []);
}

#[test]
fn one_fix_made_twice_is_one_hunk() {
    let after = WITHDRAW.replace("Entry(-amount)", "Debit(amount)");
    assert_eq!(fix(&[("a.py", WITHDRAW, &after), ("b.py", WITHDRAW, &after)]).kept.len(), 1);
}

#[test]
fn no_hunk_has_a_secret_or_a_part_of_one() {
    let token =
        format!("client = Client(token=\"ghp_{}\")\n", "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA3");
    let body = "MIIEowIBAAKCAQEAx7Vq3n9Zk2Lw8RtYb5Hs1JdFp0GmCe4UaXiNo6TzKv+yQh/B\n";
    let key = format!(
        "KEY = \"\"\"-----BEGIN RSA {0}-----\n{1}-----END RSA {0}-----\"\"\"\n",
        "PRIVATE KEY",
        body.repeat(9)
    );
    let rotated = key.replacen("x7Vq", "y8Wr", 5).replacen("y8Wr", "x7Vq", 4);
    for (before, after) in [(&token, "client = Client(token=env.token)\n"), (&key, &rotated)] {
        let hunks = fix(&[("a.py", before, after)]);
        assert_eq!(hunks.kept, []);
        assert!(omissions(&hunks).contains(&Omission::Hazard), "{hunks:?}");
    }
}

const SOURCES: &[&str] = &[
    WITHDRAW,
    "const r = /[\"']\\/\\//g; /* a\n b */ f(`${a.b} é`, {x, y: 'it\\'s'},\n);\n",
    "fn f<'a>(x: &'a str) -> char {\n    println!(\"{x:?} {}\", r#\"a\"#);\n    '\"'\n}\n",
    "def f(a):\n    '''doc\n    '''\n    return f\"{a!r} {b['c']}\" \\\n        + '''x\n'''\n",
];

proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn every_hunk_of_a_mangled_fix_proves_itself(
        path in prop::sample::select(&["a.py", "a.js", "a.rs", "a.yml", "a"][..]),
        (before, after) in (crate::fuzz::mutated(SOURCES), crate::fuzz::mutated(SOURCES)),
    ) {
        for hunk in fix(&[(path, &before, &after)]).kept {
            prop_assert!(!found(&hunk, &hunk.was).is_empty(), "{hunk:?}");
            prop_assert!(found(&hunk, &hunk.now).is_empty(), "{hunk:?}");
            prop_assert!(found(&hunk, &before).len() > found(&hunk, &after).len(), "{hunk:?}");
        }
    }
}
