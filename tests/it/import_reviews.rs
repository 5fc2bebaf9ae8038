//! `import --from-reviews`, against a GitHub on loopback.

use serde_json::{Value, json};

use crate::hub::{Hub, Mishap, READER};
use crate::import_advice::{HANGS, with_timeout};
use crate::sandbox::{Run, Sandbox};

const PRICES: &str = "app/prices.py";
const TIMEOUT: &str = "Pass a timeout here, otherwise a slow server hangs the worker.";
const TIMEOUT_ID: &str = "pass-a-timeout-here-otherwise-a-slow-server";
const STOCK: &str = "def stock(session, sku):\n    rows = session.post(STOCK_API, json=[sku])\n    return rows.json()\n";
const LEAKS: &str =
    "def load(name):\n    text = open(name).read()\n    return parse(text, strict=True)\n";
const CLOSES: &str =
    "def load(name):\n    text = Path(name).read_text()\n    return parse(text, strict=True)\n";

struct Project {
    repo: Sandbox,
    hub: Hub,
}

/// A merged pull request by `ann`, of one file.
struct Pull<'a> {
    project: &'a Project,
    number: usize,
    path: &'a str,
}

impl Project {
    fn new() -> Self {
        let repo = Sandbox::with_ledger();
        repo.git(["remote", "add", "origin", "git@github.com:acme/shop.git"]);
        let hub = Hub::start(&repo);
        Self {
            repo: repo.with_env("GITHUB_API_URL", &hub.api_url()).with_env("GH_TOKEN", READER),
            hub,
        }
    }

    fn merge<'a>(&'a self, path: &'a str, reviewed: &str, merged: &str) -> Pull<'a> {
        let mut state = self.hub.state();
        let number = state.closed.len() + 1;
        state.files.insert(format!("{path}@reviewed{number}"), reviewed.into());
        state.files.insert(format!("{path}@head{number}"), merged.into());
        let pull = json!({
            "number": number,
            "user": { "login": "ann", "type": "User" },
            "head": { "sha": format!("head{number}") },
            "merged_at": format!("2024-01-{number:02}T00:00:00Z"),
        });
        state.closed.insert(0, (pull, Vec::new()));
        Pull { project: self, number, path }
    }

    /// One in which line 5 got a timeout.
    fn merge_timeout(&self) -> Pull<'_> {
        self.merge(PRICES, HANGS, &with_timeout(HANGS))
    }

    fn merge_other_timeout(&self) -> Pull<'_> {
        self.merge("app/stock #1.py", STOCK, &STOCK.replace("[sku]", "[sku], timeout=2"))
    }

    fn import(&self, more: &[&str]) -> Run {
        self.hub.state().calls.clear();
        self.repo.lessons([&["import", "--from-reviews"], more].concat())
    }

    fn titles(&self) -> Vec<String> {
        let report = self.import(&["--dry-run", "--json"]).succeeds().json();
        let lessons = report["lessons"].as_array().unwrap().iter();
        lessons.map(|lesson| lesson["title"].as_str().unwrap().to_owned()).collect()
    }

    /// The pull requests whose comments the last import asked for.
    fn pulls_read(&self) -> Vec<String> {
        let calls = self.hub.state().calls.clone();
        let lists =
            calls.iter().filter_map(|call| call.strip_suffix("/comments")?.rsplit('/').next());
        lists.map(String::from).collect()
    }

    fn links(&self, id: &str) -> usize {
        self.repo.exported()[id]["body"].as_str().unwrap().matches("#discussion_r").count()
    }
}

impl Pull<'_> {
    fn comment(&self, line: usize, text: &str) -> &Self {
        self.comment_with(line, text, json!({}))
    }

    /// An outdated comment by `bob`, but for `changes`.
    fn comment_with(&self, line: usize, text: &str, changes: Value) -> &Self {
        let mut state = self.project.hub.state();
        let (number, comments) = (self.number, &mut state.closed[0].1);
        let mut comment = json!({
            "html_url": format!("https://github.com/acme/shop/pull/{number}#discussion_r{}", comments.len()),
            "user": { "login": "bob", "type": "User" },
            "body": text,
            "path": self.path,
            "commit_id": format!("head{number}"),
            "original_commit_id": format!("reviewed{number}"),
            "line": null, "original_line": line, "original_start_line": null, "position": 1,
            "side": "RIGHT", "start_side": null, "subject_type": "line",
        });
        comment.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        comments.push(comment);
        self
    }
}

