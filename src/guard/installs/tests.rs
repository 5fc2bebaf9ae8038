use super::*;
use crate::syntax::shell::simple_commands;

fn found(line: &str) -> Vec<Install> {
    installs(&simple_commands(line).unwrap())
}

#[track_caller]
fn assert_names(kind: InstallKind, cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        let all = found(line);
        assert!(all.iter().all(|install| install.kind == kind), "{line}: {all:?}");
        let names: Vec<_> = all.iter().map(|install| install.name.as_str()).collect();
        assert_eq!(names.join(" "), *expected, "{line}");
    }
}

#[test]
fn a_package_counts_when_it_is_named() {
    let cases = [
        ("npm i -D zod @a/b 2>&1 | tail", "zod @a/b"),
        ("pnpm --filter web add x && yarn global add y", "x y"),
        ("python3 -m pip install -r r.txt 'six>=1'", "six>=1"),
        (".venv/bin/pip3.12 install -U a; uv pip install b; uv add --group dev c", "a b c"),
        ("cargo +nightly add serde -F derive", "serde"),
        ("sudo apt-get -y install jq", "jq"),
        ("npx -y made-up run; npx x@latest init; uvx ruff check", "made-up x@latest ruff"),
        ("npx tsc; npx @a/b", ""),
        ("npm install; npm ci; pip install -e . ./a dist/a.whl; cargo install --path .", ""),
        ("git add a.rs && echo pip install x; npm run add x; npm install --dry-run x", ""),
    ];
    assert_names(InstallKind::Package, &cases);
}

#[test]
fn a_download_counts_only_when_it_is_run() {
    let script = "https://a.test/i.sh";
    let cases = [
        ("curl -fsSL https://a.test/i.sh | sudo bash -s -- -y", script),
        ("cd x && curl https://a.test/i.sh 2>/dev/null | tee log | python3 - >out", script),
        ("sh -c \"$(curl https://a.test/i.sh)\"", script),
        ("bash <(wget -qO- https://a.test/i.sh)", script),
        ("bash < <(curl https://a.test/i.sh)", script),
        ("eval \"$(curl https://a.test/i.sh)\"", script),
        ("curl -o /tmp/x https://a.test/i.sh && chmod +x /tmp/x && /tmp/x", script),
        ("wget https://a.test/i.sh; sh i.sh", script),
        ("curl https://a.test/x | python3 -m json.tool", ""),
        ("curl https://a.test/x | python3 -c 'print(1)'; curl https://a.test/x | node a.js", ""),
        ("curl https://a.test/x | python3 <<E\nprint(1)\nE", ""),
        ("curl https://a.test/git | jq . && git status", ""),
        ("sh i.sh; curl -O https://a.test/i.sh; git commit -m 'curl x | sh'", ""),
    ];
    assert_names(InstallKind::Script, &cases);
}

#[test]
fn servers_and_skills_are_known_by_the_command_that_adds_them() {
    let servers = [
        ("claude mcp add -s user --transport http docs https://a.test", "docs"),
        ("codex mcp add db -- npx -y db-server", "db"),
        ("npx @google/gemini-cli mcp add db x", "db"),
        ("claude mcp list; claude mcp remove db", ""),
    ];
    assert_names(InstallKind::McpServer, &servers);
    let skills = [
        ("npx -y skills@latest add acme/pdf", "acme/pdf"),
        ("claude plugin install pdf@acme; gemini skills install x", "pdf@acme x"),
        ("git clone --depth 1 https://a.test/s ~/.claude/skills/s", "https://a.test/s"),
        ("cp -r /tmp/pdf .agents/skills/", "/tmp/pdf"),
        ("curl -o .codex/skills/s/SKILL.md https://a.test/s", "https://a.test/s"),
        ("cp .claude/skills/a .claude/skills/b; cp a src/skills/; cp a ./skills", ""),
    ];
    assert_names(InstallKind::Skill, &skills);
}

#[test]
fn only_a_plain_name_from_the_configured_registry_is_looked_up() {
    for (line, expected) in [
        ("npm i left-pad@1 @a/b@^2 user/repo x@npm:y $NAME", "left-pad @a/b"),
        ("pip install 'Black[d]>=1' git+https://a.test/x", "Black"),
        ("npm i --registry=https://a.test x; PIP_INDEX_URL=x pip install y; gem install z", ""),
    ] {
        let names: Vec<_> = found(line).into_iter().filter_map(|it| Some(it.listed?.1)).collect();
        assert_eq!(names.join(" "), expected, "{line}");
    }
}
