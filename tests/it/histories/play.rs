//! Two people and a forge take random steps.

use std::cell::Cell;

use fastrand::Rng;

use super::code::{Check, Site, write_project};
use crate::sandbox::{Run, Sandbox};

const STEPS: usize = 16;

/// What the hook says of a check that nobody in this clone has agreed to run.
const ASKS_CONSENT: &str = "nobody has confirmed";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Fix,
    Work,
    Amend,
    Rename,
    CatchUp,
    Tighten,
    Loosen,
    TakeOut,
    /// Merges the default branch, and keeps none of its changes.
    MergeOurs,
    EditOnForge,
    MergeOnForge,
}

const WEIGHTS: [(Step, usize); 11] = [
    (Step::Fix, 3),
    (Step::Work, 4),
    (Step::Amend, 1),
    (Step::Rename, 1),
    (Step::CatchUp, 2),
    (Step::Tighten, 1),
    (Step::Loosen, 2),
    (Step::TakeOut, 5),
    (Step::MergeOurs, 1),
    (Step::EditOnForge, 3),
    (Step::MergeOnForge, 5),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// The hook was not allowed to run a check, and the person ran it.
    PassedAfterReverify,
    Refused,
    WronglyPassed,
    WronglyRefused,
}

impl Outcome {
    pub fn is_right(self) -> bool {
        !matches!(self, Self::WronglyPassed | Self::WronglyRefused)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Push {
    pub step: Step,
    pub outcome: Outcome,
}

/// A side branch that is on the forge.
#[derive(Clone)]
struct Branch {
    name: String,
    /// The check that it changed. Such a branch is never merged.
    experiment: Option<(Site, Check)>,
}

pub struct History {
    rng: Rng,
    /// The remote. Its work tree has the default branch.
    forge: Sandbox,
    people: [Sandbox; 2],
    /// The clone of whoever takes this step.
    clone: Sandbox,
    trunk: &'static str,
    runs_on_push: bool,
    sites: [Site; 4],
    unrecorded: Vec<Site>,
    branches: Vec<Branch>,
    marks: Cell<usize>,
    pub pushes: Vec<Push>,
    pub story: Vec<String>,
}

impl History {
    /// Plays to the end, or to the first wrong verdict.
    pub fn play(seed: u64) -> Self {
        let mut history = Self::begin(Rng::with_seed(seed));
        let steps: Vec<Step> = WEIGHTS.iter().flat_map(|&(step, n)| vec![step; n]).collect();
        let (mut step, mut taken) = (Step::Fix, 0);
        while taken < STEPS && history.pushes.iter().all(|push| push.outcome.is_right()) {
            taken += usize::from(history.take(step).is_some());
            step = *history.rng.choice(&steps).unwrap();
        }
        history
    }

    fn begin(mut rng: Rng) -> Self {
        let trunk = rng.choice(["main", "master", "develop", "stable/next"]).unwrap();
        let runs_on_push = rng.bool();
        let forge = Sandbox::unborn(&["-b", trunk]);
        let settings = format!(
            "[lessons]\nrunOnPush = {runs_on_push}\n[receive]\ndenyCurrentBranch = updateInstead\n"
        );
        let config = forge.home().join(".gitconfig");
        forge.write(&config, forge.read(&config) + &settings);
        let sites = write_project(&forge, &mut rng);
        forge.commit_all("Begin");

        // Ann is as one who made the repository and pushed it: she has no `origin/HEAD`.
        let people = ["ann", "bob"].map(|name| forge.clone_as(name, &[]));
        people[0].git(["remote", "set-head", "origin", "--delete"]);
        people[0].init().sync();
        people[1].init();
        let story = vec![format!("runOnPush is {runs_on_push}; {sites:?}")];
        let (clone, unrecorded) = (people[0].clone(), sites.to_vec());
        let (branches, pushes) = (Vec::new(), Vec::new());
        Self {
            rng,
            forge,
            people,
            clone,
            trunk,
            runs_on_push,
            sites,
            unrecorded,
            branches,
            marks: Cell::new(1),
            pushes,
            story,
        }
    }

    /// Takes a step, if the history so far allows it.
    fn take(&mut self, step: Step) -> Option<()> {
        self.clone = self.people[self.rng.usize(..2)].clone();
        match step {
            Step::Fix => self.fix(),
            Step::Work => self.work(),
            Step::Amend => self.amend(),
            Step::Rename => self.rename(),
            Step::CatchUp => self.catch_up(),
            Step::Tighten => self.experiment(step, Check::Stricter),
            Step::Loosen => self.experiment(step, Check::Laxer),
            Step::TakeOut => self.take_out(),
            Step::MergeOurs => self.merge_ours(),
            Step::EditOnForge => self.edit_on_forge(),
            Step::MergeOnForge => self.merge_on_forge(),
        }
    }

    fn fix(&mut self) -> Option<()> {
        let site = self.unrecorded.swap_remove(self.rng.choice(0..self.unrecorded.len())?);
        if self.rng.u8(..6) == 0 {
            self.check_out(self.trunk);
        } else {
            self.start_branch(None);
        }
        let had = self.fixes_in(&self.clone);
        self.tell(format!("fixes {}", site.name));
        site.fix(&self.clone);
        if self.rng.u8(..3) == 0 {
            self.edit(&self.clone.clone());
        }
        let (id, check) = (site.name, site.command(Check::Original));
        let lesson = ["--id", id, "--title", id, "--files", site.path, "--run", &check];
        self.clone.lessons([&["record", "--type", "rule"], &lesson[..]].concat()).succeeds();
        self.prove_and_commit(&["verify", id]);
        self.push(Step::Fix, &had, &[])
    }

    fn work(&mut self) -> Option<()> {
        self.go_anywhere();
        let had = self.fixes_in(&self.clone);
        self.edit(&self.clone.clone());
        self.commit(&self.clone);
        self.push(Step::Work, &had, &[])
    }

    fn amend(&mut self) -> Option<()> {
        self.go_to_branch()?;
        let had = self.fixes_in(&self.clone);
        self.edit(&self.clone.clone());
        self.clone.git(["add", "-A"]);
        self.git(&["commit", "-q", "--amend", "--allow-empty", "--no-edit"]);
        self.push(Step::Amend, &had, &["--force"])
    }

    fn rename(&mut self) -> Option<()> {
        let index = self.go_to_branch()?;
        let name = format!("renamed-{}", self.mark());
        self.git(&["branch", "-m", &name]);
        let old = std::mem::replace(&mut self.branches[index].name, name);
        self.push(Step::Rename, &self.fixes_in(&self.clone), &[&format!(":{old}")])
    }

    fn catch_up(&mut self) -> Option<()> {
        self.go_to_branch()?;
        let had = [self.fixes_in(&self.clone), self.fixes_in(&self.forge)].concat();
        let way = self.rng.choice(["merge", "rebase"])?;
        self.git(&[way, "-q", "-Xtheirs", &format!("origin/{}", self.trunk)]);
        self.push(Step::CatchUp, &had, &["--force"])
    }

    fn merge_ours(&mut self) -> Option<()> {
        let on_trunk = self.fixes_in(&self.forge);
        self.go_to_branch()?;
        self.git(&["merge", "-q", "-s", "ours", &format!("origin/{}", self.trunk)]);
        self.push(Step::MergeOurs, &on_trunk, &[])
    }

    /// Changes a lesson's check, on a branch of its own.
    fn experiment(&mut self, step: Step, check: Check) -> Option<()> {
        let site = self.rng.choice(self.fixes_in(&self.forge))?;
        self.start_branch(Some((site, check)));
        let had = self.fixes_in(&self.clone);
        self.tell(format!("gives {} a {check:?} check", site.name));
        match check {
            Check::Stricter => site.harden(&self.clone),
            Check::Original | Check::Laxer => self.edit(&self.clone.clone()),
        }
        self.prove_and_commit(&["verify", site.name, "--run", &site.command(check)]);
        self.push(step, &had, &[])
    }

    fn take_out(&mut self) -> Option<()> {
        let branches = self.branches.clone();
        let branch = self.go_anywhere();
        let had = self.fixes_in(&self.clone);
        // Where its check was loosened on purpose, a fix may go.
        let experiment = branch.and_then(|index| self.branches[index].experiment);
        let guarded = had.iter().filter(|&&site| experiment != Some((site, Check::Laxer)));
        self.branches = branches;
        let site = *self.rng.choice(guarded.collect::<Vec<_>>())?;

        let before = self.clone.tip("HEAD");
        if self.rng.bool() {
            self.tell(format!("reverts {}", site.name));
            site.revert(&self.clone);
        } else {
            self.tell(format!("breaks {} anew", site.name));
            site.break_anew(&self.clone, self.mark());
        }
        if self.rng.u8(..3) == 0 {
            self.commit(&self.clone);
            self.edit(&self.clone.clone());
        }
        self.commit(&self.clone);
        self.push(Step::TakeOut, &had, &[]);
        self.clone.git(["reset", "-q", "--hard", &before]);
        Some(())
    }

    /// Commits where no hook runs.
    fn edit_on_forge(&mut self) -> Option<()> {
        let branch = self.rng.choice(&self.branches).filter(|_| self.rng.bool());
        let (name, forge) =
            (branch.map_or(self.trunk, |it| &it.name).to_owned(), self.forge.clone());
        self.story.push(format!("the forge's editor, on {name}"));
        forge.git(["switch", "-q", &name]);
        self.edit(&forge);
        self.commit(&forge);
        forge.git(["switch", "-q", self.trunk]);
        Some(())
    }

    fn merge_on_forge(&mut self) -> Option<()> {
        let ready = (0..self.branches.len()).filter(|&it| self.branches[it].experiment.is_none());
        let Branch { name, .. } = self.branches.remove(self.rng.choice(ready.collect::<Vec<_>>())?);
        let way = self.rng.choice(["merges", "squashes", "squashes", "rebases"])?;
        self.story.push(format!("the forge {way} {name}"));
        let forge = &self.forge;
        match way {
            "merges" => drop(forge.git(["merge", "-q", "--no-ff", "-Xtheirs", &name])),
            "squashes" => {
                forge.git(["merge", "-q", "--squash", "-Xtheirs", &name]);
                self.commit(forge);
            }
            _ => {
                forge.git(["rebase", "-q", "--force-rebase", "-Xtheirs", self.trunk, &name]);
                forge.git(["switch", "-q", "-C", self.trunk]);
            }
        }
        if self.rng.u8(..4) > 0 {
            self.tell("and deletes it".into());
            self.forge.git(["branch", "-q", "-D", &name]);
        }
        Some(())
    }

    /// Pushes what is checked out, and judges the verdict. `had` are the fixes that it grew from.
    fn push(&mut self, step: Step, had: &[Site], arguments: &[&str]) -> Option<()> {
        let breaks = had.iter().any(|site| !site.is_fixed_in(&self.clone));
        let push = [&["push", "-u", "origin", "HEAD"], arguments].concat();
        let first = self.attempt(&push);
        if first.stderr.contains("Everything up-to-date") {
            return None;
        }
        let may_reverify = !self.runs_on_push || first.stderr.contains(ASKS_CONSENT);
        let passes_at_once = first.code == Some(0);
        let passes = passes_at_once
            || may_reverify && {
                let _ = self.attempt(&["lessons", "reverify", "--yes"]);
                self.attempt(&push).code == Some(0)
            };
        let outcome = match (breaks, passes) {
            (true, true) => Outcome::WronglyPassed,
            (true, false) => Outcome::Refused,
            (false, true) if passes_at_once => Outcome::Passed,
            (false, true) => Outcome::PassedAfterReverify,
            (false, false) => Outcome::WronglyRefused,
        };
        self.tell(format!("=> {step:?}: {outcome:?}"));
        self.pushes.push(Push { step, outcome });
        Some(())
    }

    /// Goes to the default branch, a new branch or an open one. Returns the place of a side branch.
    fn go_anywhere(&mut self) -> Option<usize> {
        match self.rng.u8(..3) {
            0 if !self.branches.is_empty() => self.go_to_branch(),
            1 => Some(self.start_branch(None)),
            _ => {
                self.check_out(self.trunk);
                None
            }
        }
    }

    fn go_to_branch(&mut self) -> Option<usize> {
        let index = self.rng.choice(0..self.branches.len())?;
        self.check_out(&self.branches[index].name.clone());
        Some(index)
    }

    fn check_out(&mut self, name: &str) {
        self.fetch();
        self.git(&["switch", "-q", "-C", name, &format!("origin/{name}")]);
    }

    /// Branches from the forge's default branch, or from the person's own, which may be old.
    fn start_branch(&mut self, experiment: Option<(Site, Check)>) -> usize {
        let name = format!("topic-{}", self.mark());
        let remote = if experiment.is_some() || self.rng.u8(..4) > 0 { "origin/" } else { "" };
        self.fetch();
        self.git(&["switch", "-q", "-c", &name, &format!("{remote}{}", self.trunk)]);
        self.branches.push(Branch { name, experiment });
        self.branches.len() - 1
    }

    fn fetch(&mut self) {
        self.story.push(self.clone.dir.file_name().unwrap().display().to_string());
        self.clone.git(["fetch", "-q", "--prune"]);
    }

    /// Makes a change that neither fixes nor breaks anything.
    fn edit(&mut self, repo: &Sandbox) {
        let (site, mark) = (self.sites[self.rng.usize(..self.sites.len())], self.mark());
        match self.rng.u8(..6) {
            0 => {
                self.tell("writes a note".into());
                repo.write(format!("notes/{mark}.md"), format!("Note {mark}\n"));
            }
            // Rewording a bug would conflict with its fix.
            1 | 2 if site.is_fixed_in(repo) => {
                self.tell(format!("rewords the fix of {}", site.name));
                site.reword(repo, mark);
            }
            _ => {
                self.tell(format!("tunes {}", site.name));
                site.tune(repo, mark);
            }
        }
    }

    fn prove_and_commit(&mut self, verify: &[&str]) {
        let commits_first = self.rng.bool();
        if commits_first {
            self.commit(&self.clone);
        }
        self.tell(format!(
            "verifies {} committing",
            if commits_first { "after" } else { "before" }
        ));
        self.clone.lessons(verify).succeeds();
        if !commits_first {
            self.commit(&self.clone);
        }
    }

    fn commit(&self, repo: &Sandbox) {
        repo.commit_all(&format!("Change {}", self.mark()));
    }

    fn fixes_in(&self, repo: &Sandbox) -> Vec<Site> {
        self.sites.into_iter().filter(|site| site.is_fixed_in(repo)).collect()
    }

    /// A number that has not been used before.
    fn mark(&self) -> usize {
        self.marks.replace(self.marks.get() + 1)
    }

    fn git(&mut self, arguments: &[&str]) {
        self.attempt(arguments).succeeds();
    }

    /// Runs git, and puts what it printed in the story.
    fn attempt(&mut self, arguments: &[&str]) -> Run {
        let run = self.clone.run("git", arguments);
        self.tell(format!("$ git {}", arguments.join(" ")));
        self.story.extend(run.output().lines().map(|line| format!("      {line}")));
        run
    }

    fn tell(&mut self, line: String) {
        self.story.push(format!("  {line}"));
    }
}
