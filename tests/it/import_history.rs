//! `import --from-history`.

use std::cell::Cell;
use std::ops::Deref;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const CART: &str = "\
def total(cart):
    amount = sum(item.price for item in cart.items)
    return round(amount * cart.tax_rate)


def shipping(cart):
    zone = lookup_zone(cart.address.postcode)
    return zone.flat_rate + cart.weight * zone.per_kilo
";
const ROUNDING: [&str; 2] = ["round(amount * cart.tax_rate)", "round_half_even(amount, cart.tax)"];
const ZONE: [&str; 2] = ["lookup_zone(cart.address.postcode)", "zone_or_default(cart.address)"];
const TEST: &str = "def test_total_rounds_half_even():\n    assert total(CART) == 2\n";

/// A project with `app/cart.py`, whose commits are a day apart.
struct Shop {
    repo: Sandbox,
    day: Cell<u32>,
}

impl Shop {
    fn new() -> Self {
        let shop = Self { repo: Sandbox::with_ledger(), day: Cell::new(0) };
        shop.write("app/cart.py", CART).write("CHANGES.rst", "Changes\n");
        shop.save("Add the cart");
        shop
    }

    fn next_day(&self) -> Sandbox {
        self.day.set(self.day.get() + 1);
        let date = format!("2040-01-{:02}T12:00:00Z", self.day.get());
        self.with_env("GIT_AUTHOR_DATE", &date).with_env("GIT_COMMITTER_DATE", &date)
    }

    fn save(&self, message: &str) -> &Self {
        self.next_day().commit_all(message);
        self
    }

    fn edit(&self, [old, new]: [&str; 2]) -> &Self {
        let code = self.read("app/cart.py");
        assert!(code.contains(old), "{old}");
        self.write("app/cart.py", code.replace(old, new));
        self
    }

    fn proposals(&self) -> Vec<Value> {
        let found = self.lessons(["import", "--from-history", "--dry-run", "--json"]);
        found.succeeds().json()["lessons"].as_array().unwrap().clone()
    }

    fn titles(&self) -> Vec<Value> {
        self.proposals().iter().map(|lesson| lesson["title"].clone()).collect()
    }
}

impl Deref for Shop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.repo
    }
}

#[test]
fn a_fix_becomes_a_lesson_that_briefs_and_warns_until_it_is_promoted() {
    let shop = Shop::new();
    shop.write("tests/test_cart.py", TEST).write("CHANGES.rst", "Changes\n- Fix rounding.\n");
    shop.edit(ROUNDING).save(
        "fix(cart): fix a bug where totals are a cent too high (#12)\n\n\
         Half cents were rounded up incorrectly on each invoice. Nobody noticed.\n\n\
         Signed-off-by: Dev <dev@example.com>",
    );
    let (id, fix) = ("totals-are-a-cent-too-high", shop.git(["rev-parse", "HEAD"]));

    shop.lessons(["import", "--from-history"]).succeeds();

    let file = shop.git(["show", &format!("lessons:lessons/imported/{id}.md")]);
    insta::assert_snapshot!(file.replace(&fix, "COMMIT").replace(&fix[..12], "COMMIT"));
    shop.lessons(["brief", "--path", "app/cart.py"]).says(id);
    shop.lessons(["brief", "--path", "CHANGES.rst"]).omits(id);
    shop.switch("work").commit("app/quote.py", CART);
    shop.lessons(["gate", "--base", "main"]).succeeds().says("app/quote.py:3");

    shop.lessons(["update", id, "--promote"]).succeeds();
    shop.lessons(["gate", "--base", "main"]).exits(1).says("app/quote.py:3");
    let again = shop.lessons(["import", "--from-history"]);
    again.succeeds().says("1 commit already in the ledger").says("Added 0 lessons.");
}

#[test]
fn a_commit_that_only_calls_itself_a_fix_is_left_out() {
    let shop = Shop::new();
    shop.edit(["def total", "# In cents.\ndef total"]).save("Fix wrong total");
    shop.edit(["total(cart):", "total(cart: Cart) -> int:"]).save("Fix total's result");
    shop.edit(["def shipping(cart):", "def shipping(\n    cart\n):"]).save("Fix long line");
    for path in ["tests/test_cart.py", "docs/conf.py", "examples/shop.py", "CHANGES.rst"] {
        shop.write(path, "size = 1\n");
        shop.save("Add a file").write(path, "size = 2\n");
        shop.save("Fix wrong size");
    }
    shop.edit(ROUNDING).save("Fix typo");
    assert_eq!(shop.titles(), [""; 0]);
}