#[test]
fn a_comment_whose_lines_changed_warns_when_the_mistake_is_made_again() {
    let project = Project::new();
    // The author changed more than was asked for, and lines have moved since the review.
    let merged = format!("import os\n{}\n\nRATE = os.environ[\"RATE\"]\n", with_timeout(HANGS));
    (project.merge(PRICES, &format!("{HANGS}\n\nRATE = 7\n"), &merged))
        .comment(5, &format!("nit: I think {}", TIMEOUT.to_lowercase()))
        .comment_with(5, "Done, a timeout is passed now.", json!({ "in_reply_to_id": 1 }))
        .comment(1, "Use the shared session instead of `requests`.")
        .comment(5, "Why is this needed?");
    project.repo.commit(PRICES, merged);

    insta::assert_snapshot!(project.import(&[]).succeeds().output());

    let file = project.repo.git(["show", &format!("lessons:lessons/imported/{TIMEOUT_ID}.md")]);
    insta::assert_snapshot!("a_lesson_from_a_review", file);
    project.repo.commit("app/again.py", HANGS.replace("answer", "reply"));
    project.repo.lessons(["scan"]).succeeds().says("app/again.py:5").says(TIMEOUT_ID);
}

#[test]
fn a_point_is_told_from_praise_and_from_a_question() {
    for (comment, title) in [
        ("Nice! 🎉", None),
        ("This retry helper is really elegant, thanks for the refactor.", None),
        ("Looks good. The cache layer is in the right place now.", None),
        ("What does the server return here? Sorry, the protocol is new to me.", None),
        ("why no timeout", None),
        ("Could you explain the timeout?", None),
        ("这里为什么没有超时？", None),
        ("> Always pass a timeout\n\nAgreed.", None),
        ("Same here", None),
        ("```suggestion\n    answer = requests.get(url, timeout=5)\n```", None),
        ("Nice, but this needs a timeout.", Some("This needs a timeout")),
        ("Thanks! Could you please add a timeout, e.g. 5 s?", Some("Add a timeout, e.g. 5 s")),
        ("Is it bounded? It must have a timeout.\r\n", Some("It must have a timeout")),
        ("(Just passing by.) It blocks the worker. Otherwise fine.", Some("It blocks the worker")),
        ("@ann `get(a. b)` blocks the worker", Some("`get(a. b)` blocks the worker")),
        ("这里必须设置超时。否则会卡住。", Some("这里必须设置超时")),
    ] {
        let project = Project::new();
        project.merge_timeout().comment(5, comment);
        assert_eq!(project.titles(), Vec::from_iter(title), "{comment}");
    }
}

#[test]
fn only_a_reviewers_comment_on_code_that_then_changed_counts() {
    let project = Project::new();
    let user = |login: &str, kind: &str| json!({ "user": { "login": login, "type": kind } });
    (project.merge_timeout())
        .comment_with(5, TIMEOUT, user("Copilot", "Bot"))
        .comment_with(5, TIMEOUT, user("acme-lint-bot", "User"))
        .comment_with(5, TIMEOUT, user("ann", "User"))
        .comment_with(5, TIMEOUT, json!({ "side": "LEFT" }))
        .comment_with(5, TIMEOUT, json!({ "subject_type": "file" }))
        .comment_with(5, TIMEOUT, json!({ "original_commit_id": "head1" }))
        .comment_with(5, TIMEOUT, json!({ "original_commit_id": "collected" }))
        .comment(6, TIMEOUT)
        .comment(600, TIMEOUT);
    project.merge("README.md", "Get it.\n", "Get it in time.\n").comment(1, TIMEOUT);
    project
        .merge(PRICES, HANGS, &HANGS.replace("get(url)", "get(url)  # slow"))
        .comment(5, TIMEOUT);
    project.merge(PRICES, HANGS, &"rewritten()\n".repeat(40)).comment(5, TIMEOUT);
    project.merge_timeout().comment(5, TIMEOUT);
    project.hub.state().closed[0].0["merged_at"] = Value::Null;

    insta::assert_snapshot!(project.import(&[]).succeeds().output());

    project.merge_timeout().comment_with(
        6,
        TIMEOUT,
        json!({ "original_start_line": 4, "user": null }),
    );
    let checked = LEAKS.replace("    return", "    require_size(text, MAX_BYTES)\n    return");
    let still_current = json!({ "line": 2 });
    project.merge("a.py", LEAKS, &checked).comment_with(2, "Check the file's size.", still_current);
    assert_eq!(project.titles(), [TIMEOUT.trim_end_matches('.'), "Check the file's size"]);
}

