//! The Action's own steps, on a checkout of one commit, against a GitHub on loopback.

mod checks;
mod comment;
mod events;
mod install;
mod review;
mod runner;

use serde_json::{Value, json};

use crate::hub::{Hub, WRITER, basic};
use crate::sandbox::Sandbox;
use runner::Runner;

const ORDERS: &str = "app/orders.py";
const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

/// A team whose repository acme/shop has one proven lesson, `owner-scope`, on [`ORDERS`].
struct Team {
    dev: Sandbox,
    remote: Sandbox,
    hub: Hub,
    token: &'static str,
    default_branch: &'static str,
    /// How the workflow has `actions/checkout` fetch.
    fetch: &'static [&'static str],
}

impl Team {
    fn new() -> Self {
        let dev = Sandbox::with_ledger();
        dev.commit(ORDERS, "one\ntwo\nthree\n").govern("owner-scope", ORDERS);
        dev.lessons(["verify", "owner-scope"]).succeeds();
        let remote = dev.beside("hub/acme/shop");
        dev.git(["init", "-q", "--bare", remote.path()]);
        dev.git(["remote", "add", "origin", &remote.url()]);
        let hub = Hub::start(&dev.beside("hub"));
        let team =
            Self { dev, remote, hub, token: WRITER, default_branch: "main", fetch: &["--depth=1"] };
        team.upload("main");
        team.sync();
        team
    }

    fn sync(&self) {
        self.dev.sync();
    }

    /// Pushes past the hook, as those do whom CI is there for.
    fn upload(&self, refspec: &str) {
        self.dev.git(["push", "-q", "--force", "--no-verify", "origin", refspec]);
    }

    /// A branch `feature` that changes the second line of the governed file.
    fn change(&self, line: &str) -> &Self {
        self.dev.switch("feature").commit(ORDERS, format!("one\n{line}\nthree\n"));
        self
    }

    fn tip(&self, revision: &str) -> String {
        self.dev.tip(revision)
    }

    /// Merges `head` into `base` as GitHub does, at a ref that no branch reaches.
    fn test_merge(&self, head: &str, base: &str, name: &str) -> String {
        self.upload(&format!("{head}:refs/pull/7/head"));
        let tree = self.dev.git(["merge-tree", "--write-tree", base, head]);
        let merge = self.dev.git(["commit-tree", "-m", "Merge", "-p", base, "-p", head, &tree]);
        self.upload(&format!("{merge}:{name}"));
        merge
    }

    fn pull_request(&self, head: &str, base: &str) -> Runner {
        let merge = self.test_merge(head, base, "refs/pull/7/merge");
        let checkout = self.check_out("acme/shop", &merge, "refs/remotes/pull/7/merge");
        self.job(checkout, "pull_request", &merge, self.pull_request_event(head, base, "acme/shop"))
    }

    fn pull_request_event(&self, head: &str, base: &str, from: &str) -> Value {
        let side = |branch, repository| {
            let sha = self.tip(branch);
            json!({ "ref": branch, "sha": sha, "repo": { "full_name": repository } })
        };
        let request =
            json!({ "number": 7, "head": side(head, from), "base": side(base, "acme/shop") });
        json!({ "action": "synchronize", "number": 7, "pull_request": request })
    }

    fn push(&self, branch: &str) -> Runner {
        let name = format!("refs/heads/{branch}");
        let before = self.remote.git(["for-each-ref", "--format=%(objectname)", &name]);
        self.upload(branch);
        self.pushed(branch, if before.is_empty() { NO_COMMIT } else { &before })
    }

    fn pushed(&self, branch: &str, before: &str) -> Runner {
        let after = self.tip(branch);
        let event =
            json!({ "ref": format!("refs/heads/{branch}"), "before": before, "after": after });
        self.job(self.check_out_branch(branch), "push", &after, event)
    }

    fn on_main(&self, event: &str, payload: Value) -> Runner {
        self.job(self.check_out_branch("main"), event, &self.tip("main"), payload)
    }

    fn check_out_branch(&self, branch: &str) -> Sandbox {
        let tracking = format!("refs/remotes/origin/{branch}");
        let checkout = self.check_out("acme/shop", &self.tip(branch), &tracking);
        checkout.git(["checkout", "-q", "-B", branch, &tracking]);
        checkout
    }

    /// What `actions/checkout` does by default, on a runner where git knows no user.
    fn check_out(&self, repository: &str, commit: &str, tracking: &str) -> Sandbox {
        let temp = self.dev.beside("temp");
        let workspace = self.dev.beside("workspace").with_env("HOME", temp.path());
        for folder in [&workspace.dir, &temp.dir] {
            let _ = std::fs::remove_dir_all(folder);
        }
        let header = format!("AUTHORIZATION: {}", basic(self.token));
        let credentials = format!("[http \"{}/\"]\nextraheader = {header}\n", self.hub.url);
        temp.write("git-credentials.config", credentials);
        self.dev.git(["init", "-q", workspace.path()]);
        workspace.git(["remote", "add", "origin", &format!("{}/{repository}", self.hub.url)]);
        let include = format!("includeIf.gitdir:{}/.git.path", workspace.path());
        workspace.git(["config", &include, &format!("{}/git-credentials.config", temp.path())]);
        let refspec = format!("+{commit}:{tracking}");
        workspace.git([&["fetch", "-q", "--no-tags"], self.fetch, &["origin", &refspec]].concat());
        workspace.git(["checkout", "-q", "--force", tracking]);
        workspace
    }

    fn job(&self, checkout: Sandbox, event: &str, sha: &str, mut payload: Value) -> Runner {
        if event != "schedule" {
            payload["repository"] = json!({ "default_branch": self.default_branch });
        }
        let file = checkout.beside("temp/event.json").dir;
        checkout.write(&file, payload.to_string());
        Runner::new(checkout, self.token)
            .env("GITHUB_EVENT_NAME", event)
            .env("GITHUB_EVENT_PATH", file.to_str().unwrap())
            .env("GITHUB_SHA", sha)
            .env("GITHUB_REF", "refs/heads/main")
            .env("GITHUB_REPOSITORY", "acme/shop")
            .env("GITHUB_SERVER_URL", &self.hub.url)
            .env("GITHUB_API_URL", &self.hub.api_url())
    }

    fn proofs(&self) -> String {
        self.remote.git(["rev-parse", "refs/notes/lessons"])
    }

    /// Gives `owner-scope` a check, and shares that without running it.
    fn set_check(&self, command: &str) {
        self.dev.lessons(["update", "owner-scope", "--run", command]).succeeds();
        self.sync();
    }

    /// Adds `count` commits to `branch` that change nothing.
    fn pad(&self, branch: &str, count: usize) {
        let commit = format!(
            "commit refs/heads/{branch}\ncommitter Dev <dev@example.com> now\ndata 4\nPad\n"
        );
        let stream = format!("{commit}from {}\n{}", self.tip(branch), commit.repeat(count - 1));
        let mut import = self.dev.command("git");
        crate::sandbox::Run::of(
            import.args(["fast-import", "--date-format=now"]),
            stream.as_bytes(),
        )
        .succeeds();
    }
}