#[test]
fn a_commit_that_acts_like_a_fix_is_taken_whatever_it_calls_itself() {
    let shop = Shop::new();
    shop.edit(ZONE).save("Handle addresses abroad");
    assert_eq!(shop.titles(), [""; 0]);

    shop.write("tests/test_cart.py", TEST);
    shop.edit(ROUNDING).save("Don't round half cents up on invoices\n\nCloses #7");
    assert_eq!(shop.titles(), ["Don't round half cents up on invoices"]);
}

#[test]
fn a_fix_that_is_gone_is_left_out_and_one_that_moved_is_followed() {
    let shop = Shop::new();
    shop.edit(ROUNDING).save("Fix wrong totals on large invoices");
    shop.edit(ZONE).save("Fix crash when the address has no postcode");
    shop.edit([ROUNDING[1], "cart.money(amount)"]).save("Use the money type");
    shop.git(["mv", "app", "shop"]);
    shop.save("Move the package");

    let [lesson] = &shop.proposals()[..] else { panic!("{:?}", shop.titles()) };
    assert_eq!(lesson["proposed"], json!({"files": ["shop/cart.py#shipping"]}));
    assert_eq!(lesson["bug"][0]["path"], "shop/cart.py");
    shop.lessons(["import", "--from-history"]).says("1 commit whose fix was taken back");
}

#[test]
fn a_removal_is_not_followed_to_an_unrelated_file_of_the_same_name() {
    let shop = Shop::new();
    shop.edit([" + cart.weight * zone.per_kilo", "\n    charge_twice(cart)"]).save("Charge");
    shop.edit(["    charge_twice(cart)\n", ""]).save("Fix crash when a card is charged twice");
    assert_eq!(shop.titles().len(), 1);

    shop.git(["rm", "-q", "app/cart.py"]);
    shop.write("golf/cart.py", "def drive(hole):\n    return hole.distance\n");
    shop.save("Replace the shop");

    assert!(shop.titles().is_empty());
}

#[test]
fn a_secret_in_a_subject_stays_out_of_the_ledger() {
    let (shop, token) = (Shop::new(), ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat());
    shop.edit(ROUNDING).save(&format!("Fix wrong totals with {token}"));
    shop.lessons(["import", "--from-history"]).says("Added 1 lesson").omits("warning");
    assert!(!shop.exported().to_string().to_lowercase().contains(&token[4..].to_lowercase()));
}

#[test]
fn a_revert_is_a_lesson_and_the_fix_that_it_took_back_is_not() {
    let shop = Shop::new();
    shop.edit(ZONE).save("Fix slow shipping quotes by caching zones");
    shop.next_day().git(["revert", "--no-edit", "HEAD"]);
    assert_eq!(shop.titles(), ["Reverted: Fix slow shipping quotes by caching zones"]);

    shop.next_day().git(["revert", "--no-edit", "HEAD"]);
    assert!(!shop.titles().iter().any(|title| title.to_string().contains("Reverted")));
}

#[test]
fn a_merged_pull_request_is_one_lesson_in_its_own_words() {
    let title = "Fix wrong totals on large invoices";
    for message in [
        format!("Merge pull request #4 from ann/work\n\n{title}"),
        format!("Merge branch 'work' into 'main'\n\n{title}\n\nSee merge request shop/shop!4"),
        format!("Merged in work (pull request #4)\n\n{title}"),
        format!("Merged PR 4: {title}"),
        format!("Merge pull request '{title}' (#4) from work into main"),
        format!("{title} (#4)"),
    ] {
        let shop = Shop::new();
        shop.switch("work").write("tests/test_cart.py", TEST);
        shop.save("wip").edit(ROUNDING).save("fix it").switch("main");
        shop.next_day().git(["merge", "--no-ff", "work", "-m", &message]);

        let [lesson] = &shop.proposals()[..] else { panic!("{message}: {:?}", shop.titles()) };
        assert_eq!(lesson["title"], "Wrong totals on large invoices");
        assert_eq!(lesson["source"], format!("commit {}", shop.git(["rev-parse", "HEAD"])));
        assert!(lesson["proposed"]["check"]["run"].to_string().contains("rounds_half_even"));
    }
}

