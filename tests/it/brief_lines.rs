//! `brief` for some lines of a file: `FILE:LINE`, `FILE#Symbol` and `--diff`.

use crate::brief::{add, briefed};
use crate::sandbox::Sandbox;

const CART: &str = "\
import decimal

def total(items):
    amount = sum(item.price for item in items)
    amount -= discount_for(items)
    amount += shipping_for(items)
    amount += tax_on(amount)
    return decimal.Decimal(amount).quantize(CENT)

def owner(cart):
    return cart.session.customer

def empty(cart):
    cart.items.clear()
";

/// Two fixes in one function, a lesson on another, and one on the folder.
pub fn cart() -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit("shop/cart.py", CART);
    let fixed = |was: &str, now: &str| {
        format!(
            "title: A\nfix: B\npaths: ['shop/cart.py#total']\n\
             bug: [{{path: shop/cart.py, was: '{was}', now: '{now}'}}]"
        )
    };
    let discount = fixed("amount += discount_for(items)", "amount -= discount_for(items)");
    let rounding =
        fixed("return round(amount, 2)", "return decimal.Decimal(amount).quantize(CENT)");
    add(
        &repo,
        &[
            ("discount", &discount),
            ("folder", "title: A\nfix: B\npaths: [shop]"),
            ("owner", "title: A\nfix: B\npaths: ['shop/cart.py#owner']"),
            ("rounding", &rounding),
        ],
    );
    repo
}

fn at(repo: &Sandbox, place: &str) -> Vec<String> {
    briefed(repo, &["--path", &format!("shop/cart.py{place}")])
}

fn replace(repo: &Sandbox, old: &str, new: &str) {
    repo.write("shop/cart.py", repo.read("shop/cart.py").replace(old, new));
}

#[test]
fn the_nearest_fix_comes_first_and_lessons_on_other_code_stay_out() {
    let repo = cart();
    for place in [":8", ":8:12", ":8:12:", ":7", ":7-9"] {
        assert_eq!(at(&repo, place), ["rounding", "discount", "-folder"], "{place}");
    }
    assert_eq!(at(&repo, ":5"), ["discount", "rounding", "-folder"]);
    assert_eq!(at(&repo, "#owner"), ["owner", "folder"]);
    assert_eq!(at(&repo, ":14"), ["folder"]);
}

#[test]
fn a_place_that_is_not_in_the_file_stands_for_all_of_it() {
    let repo = cart();
    for place in ["", ":99", ":0", ":9-2", ":1-14", "#gone"] {
        assert_eq!(at(&repo, place), ["discount", "owner", "rounding", "folder"], "{place}");
    }
    assert_eq!(briefed(&repo, &["--path", "shop/new.py:3"]), ["folder"]);
}

#[test]
fn a_fix_is_found_after_its_lines_have_moved_or_been_saved_another_way() {
    let repo = cart();
    repo.write(
        "shop/cart.py",
        format!("\u{feff}\n\n{CART}").replace('\n', "\r\n").replace("    ", "\t"),
    );
    assert_eq!(at(&repo, ":10"), ["rounding", "discount", "-folder"]);
}

#[test]
fn a_lesson_with_nothing_but_a_bug_is_briefed_at_its_fix() {
    let repo = cart();
    let bug = "bug: [{path: shop/cart.py, was: 'del cart.items', now: 'cart.items.clear()'}]";
    add(&repo, &[("shared-list", &format!("title: A\n{bug}"))]);
    assert_eq!(at(&repo, ":14"), ["shared-list", "folder"]);
    assert_eq!(at(&repo, ":1"), ["folder"]);
}

#[test]
fn an_imported_lesson_is_briefed_for_the_code_that_it_proposes_after_the_teams() {
    let repo = cart();
    add(&repo, &[("imported/a", "title: A\nproposed: {files: ['shop/cart.py#empty']}")]);
    assert_eq!(at(&repo, ":14"), ["folder", "a"]);
    assert_eq!(at(&repo, ":1"), ["folder"]);
}

#[test]
fn a_diff_is_briefed_hunk_by_hunk() {
    let repo = cart();
    assert_eq!(briefed(&repo, &["--diff"]), [""; 0]);
    repo.git(["switch", "--quiet", "--create", "work"]);
    replace(&repo, "def owner(cart):\n    return cart.session.customer\n\n", "");
    assert_eq!(briefed(&repo, &["--diff"])[0], "owner");

    repo.commit_all("Drop the owner");
    replace(&repo, "quantize(CENT)", "quantize(UNIT)");
    assert_eq!(briefed(&repo, &["--diff"]), ["rounding", "discount", "-folder"]);
    repo.lessons(["brief", "--diff", "main", "--explain"])
        .says("its fix at shop/cart.py:8")
        .says("the definition shop/cart.py#owner");
    repo.lessons(["brief", "--diff", "nowhere"]).exits(2).says("nowhere");
}

#[test]
fn a_file_that_is_new_or_deleted_is_briefed_as_a_whole() {
    let repo = cart();
    repo.write("shop/new.py", "x = 1\n");
    assert_eq!(briefed(&repo, &["--diff"]), ["folder"]);
    repo.git(["rm", "--quiet", "shop/cart.py"]);
    assert_eq!(briefed(&repo, &["--diff"]).len(), 4);
}
