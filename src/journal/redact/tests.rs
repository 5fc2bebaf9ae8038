use proptest::prelude::*;

use super::*;
use crate::fingerprint::fingerprints;

fn redacted(text: &str) -> String {
    Redactor::new(&["Corp.Test".to_owned()]).text(text)
}

/// A random-looking string that is the same in every run.
fn random(alphabet: &str, length: usize, seed: usize) -> String {
    let pick = |index: usize| {
        digest(&[&format!("{seed} {index}")]).unsigned_abs() as usize % alphabet.len()
    };
    (0..length).map(|index| char::from(alphabet.as_bytes()[pick(index)])).collect()
}

#[test]
fn ids_hashes_paths_and_code_are_left_alone() {
    for text in [
        "commit 3b04012291a0ef0cc9c28bef9d8991798ef81189, v1.2.0-14-g3b04012291a0ef0cc9c28bef",
        "sha256:384e9530e99733805bc2c98a596ab23e67d4c29a6ef263cdc1c89b3bcd022c69",
        "session 1ecba475-5b18-4058-a0cb-e87703f6f792 in target/debug/deps/git_lessons-9d4f2ba61cebae84",
        "--- FAIL: TestResetCmd_NotGitRepo AbstractSingletonProxyFactoryBean getUserByIdOrThrowIfMissing",
        "x86_64-unknown-linux-gnu/lib/rustlib src/pkg/cmd/http2/h2c/tls13/x509 ERR_OSSL_EVP_UNSUPPORTED",
        "3-5_workflow-fanout-20260805T151857 convertUtf8ToUtf16AndBase64String",
        "XMLHttpRequestEventTarget test_utf8_to_utf16le_bom SSL_CTX_set_tlsext_ticket_key_cb",
        "git@github.com:a/b.git react@18.2.0-beta.rc icon@2x.png @scope/name",
        "logo@dark.png +page@item.svelte https://example.org:443/@scope/name",
        "--- PASS: TestUtf8Decode, KeyError: 'user12345', duplicate key order_12345",
        "PWD=/home/a1/shop2 max_tokens=100000000 token_count: 123456789 auth_url=https://a1.test/b",
        "password_file=/run/secrets/db1 DB_PASSWORD=$PASSWORD <password>${env.P}</password>",
        "fn login(password: String) failed: the password is wrong; Unexpected token: ')'; 3 passed",
    ] {
        assert_eq!(redacted(text), text);
    }
}

#[test]
fn a_label_gives_a_plain_password_away() {
    let value = ["hunter", "22x"].concat();
    for template in [
        "password: {}",
        "DB_PASSWORD={}",
        "{\"password\": \"{}\"}",
        "login --password {} now",
        "mysql -u root -p{} shop",
        "sshpass -p {} ssh a",
        "my password is {}",
        "postgres://app:{}@db/shop",
        "curl -u me:{} a",
        "Cookie: sid={}",
        "password:\n  {}",
        "password:\n\n  {}",
        "SECRET_KEY_BASE={}",
        "API_KEY_PROD={}",
        "GITHUB_TOKEN_RO: {}",
        "DB_PASSWORD2={}",
        "DBPASS={}",
        "Server=db;Uid=sa;Pwd={};",
        "GET /maps?key={}",
        "'password' => '{}'",
        "<password>{}</password>",
        "password: str = \"{}\"",
        "{\"Cookie\": \"sid={}\"}",
        "DB_PASSWORD='${}'",
        "postgres://app:a/{}@db",
        "docker login -u me -p {} registry",
        "redis-cli -a {} ping",
        "CREATE USER app IDENTIFIED BY '{}';",
        "pass\x1b[0mword={}",
    ] {
        let clean = redacted(&template.replace("{}", &value));
        assert!(!clean.contains(&value) && clean.contains(SECRET), "{clean}");
    }
}

#[test]
fn emails_and_chosen_domains_go() {
    assert_eq!(
        redacted("<ann.b+x@mail.example.org>, https://CI.corp.test/job."),
        "<[email]>, https://[domain]/job."
    );
}

#[test]
fn a_private_key_goes_even_without_one_of_its_ends() {
    let (begin, end) = (
        ["-----BEGIN RSA PRIVATE", " KEY-----"].concat(),
        ["-----END RSA PRIVATE", " KEY-----"].concat(),
    );
    assert_eq!(redacted(&format!("key:\n{begin}\nabc\ndef")), "key:\n[secret]");
    assert_eq!(redacted(&format!("(cut)\nabc\ndef\n{end}\nok")), "(cut)[secret]\nok");
}

#[test]
fn nearly_all_random_strings_go_without_a_label() {
    let (lower, digits) = ("abcdefghijklmnopqrstuvwxyz", "0123456789");
    let base62 = format!("{lower}{}{digits}", lower.to_uppercase());
    let kinds = [
        (base62.clone(), 24, 98),
        (base62.clone(), 32, 99),
        (format!("{base62}+/"), 40, 99),
        (format!("{base62}-_"), 43, 99),
        (format!("{lower}{digits}"), 32, 95),
    ];
    for (alphabet, length, percent) in kinds {
        let caught = (0..1000)
            .map(|seed| random(&alphabet, length, seed))
            .filter(|token| !redacted(&format!("use {token} now")).contains(token))
            .count();
        eprintln!("{length} of {}: {caught} in 1000", alphabet.len());
        assert!(caught >= percent * 10, "{length} of {}: {caught} in 1000", alphabet.len());
    }
}

#[test]
fn an_error_in_the_middle_of_a_long_output_is_kept() {
    let noise = "   Compiling something v1.0.0\n".repeat(2000);
    let kept = excerpt(
        format!("{noise}error[E0425]: no `x`\n --> a.rs:1:1\n{noise}the end\n"),
        Keep::FAILURE,
    );
    assert!(
        kept.contains("error[E0425]: no `x`\n --> a.rs:1:1")
            && kept.ends_with("the end\n")
            && kept.len() < 5000
    );
}

#[test]
fn a_known_error_is_kept_before_lines_that_only_speak_of_failure() {
    let (log, teardown) = ("WARNING request failed, retrying\n".repeat(500), "done\n".repeat(900));
    let output = format!("{log}E   KeyError: 'ledger'\n\napp.py:3: KeyError\n{teardown}");
    let kept = excerpt(output.clone(), Keep::FAILURE);
    assert_eq!(fingerprints(&kept), fingerprints(&output));
    assert!(kept.len() < 8300);
}

proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn a_token_goes_whatever_is_around_it(around in "(é|@|password|--|=|:| |\n|'|\\\\|mysql -p|PRIVATE KEY|-----|BEGIN |a\\.b|corp\\.test){0,30}") {
        let token = ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat();
        let clean = excerpt(redacted(&format!("{around} {token} {}", around.repeat(20))), Keep::OUTPUT);
        prop_assert!(!clean.contains("a1B2c3"));
    }
}