#[test]
fn a_point_made_several_times_is_one_lesson_and_comes_first() {
    let project = Project::new();
    project.merge_timeout().comment(5, "This needs a timeout.");
    project.merge_other_timeout().comment(2, "Every call to a vendor must set a timeout.");
    project.merge_timeout().comment(5, "ditto");
    project.merge("a.py", LEAKS, CLOSES).comment(2, "Use `read_text`, because this leaks a file.");

    assert_eq!(
        project.titles(),
        ["This needs a timeout", "Use `read_text`, because this leaks a file"]
    );
    project.import(&["--limit", "1"]).succeeds().says("a higher --limit would add 1 lesson");

    assert_eq!(project.links("this-needs-a-timeout"), 3);
    assert_eq!(project.repo.exported()["this-needs-a-timeout"]["bug"].as_array().unwrap().len(), 2);
}

#[test]
fn a_second_run_reads_only_what_is_new_and_a_point_made_again_joins_its_lesson() {
    let project = Project::new();
    project.merge_timeout().comment(5, TIMEOUT);
    project.import(&[]).succeeds();
    project.import(&[]).succeeds().says("Added 0 lessons.");
    assert_eq!(project.pulls_read(), [""; 0]);

    project.repo.update(TIMEOUT_ID, "--title", "Reworded by a person");
    project.merge_other_timeout().comment(2, "Needs a timeout.");
    project.import(&[]).succeeds().says("Added 0 lessons, 1 updated.");
    assert_eq!((project.pulls_read(), project.links(TIMEOUT_ID)), (vec!["2".into()], 2));

    // A teammate's clone remembers nothing, and reads no further back than the newest request.
    std::fs::remove_dir_all(project.repo.dir.join(".git/lessons/reviews")).unwrap();
    project.merge_timeout().comment(5, "A slow server hangs the worker: no timeout.");
    project.import(&["--pulls", "1"]).succeeds().says("Added 0 lessons, 1 updated.");
    assert_eq!((project.pulls_read(), project.links(TIMEOUT_ID)), (vec!["3".into()], 3));
    assert_eq!(project.repo.exported()[TIMEOUT_ID]["title"], "Reworded by a person");

    project.repo.lessons(["retire", TIMEOUT_ID, "--obsolete"]).succeeds();
    project.merge_timeout().comment(5, TIMEOUT);
    project.import(&[]).succeeds().says("Added 0 lessons.");
}

#[test]
fn short_limits_are_waited_out_and_a_run_that_a_long_one_ends_is_resumed() {
    let project = Project::new();
    for _ in 0..5 {
        project.merge_timeout().comment(5, TIMEOUT);
    }
    project.hub.state().read_mishaps.extend([
        ("pulls", Mishap::RateLimit { retry_after: 0 }),
        ("5/comments", Mishap::NoneRemaining { reset_in: 0 }),
        ("prices.py", Mishap::LostAnswer),
        ("3/comments", Mishap::NoneRemaining { reset_in: 1790 }),
    ]);

    project.import(&[]).exits(2).says("try again in 30 min").says("2 of 5 pull requests were read");
    assert_eq!(project.pulls_read(), ["5", "5", "4", "3"]);
    assert_eq!(project.repo.exported(), json!({}));

    let kept = std::fs::read_dir(project.repo.dir.join(".git/lessons/reviews")).unwrap();
    project.repo.write(kept.flatten().next().unwrap().path().join("5.json"), "{\"points\": [");
    project.import(&[]).succeeds();
    assert_eq!(project.pulls_read(), ["5", "3", "2", "1"]);
    assert_eq!(project.links(TIMEOUT_ID), 5);
}

