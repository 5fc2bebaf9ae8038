//! A made-up story, played with the real commands in a repository that is thrown away.

use std::path::Path;
use std::process::Stdio;

use serde::Serialize;

use crate::disk::write_file;
use crate::error::{Code, Context, Error, Result};
use crate::git::{shell, without_repository};

const GIT_CONFIG: &str =
    "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n";

const FILES: [(&str, &str); 4] = [
    (
        "app/checkout.py",
        "def pay(gateway, order):\n    return gateway.charge(order.card, order.total)\n",
    ),
    ("orders.csv", "1,customer-a,teapot\n2,customer-b,bicycle\n"),
    ("app/orders.sh", "# usage: orders.sh CUSTOMER ORDER\ngrep \"^$2,$1,\" orders.csv\n"),
    (
        "tests/orders.sh",
        "sh app/orders.sh customer-a 1 >/dev/null || exit 1\nif sh app/orders.sh \
         customer-a 2; then echo \"FAIL: customer-a read customer-b's order\"; exit 1; fi\n",
    ),
];

const FIXED_CHECKOUT: &str = "def pay(gateway, order):\n    \
    return gateway.charge(order.card, order.total, idempotency_key=order.id)\n";
const FIX: &str = "git commit -qam 'fix: a retried payment charged the card twice' && git push -q";

const STAGE: &str = "git init -q --bare ../remote.git && git init -q && git add -A && git commit -qm 'Open the shop' \
    && git remote add origin ../remote.git && git push -qu origin main";

/// What is said, what is typed, and the exit status that the story depends on.
const STORY: [(&str, &str, i32); 13] = [
    ("A shop starts to keep its lessons.", "git lessons init --no-seed --no-agents", 0),
    (
        "It has just fixed a bug. One command turns that fix into a lesson.",
        "git show --format=%s",
        0,
    ),
    ("", "git lessons record --from-commit HEAD --id charge-once", 0),
    (
        "Months later, the same mistake is made in a new file, under other names.",
        "echo 'bill = provider.charge(plan.card, plan.total)' > app/renewals.py &&\n    \
         git add app && git commit -qm 'Renew subscriptions'",
        0,
    ),
    ("No lesson names that file, and no test covers it.", "git push -q", 1),
    (
        "",
        "echo 'bill = provider.charge(plan.card, plan.total, idempotency_key=plan.id)' \\\n    \
         > app/renewals.py && git commit -qa --amend --no-edit && git push -q",
        0,
    ),
    (
        "A lesson can also be tied to a check. The shop once let any customer read any order.",
        "git lessons record --type rule --id owner-scope \\\n    --title \"Order lookups are scoped to the signed-in customer\" \\\n    \
         --symptom \"an order is fetched by its id alone\" --fix \"filter by the customer too\" \\\n    \
         --files app/orders.sh,tests/orders.sh --run \"sh tests/orders.sh\"",
        0,
    ),
    ("", "git lessons verify owner-scope", 0),
    (
        "Someone, or their coding agent, starts a task and is briefed.",
        "git lessons brief --task \"speed up the order lookup by id\"",
        0,
    ),
    (
        "They drop the filter all the same.",
        "echo 'grep \"^$2,\" orders.csv' > app/orders.sh && git commit -qam 'Simplify the lookup'",
        0,
    ),
    ("The push runs the check, which shows why.", "git push -q", 1),
    (
        "Mended, it passes.",
        "echo 'grep -m1 \"^$2,$1,\" orders.csv' > \
         app/orders.sh && git commit -qam 'Keep the filter'",
        0,
    ),
    ("The push goes through, and takes the lesson and its proof to the team.", "git push -q", 0),
];

#[derive(Serialize)]
pub struct Scene {
    pub narration: &'static str,
    pub command: &'static str,
    pub output: String,
    pub exit: i32,
}

pub fn play() -> Result<Vec<Scene>> {
    let stage = tempfile::Builder::new()
        .prefix("git-lessons-demo-")
        .tempdir()
        .context(Code::Io, "cannot make a temporary folder")?;
    write_file(&stage.path().join("gitconfig"), GIT_CONFIG)?;
    for (path, text) in FILES {
        write_file(&stage.path().join("shop").join(path), text)?;
    }
    run(stage.path(), STAGE, 0)?;
    write_file(&stage.path().join("shop/app/checkout.py"), FIXED_CHECKOUT)?;
    run(stage.path(), FIX, 0)?;
    let scene = |(narration, command, exit)| {
        Ok(Scene { narration, command, output: run(stage.path(), command, exit)?, exit })
    };
    STORY.into_iter().map(scene).collect()
}

fn run(stage: &Path, script: &str, expected: i32) -> Result<String> {
    let cannot = "cannot run the demo";
    let program = std::env::current_exe().context(Code::Io, cannot)?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = program.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&path));

    let mut command = shell(&format!("exec 2>&1\n{script}"));
    without_repository(&mut command)
        .current_dir(stage.join("shop"))
        .env("PATH", std::env::join_paths(path).context(Code::Io, cannot)?)
        .env("GIT_CONFIG_GLOBAL", stage.join("gitconfig"))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .envs(["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"].map(|name| (name, stage)))
        .env_remove("CLICOLOR_FORCE");
    let ended = command.stdin(Stdio::null()).output().context(Code::Io, cannot)?;
    let output = String::from_utf8_lossy(&ended.stdout).into_owned();
    if ended.status.code() != Some(expected) {
        return Err(Error::new(
            Code::Io,
            format!("the demo's `{script}` ended with {}:\n{output}", ended.status),
        )
        .hint("it needs git, sh and grep on PATH."));
    }
    Ok(output)
}
