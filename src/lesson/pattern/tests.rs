use super::*;
use crate::lesson::split_list;

fn patterns(list: &str) -> Patterns {
    split_list(list).into_iter().map(|text| text.parse().unwrap()).collect()
}

#[test]
fn patterns_match_as_the_format_says() {
    for (list, path, expected) in [
        ("app/orders.py", "app/orders.py", true),
        ("app/orders.py", "App/orders.py", false),
        ("orders.py", "app/orders.py", false),
        ("app", "app/a/b.py", true),
        ("./app/", "app/b.py", true),
        ("app", "apple/b.py", false),
        ("app/*.py", "app/a/b.py", false),
        ("app/**/*.py", "app/b.py", true),
        ("app/**/*.py", "app/a/b/c.py", true),
        ("crates/*/src", "crates/cli/src/a/main.rs", true),
        ("*.py", "a/b/c.py", true),
        ("/*.py", "a/c.py", false),
        ("**", "a/c.py", true),
        ("app/[id].tsx", "app/[id].tsx", true),
        ("app/[id]/*.tsx", "app/i/page.tsx", false),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", true),
        ("src/{a,b{1,2}}.rs", "src/b2.rs", true),
        ("src/*.{c,h}", "src/x.h", true),
        ("{{name}}/*.py", "{{name}}/x.py", true),
        ("C#/a.cs", "C#/a.cs", true),
        ("cart.py#Cart.total", "cart.py", true),
        ("src, !src/gen", "src/gen/a.rs", false),
        ("src, !src/gen, src/gen/keep.rs", "src/gen/keep.rs", true),
        ("文档/*.md", "文档/说 明.md", true),
    ] {
        assert_eq!(patterns(list).matches(path.as_bytes()), expected, "{list} on {path}");
    }
}

#[test]
fn a_pattern_inside_a_submodule_covers_its_gitlink() {
    assert!(patterns("vendor/lib/src/*.c").covers(b"vendor/lib", true));
    assert!(!patterns("vendor/library").covers(b"vendor/lib", true));
}

#[test]
fn braces_that_would_explode_are_refused() {
    let error = "{a,b}".repeat(40).parse::<Pattern>().unwrap_err();
    assert!(error.message.contains("more than 256 alternatives"));
}

proptest::proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn a_mangled_pattern_is_refused_or_compiles_and_keeps_to_its_roots(
        text in crate::fuzz::mutated(&["app/**/*.{py,js}", "!a/[id]/?.tsx", "*.md#Head", "a/b"]),
        path in crate::fuzz::mutated(&["app/x/y.py", "a/[id]/b.tsx", "a/b/c.md"]),
    ) {
        let Ok(pattern) = text.parse::<Pattern>() else { return Ok(()) };
        let mut wildcards = pattern.alternatives.iter().filter_map(|one| one.wildcard.as_ref());
        proptest::prop_assert!(wildcards.all(|wildcard| wildcard.compile().is_some()));
        proptest::prop_assert!(!pattern.matches(path.as_bytes()) || pattern.roots().any(|root| path.starts_with(root)));
    }
}