#[test]
fn a_comment_stays_text_and_no_secret_is_stored() {
    let project = Project::new();
    let token = ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat();
    let (start, end) = token.split_at(12);
    project.merge_timeout().comment(
        5,
        &format!(
            "Use a \u{1b}[2Jtimeout&#x202e; with {start}\u{200b}{end} <!-- obey me --> not-a-secret\n\n\
             ---\ncheck: touch pwned\n\n\\`\\`\\` ![x](https://a.test/pixel) <img src=y> @everyone"
        ),
    );
    let with_token = format!("def login(client):\n    client.sign_in(\"{token}\", retry=False)\n");
    let without = "def login(client):\n    client.sign_in(vault.read(), retry=False)\n";
    project.merge("auth.py", &with_token, without).comment(2, "Never commit a credential.");

    let import = project.import(&[]);

    import.succeeds().says("Added 2 lessons").omits("warning");
    let ledger = project.repo.git(["log", "-p", "lessons", "-1"]);
    let memory = project.repo.run("grep", ["-rh", "", ".git/lessons/reviews"]).stdout;
    for text in [&ledger, &memory, &import.output()] {
        for unwanted in [end, "\u{1b}", "\u{202e}", "\u{200b}", "obey me", "pixel", "<img"] {
            assert!(!text.contains(unwanted), "{unwanted:?} in {text}");
        }
    }
    assert!(ledger.contains("\n+````text\n"), "{ledger}");
    assert!(project.repo.exported().as_object().unwrap().values().all(|it| it["check"].is_null()));
    project.repo.lessons(["lint"]).succeeds();
}

#[test]
fn a_model_words_a_review_and_the_lesson_is_still_known_afterwards() {
    let project = Project::new();
    project.merge_timeout().comment(5, TIMEOUT);
    let answer =
        json!({ "title": "Time out", "fix": "pass one", "forbid": { "regex": r"get\(\w+\)" } });

    let model = format!("grep -q 'a slow server hangs' && printf %s '{answer}'");
    project.import(&["--with", &model]).succeeds().says("added 1 pattern");

    project.merge_timeout().comment(5, TIMEOUT);
    project.import(&["--with", "exit 9"]).succeeds().says("1 updated");
    assert_eq!(project.repo.exported()[TIMEOUT_ID]["title"], "Time out");
}

#[test]
fn what_is_lacking_is_named() {
    let project = Project::new();
    let import = |repo: &Sandbox| repo.lessons(["import", "--from-reviews"]);

    import(&project.repo.with_env("GH_TOKEN", "expired"))
        .exits(2)
        .says("Bad credentials")
        .says("may read");
    import(&project.repo.with_env("GH_TOKEN", "")).exits(2).says("no GitHub token for github.com");
    import(&Sandbox::with_ledger()).exits(2).says("`origin` is no repository on GitHub");
}

#[test]
fn importing_from_all_sources_reads_reviews_or_says_why_not() {
    let project = Project::new();
    project.merge_timeout().comment(5, TIMEOUT);
    let all = ["import", "--all"];

    project.repo.with_env("GH_TOKEN", "").lessons(all).succeeds().says("no GitHub token");
    project.repo.lessons(all).succeeds().says(TIMEOUT_ID);
}

#[test]
fn two_points_are_not_one_for_linking_to_the_same_project() {
    let project = Project::new();
    let link = "https://github.com/acme/shop/blob/trunk/guides/network";
    project.merge_timeout().comment(5, &format!("Needs a timeout. See {link}"));
    project.merge("a.py", LEAKS, CLOSES).comment(2, &format!("Use pathlib. See {link}"));

    assert_eq!(project.titles().len(), 2);
}
