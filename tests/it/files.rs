//! Writing the user's files: whole or not at all, and only inside the repository.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::needs::needs;
use crate::sandbox::Sandbox;

fn link(repo: &Sandbox, name: &str, target: &Path) {
    let link = Path::new(repo.path()).join(name);
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(target, link).unwrap();
}

#[test]
fn a_write_that_fails_leaves_the_file_as_it_was() {
    let repo = Sandbox::with_ledger();
    repo.advise("long", &"word ".repeat(400)).lessons(["list"]).succeeds();
    for (file, command) in [
        ("AGENTS.md", "export --format agents-md"),
        ("all.json", "export all.json"),
        ("page.html", "report -o page.html"),
    ] {
        repo.write(file, "Mine\n");
        let script = format!("trap '' XFSZ; ulimit -f 0; git-lessons {command}");

        repo.run("sh", ["-c", &script]).exits(2).says("the disk is full");

        assert_eq!(repo.read(file), "Mine\n");
    }
    assert_eq!(repo.git(["status", "--porcelain"]).lines().count(), 3);
}

#[test]
fn a_file_keeps_its_permissions_and_a_link_inside_the_repository_stays_one() {
    let repo = Sandbox::with_ledger();
    let real = Path::new(repo.path()).join("docs/agents.md");
    repo.advise("short", "be brief").write(&real, "Mine\n");
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    link(&repo, "AGENTS.md", Path::new("docs/agents.md"));

    repo.lessons(["export", "--format", "agents-md"]).succeeds();

    assert!(repo.read(&real).contains("be brief"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_new_file_follows_the_umask_and_a_stream_is_written_to() {
    let repo = Sandbox::with_ledger();
    repo.run("sh", ["-c", "umask 027; git-lessons export all.json"]).succeeds();
    let file = Path::new(repo.path()).join("all.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    repo.run("sh", ["-c", "git-lessons export --format json /dev/stdout | cat"])
        .says("\"lessons\"");
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_repository() {
    let init = ["init", "--no-seed", "--no-agents"];
    for (name, is_folder, command) in [
        (".husky/pre-push", false, &init[..]),
        (".husky", true, &init),
        (".github", true, &["init", "--no-seed", "--no-agents", "--ci", "github"]),
        ("page.html", false, &["report", "-o", "page.html"]),
        ("card.svg", false, &["sessions", "stats", "--card", "card.svg"]),
        ("out", true, &["export", "out/all.json"]),
    ] {
        let repo = Sandbox::with_ledger();
        let outside = repo.home().join("outside");
        repo.write(outside.join("file"), "mine\n");
        link(&repo, name, &if is_folder { outside.clone() } else { outside.join("file") });

        repo.lessons(command).exits(2).says("links out of the repository");

        assert_eq!(repo.read(outside.join("file")), "mine\n");
        assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
    }
}

#[test]
fn a_full_disk_is_named_and_nobody_is_told_to_discard_anything() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.add_remote();
    repo.lessons(["run", "--", "false"]).exits(1);
    let on_small_disk = |script: &str| {
        let copy = "mkdir -p ../disk && mount -t tmpfs -o size=4m none ../disk && cp -a . ../disk";
        repo.run("unshare", ["-rm", "sh", "-c", &format!("{copy} && cd ../disk && {script}")])
    };
    if !needs("a mount namespace", on_small_disk("echo mounted").output().contains("mounted")) {
        return;
    }
    for command in [
        "record --type rule --title x",
        "sessions rebuild",
        "export --format agents-md",
        "init --no-seed",
        "verify scope",
    ] {
        on_small_disk(&format!("cat /dev/zero >.git/fill 2>&-; git-lessons {command}"))
            .exits(2)
            .says("the disk is full")
            .omits("move it away");
    }
}
