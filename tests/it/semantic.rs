//! Retrieval by meaning, with a toy model in which two given words mean the same.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use serde_json::{Map, json};

use crate::brief::{add, briefed, with};
use crate::sandbox::{Run, Sandbox};

const SYNONYMS: [&str; 2] = ["hammering", "throttle"];
const WIDTH: usize = 32;

/// Writes a one-layer BERT whose layer changes nothing, and in which any other word means its
/// first letter.
fn toy_model(repo: &Sandbox) -> Sandbox {
    let letters = || ('a'..='z').zip(0..);
    let mut pieces: Vec<(String, Option<usize>)> =
        ["[UNK]", "[CLS]", "[SEP]"].map(|mark| (mark.into(), None)).into();
    pieces.extend(letters().map(|(letter, meaning)| (letter.into(), Some(meaning))));
    pieces.extend(letters().map(|(letter, _)| (format!("##{letter}"), None)));
    pieces.extend(SYNONYMS.map(|word| (word.into(), Some(WIDTH - 1))));
    let row = |meaning: Option<usize>| (0..WIDTH).map(move |at| f32::from(meaning == Some(at)));

    let zeros = |rows: usize| (vec![rows, WIDTH], vec![0.0; rows * WIDTH]);
    let words = pieces.iter().flat_map(|(_, meaning)| row(*meaning)).collect();
    let mut tensors = vec![
        ("embeddings.word_embeddings.weight".to_owned(), (vec![pieces.len(), WIDTH], words)),
        ("embeddings.position_embeddings.weight".to_owned(), zeros(512)),
        ("embeddings.token_type_embeddings.weight".to_owned(), zeros(2)),
    ];
    let layer = |part| format!("encoder.layer.0.{part}");
    let linears = [
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "intermediate.dense",
        "output.dense",
    ];
    let norms = [
        "embeddings.LayerNorm".into(),
        layer("attention.output.LayerNorm"),
        layer("output.LayerNorm"),
    ];
    let weights = linears.map(|part| (layer(part), zeros(WIDTH))).into_iter();
    for (name, weight) in weights.chain(norms.map(|name| (name, (vec![WIDTH], vec![1.0; WIDTH])))) {
        tensors.push((format!("{name}.weight"), weight));
        tensors.push((format!("{name}.bias"), (vec![WIDTH], vec![0.0; WIDTH])));
    }

    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, (shape, values)) in tensors {
        let offsets = [data.len(), data.len() + 4 * values.len()];
        header.insert(name, json!({"dtype": "F32", "shape": shape, "data_offsets": offsets}));
        data.extend(values.into_iter().flat_map(f32::to_le_bytes));
    }
    let header = serde_json::to_vec(&header).unwrap();
    let vocab: Map<_, _> =
        pieces.iter().zip(0..).map(|((piece, _), id)| (piece.clone(), json!(id))).collect();
    let config = json!({"model_type": "bert", "hidden_act": "gelu", "vocab_size": vocab.len(),
        "num_attention_heads": 2, "num_hidden_layers": 1, "layer_norm_eps": 1e-12});
    let tokenizer = json!({
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordPiece", "vocab": vocab, "unk_token": "[UNK]",
            "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
    });
    let model = repo.beside("toy");
    model.write("config.json", config.to_string()).write("tokenizer.json", tokenizer.to_string());
    model.write(
        "model.safetensors",
        [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat(),
    );
    model
}

fn turn_on(repo: &Sandbox, model: &str) -> Run {
    repo.lessons(["init", "--semantic", "--model", model])
}

fn with_meaning() -> Sandbox {
    let repo = with(&[
        ("limit", "title: Throttle"),
        ("zh", "title: 缓存穿透会压垮数据库"),
        ("zebra", "title: Zebra"),
    ]);
    turn_on(&repo, toy_model(&repo).path()).succeeds().says("3 lessons");
    repo
}

