//! Times the guards, on the sources of this project's dependencies.
//!
//! Run it with `cargo bench --bench scan`, or add `--` and some of: `names`, which needs ripgrep on
//! the PATH; `patterns`, which needs ast-grep; and `guarded`.

mod codebase;
#[path = "../common/mod.rs"]
pub mod common;
mod names;
mod patterns;

fn main() {
    let parts: [(&str, fn()); 3] = [
        ("names", names::beside_ripgrep),
        ("patterns", patterns::beside_ast_grep),
        ("guarded", patterns::hook_and_gate),
    ];
    common::chosen(&parts).into_iter().for_each(|part| part());
}
