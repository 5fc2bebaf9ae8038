//! Whether the gate fires: the real pre-push hook is handed a push that it must refuse.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Output;

use bstr::ByteSlice;

use super::{Diagnosis, Topic};
use crate::error::{Code, Context, Error, Result};
use crate::git::{self, Oid, Repo};
use crate::ledger::LedgerNames;
use crate::setup::{Step, Steps, hook_managers, pre_push, program};
use crate::verdict::Push;

const PROBE_VARIABLE: &str = "GIT_LESSONS_PROBE";
const ARRIVED: &str = "doctor-probe-arrived";
const ARRIVED_EMPTY: &str = "doctor-probe-has-no-refs";

/// The gate's side of the probe: it refuses, and says what it was given.
pub fn answer_probe(push: &Push) -> Result<()> {
    if std::env::var_os(PROBE_VARIABLE).is_none() {
        return Ok(());
    }
    let answer = if push.updates.is_empty() { ARRIVED_EMPTY } else { ARRIVED };
    Err(Error::new(Code::Usage, answer)
        .hint(format!("unset {PROBE_VARIABLE}, which is for `git lessons doctor`.")))
}

pub(super) fn check(repo: &Repo, run_hook: bool) -> Result<Diagnosis> {
    if !repo.has_work_tree() {
        return Ok(Topic::Gate.ok("a bare repository needs no pre-push hook"));
    }
    if !program::is_found(repo)? {
        let message = "hooks cannot find git-lessons: it is not on PATH, nor in this project";
        return Ok(Topic::Gate.problem(message, "add the folder that it is in to PATH."));
    }
    let mut missing = Steps::new(true);
    hook_managers::install(repo, &mut missing)?;
    let hook = repo.hooks_dir()?.join("pre-push");
    let not_installed = || {
        Topic::Gate.problem(
            "git has no pre-push hook to run, so no push is checked",
            "run `git lessons init`.",
        )
    };

    if !pre_push::is_executable(&hook) {
        let fix = missing.warnings.first().map(ToString::to_string);
        return Ok(Diagnosis { fix: fix.or(not_installed().fix), ..not_installed() });
    }
    if run_hook || pre_push::opens_with_gate(&hook) {
        return probe(repo, &hook);
    }
    let is_update = |step: &Step| step.path.as_deref().is_some_and(pre_push::has_gate);
    Ok(if missing.steps.is_empty() {
        Topic::Gate.warning(
            "the gate is set up, but was not tried, because the hook runs other things too",
            "`git lessons doctor --run-hook` runs the whole hook, and pushes nothing.",
        )
    } else if missing.steps.iter().all(is_update) {
        Topic::Gate.warning("the gate is older than this git-lessons", "run `git lessons init`.")
    } else {
        Topic::Gate.problem(
            format!("the gate is not in {}", hook.display()),
            "run `git lessons init`; if you call the gate yourself, \
             try it with `git lessons doctor --run-hook`.",
        )
    })
}

/// What other tools do to the gate, and what the hook's being there does to them.
pub(super) fn neighbours(repo: &Repo) -> Result<Vec<Diagnosis>> {
    if !repo.has_work_tree() {
        return Ok(Vec::new());
    }
    let mut missing = Steps::new(true);
    hook_managers::install(repo, &mut missing)?;
    let warnings = missing.warnings.drain(..).chain(hook_managers::bypass(repo));
    let in_ci = "`git lessons init --ci` adds a gate that nothing here can skip.";
    let mut found: Vec<_> = warnings.map(|it| Topic::Gate.warning(it.to_string(), in_ci)).collect();

    let hook = repo.hooks_dir()?.join("pre-push");
    // Of any other hook, `check` has told.
    missing.steps.retain(|_| pre_push::opens_with_gate(&hook));
    program::add_alias(repo, &mut missing)?;
    if let Some(step) = missing.steps.first() {
        let message = format!("the hook's set-up is not complete: init would {}", step.action);
        found.push(Topic::Gate.warning(message, "run `git lessons init`."));
    }
    if repo.uses_lfs() && hook.exists() && !hook_managers::calls_lfs(repo)? {
        found.push(Topic::Gate.warning(
            format!("{} does not call Git LFS, so a push leaves its files behind", hook.display()),
            "run `git lessons init`; in a hook of your own, add `git lfs pre-push \"$@\"`. \
             Then run `git lfs push --all REMOTE`.",
        ));
    }
    Ok(found)
}

fn probe(repo: &Repo, hook: &Path) -> Result<Diagnosis> {
    let output = run(repo, hook)?;
    let says = |text| output.stdout.contains_str(text) || output.stderr.contains_str(text);
    let problem =
        |what: &str, fix: &str| Topic::Gate.problem(format!("{} {what}", hook.display()), fix);
    Ok(if says(ARRIVED_EMPTY) {
        problem(
            "calls the gate without git's list of refs",
            "pass the hook's standard input on to `git-lessons hook pre-push`.",
        )
    } else if !says(ARRIVED) {
        problem(
            &format!("ended ({}) without an answer from the gate", output.status),
            "run `git lessons init`, and see that no \
             earlier step ends the hook or hides its output.",
        )
    } else if output.status.success() {
        problem(
            "ignores the gate's refusal",
            "put `|| exit` after `git-lessons hook pre-push \"$@\"`.",
        )
    } else {
        Topic::Gate.ok("the pre-push hook reached the gate, and refused a trial push")
    })
}

/// Runs the hook as git would for a push of the last commit.
fn run(repo: &Repo, hook: &Path) -> Result<Output> {
    let head = repo.resolve("HEAD")?;
    let parent = head
        .map(|head| repo.commit(head))
        .transpose()?
        .and_then(|commit| commit.parents.first().copied());
    let [new, old] = [head, parent].map(|id| id.unwrap_or(Oid::null(repo.empty_tree().kind())));
    let remote = LedgerNames::of(repo).remote;
    let url = repo.remote_url(&remote).unwrap_or_else(|| remote.clone());
    let mut command = git::shell("\"$0\" \"$@\"");
    command.arg(hook).args([remote, url]).current_dir(repo.root()?).env(PROBE_VARIABLE, "1");
    let output = tempfile::tempfile().and_then(|mut input| {
        writeln!(input, "HEAD {new} refs/heads/git-lessons-doctor {old}")?;
        input.rewind()?;
        command.stdin(input).output()
    });
    output.context(Code::Io, format_args!("cannot run {}", hook.display()))
}