#[test]
fn meaning_finds_what_words_miss_until_it_is_turned_off() {
    let repo = with_meaning();
    assert_eq!(briefed(&repo, &["hammering"]), ["limit"]);
    repo.lessons(["brief", "hammering", "--explain"]).says("(meaning)");
    repo.lessons(["search", "hammering"]).says("limit").omits("zebra");
    repo.lessons(["init", "--no-semantic"]).succeeds();
    assert_eq!(briefed(&repo, &["hammering"]), [""; 0]);
}

#[test]
fn a_script_that_the_model_cannot_read_is_still_matched_by_words() {
    assert_eq!(briefed(&with_meaning(), &["给数据库加一层缓存"]), ["zh"]);
}

#[test]
fn a_changed_lesson_is_embedded_once_and_a_backlog_is_not_waited_for() {
    let repo = with_meaning();
    add(&repo, &[("zebra", "title: Throttle throttle")]);
    assert_eq!(briefed(&repo, &["hammering"]), ["limit", "zebra"]);
    turn_on(&repo, "../toy").omits("embed");

    let backlog: Vec<_> = (0..70).map(|n| (format!("n{n}"), format!("title: Quota {n}"))).collect();
    add(
        &repo,
        &backlog.iter().map(|(id, front)| (id.as_str(), front.as_str())).collect::<Vec<_>>(),
    );
    repo.lessons(["brief", "hammering"])
        .says("[limit]")
        .says("38 lessons are matched by words alone");
    turn_on(&repo, "../toy").says("38 lessons");
}

#[test]
fn a_hook_embeds_only_one_new_lesson() {
    let repo = with_meaning();
    add(&repo, &[("a", "title: Apple"), ("b", "title: Berry"), ("c", "title: Cherry")]);
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s",
        "cwd": repo.path(), "prompt": "hammering"});
    repo.lessons_with_input(["hook", "prompt"], prompt.to_string()).succeeds().says("[limit]");
    turn_on(&repo, "../toy").says("embed 2 lessons");
}

#[test]
fn without_its_model_a_briefing_uses_words_and_says_so() {
    let repo = with_meaning();
    fs::remove_dir_all(repo.home().join(".cache/git-lessons")).unwrap();
    repo.lessons(["brief", "throttle"])
        .succeeds()
        .says("[limit]")
        .says("words alone")
        .says("init --semantic");
}

#[test]
fn a_model_that_cannot_run_is_refused_and_the_one_before_it_stays() {
    let repo = with_meaning();
    turn_on(&repo, "../missing").exits(2).says("neither a folder nor");
    toy_model(&repo).write("model.safetensors", "cut short");
    turn_on(&repo, "../toy").exits(2).says("cannot use the model");
    assert_eq!(briefed(&repo, &["hammering"]), ["limit"]);
}

#[test]
fn a_model_is_downloaded_once_and_only_by_init() {
    let repo = with(&[("limit", "title: Throttle")]);
    let model = toy_model(&repo).path().to_owned();
    let hub = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let repo = repo.with_env("HF_ENDPOINT", &format!("http://{}", hub.server_addr()));
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&requests);
    thread::spawn(move || {
        for request in hub.incoming_requests() {
            counter.fetch_add(1, Ordering::SeqCst);
            let file = request.url().strip_prefix("/acme/toy/resolve/main/");
            let body = file.map(|file| fs::read(format!("{model}/{file}")).unwrap());
            let status = if body.is_some() { 200 } else { 404 };
            request
                .respond(
                    tiny_http::Response::from_data(body.unwrap_or_default())
                        .with_status_code(status),
                )
                .unwrap();
        }
    });

    turn_on(&repo, "acme/other").exits(2).says("404");
    turn_on(&repo, "acme/toy").succeeds();
    turn_on(&repo, "acme/toy").succeeds();
    assert_eq!(briefed(&repo, &["hammering"]), ["limit"]);
    fs::remove_dir_all(repo.home().join(".cache/git-lessons")).unwrap();
    assert_eq!(briefed(&repo, &["hammering"]), [""; 0]);
    assert_eq!(requests.load(Ordering::SeqCst), 1 + 3);
}
