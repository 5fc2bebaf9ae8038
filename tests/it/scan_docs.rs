//! The docs scanners.

use crate::sandbox::Sandbox;
use crate::scan::places;

fn with_settings(docs: &str) -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger("ledger.toml", format!("format = 1\n[docs]\n{docs}\n"));
    repo
}

fn scan(repo: &Sandbox) -> Vec<String> {
    places(&repo.json(["scan"]))
}

#[test]
fn each_scanner_is_off_until_it_is_switched_on() {
    let repo = with_settings("diagrams = true");
    repo.write("lost.md", "[a](nowhere.md)").write("AGENTS.md", "See `src/gone.rs`.");

    repo.lessons(["scan"]).succeeds();
}

#[test]
fn broken_links_and_anchors_are_found_and_sound_ones_are_not() {
    let repo = with_settings("links = true");
    repo.write(
        "docs/my guide.md",
        "\u{feff}# Set up\r\n## 安装\r\n[up](../README.md#shop) [root](/src/a.rs#L3)\r\n",
    );
    repo.write("src/a.rs", "").write("docs/README.md", "# Index").write(
        "README.md",
        "# Shop\n\
         [a](docs/my%20guide.md#set-up) [b](<docs/my guide.md#安装>) [c](docs/#index) [d](#shop) [e](src?x=1)\n\
         [f](https://example.com/x.md) [g](mailto:a@example.com) [h](../../issues) `[i](gone.md)`\n\
         [j](docs/Readme.md)\n\
         [k](docs/my%20guide.md#setup)\n\
         <img src=\"logo.png\">\n\
         [l](built.html) <!-- lessons:allow docs -->\n",
    );

    assert_eq!(scan(&repo), ["README.md:4", "README.md:5", "README.md:6"]);
    repo.lessons(["scan"]).exits(1).says("did you mean #set-up?");
}

#[test]
fn a_link_to_a_file_that_was_just_deleted_is_broken() {
    let repo = with_settings("links = true");
    repo.write("docs/a.md", "").commit("README.md", "[a](docs/a.md)\n[docs](docs)");
    std::fs::remove_dir_all(repo.dir.join("docs")).unwrap();

    assert_eq!(scan(&repo), ["README.md:1", "README.md:2"]);
    repo.lessons(["scan", "--rev", "HEAD"]).succeeds();
}

#[test]
fn pages_and_images_that_no_chain_of_links_reaches_are_found() {
    let repo = with_settings("orphans = true\nfiles = [\"!web\"]");
    repo.write("README.md", "[docs](docs)").write("docs/README.md", "[a][1]\n\n[1]: a.md");
    repo.write("docs/a.md", "<img src='img/a.png'> [back](README.md)").write("docs/img/a.png", "");
    repo.write("docs/x.md", "[y](y.md) ![x](img/x.svg)")
        .write("docs/y.md", "[x](x.md)")
        .write("docs/img/x.svg", "");
    for unjudged in
        ["CHANGELOG.md", "AGENTS.md", ".github/pull_request_template.md", "web/logo.png"]
    {
        repo.write(unjudged, "");
    }

    assert_eq!(scan(&repo), ["docs/img/x.svg", "docs/x.md", "docs/y.md"]);
}

#[test]
fn a_diagram_source_needs_a_rendered_image() {
    let repo = with_settings("diagrams = true");
    for path in [
        "docs/a.mmd",
        "docs/a.svg",
        "docs/b.drawio",
        "docs/b.drawio.png",
        "docs/src/c.puml",
        "docs/img/c.png",
    ] {
        repo.write(path, "");
    }
    repo.write("docs/src/d.dot", "").write("web/d.png", "");

    assert_eq!(scan(&repo), ["docs/src/d.dot"]);
}

#[test]
fn an_instruction_file_may_fill_its_budget_but_not_exceed_it() {
    let repo = with_settings("instruction_max_bytes = 100");
    repo.write("AGENTS.md", "a".repeat(100))
        .write("web/CLAUDE.md", "a".repeat(101))
        .write("big.md", "a".repeat(500));

    assert_eq!(scan(&repo), ["web/CLAUDE.md"]);
}

#[test]
fn paths_that_an_instruction_file_names_must_exist() {
    let repo = with_settings("instruction_paths = true");
    repo.write("src/cli/main.rs", "").write(".gitignore", "dist/\n").write(
        "CLAUDE.md",
        "`src/cli/main.rs:12`, `main.rs`, `cli/`, `./src/`, `dist/`, `dist/app.js` and src/cli/main.rs.\n\
         `origin/main`, `/v1/orders`, `os.path`, `Node.js`, `src/**/*.py`, and/or https://example.com/a.md\n\
         `src/old`\n\
         `setup.py`\n\
         Read @docs/old_style.md first.\n\
         ```sh\n\
         python scripts/gone.py --fast\n\
         ```\n",
    );

    assert_eq!(scan(&repo), ["CLAUDE.md:3", "CLAUDE.md:4", "CLAUDE.md:5", "CLAUDE.md:7"]);
}

#[test]
fn the_gate_warns_of_the_links_that_a_change_adds_broken() {
    let repo = with_settings("links = true");
    repo.commit("README.md", "[old](old.md)\n")
        .switch("feature")
        .commit("README.md", "[new](new.md)\n[old](old.md)\n");

    repo.lessons(["gate", "--base", "main"]).succeeds().says("README.md:1").omits("old.md");
}