#[test]
fn a_title_says_what_goes_wrong_or_what_must_hold() {
    for (message, title) in [
        ("cart: fix deadlock when two tabs pay at once", "Deadlock when two tabs pay at once"),
        ("Fixed total when a coupon is used", "Total went wrong when a coupon is used"),
        ("Fix total() to use the bankers' rule", "total() must use the bankers' rule"),
        ("Fix #3 (#4)\n\n* wip\n\n* Never round half cents up", "Never round half cents up"),
        ("Fix negative total when a coupon is large", "Negative total when a coupon is large"),
        ("Fix overflow", "Overflow, in `total`"),
        ("Fix bug (#123)", "A bug in `total`"),
    ] {
        assert_eq!(Shop::new().edit(ROUNDING).save(message).titles(), [title]);
    }
    let shop = Shop::new();
    let entry = "- :func:`total` no longer fails on\n  empty carts. :issue:`3`\n";
    shop.write("CHANGES.rst", format!("Changes\n{entry}"));
    assert_eq!(
        shop.edit(ROUNDING).save("Fix #3").titles(),
        ["`total` no longer fails on empty carts"]
    );
}

#[test]
fn another_changes_entry_in_the_changelog_is_not_taken_for_the_title() {
    let shop = Shop::new();
    let entries = "- Don't crash when the printer has no paper.\n- Fix rounding.\n";
    shop.write("CHANGES.rst", format!("Changes\n{entries}"));
    assert_eq!(
        shop.edit(ROUNDING).save("Fix rounding").titles(),
        ["Rounding went wrong, in `total`"]
    );
}

#[test]
fn the_best_comes_first_and_the_limit_keeps_it() {
    let shop = Shop::new();
    shop.write("tests/test_cart.py", TEST);
    shop.edit(ROUNDING).save("Fix crash when the cart has no tax rate");
    shop.edit(ZONE).save("Fix shipping");
    assert_eq!(shop.titles(), ["Crash when the cart has no tax rate", "Shipping went wrong"]);

    let first = shop.lessons(["import", "--from-history", "--limit", "1"]);
    first.says("crash-when").omits("Shipping").says("1 commit of lower rank");
}

#[test]
fn a_guard_that_later_commits_keep_matching_is_dropped() {
    let shop = Shop::new();
    shop.edit(ROUNDING).save("Fix wrong totals on large invoices");
    shop.write("app/quote.py", CART);
    assert_eq!(shop.save("Add quotes").proposals()[0]["severity"], "warn");

    shop.write("app/refund.py", CART);
    assert_eq!(shop.save("Add refunds").proposals()[0]["bug"], Value::Null);
    shop.lessons(["import", "--from-history"]).says("left out 1 guard that later code matches");
}

#[test]
fn a_secret_in_a_message_stays_out_of_the_ledger() {
    let (shop, token) = (Shop::new(), ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat());
    shop.edit(ROUNDING).save(&format!("Fix wrong totals\n\nIt failed on every call with {token}"));
    shop.lessons(["import", "--from-history"]).says("Added 1 lesson").omits("warning");
    assert!(!shop.exported().to_string().contains(&token));
}

#[test]
fn a_shallow_or_partial_clone_is_told_what_brings_the_rest_and_fetches_nothing() {
    let shop = Shop::new();
    shop.edit(ROUNDING).save("Fix wrong totals on large invoices");
    shop.git(["config", "uploadpack.allowFilter", "true"]);
    let refetch = "fetch --refetch --no-filter origin";
    for (name, option, cure) in [
        ("shallow", "--depth=1", "fetch --unshallow"),
        ("blobless", "--filter=blob:none", refetch),
        ("treeless", "--filter=tree:0", refetch),
    ] {
        let clone = shop.clone_as(name, &[option, "--single-branch"]);
        let objects = clone.init().git(["count-objects", "-v"]);

        let lacking = clone.lessons(["import", "--from-history", "--dry-run"]);

        lacking.succeeds().says("Would add 0 lessons").says(&format!("`git {cure}`"));
        assert_eq!(clone.git(["count-objects", "-v"]), objects);
        clone.git(cure.split(' '));
        clone.lessons(["import", "--from-history"]).says("Added 1 lesson").omits("clone");
    }
}
