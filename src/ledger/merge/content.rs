//! Merging one file that both sides changed: a lesson, the settings, or anything else.

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, TableLike};

use super::values::{Clash, Sides, merge_lists};
use crate::git::merge_lines;
use crate::lesson::{Document, LessonId};

/// By line if that is clean; otherwise the remote's, whole.
pub(super) fn plain(texts: Sides<&[u8]>, clashes: &mut Vec<Clash>) -> Vec<u8> {
    cleanly_by_line(texts).unwrap_or_else(|| {
        clashes.push(Clash::Whole);
        texts.remote.to_vec()
    })
}

fn cleanly_by_line(texts: Sides<&[u8]>) -> Option<Vec<u8>> {
    if texts.local.contains(&0) || texts.remote.contains(&0) {
        return None;
    }
    let merged = merge_lines(texts.base, texts.local, texts.remote);
    merged.is_clean.then_some(merged.text)
}

pub(super) fn lesson(id: &LessonId, texts: Sides<&[u8]>, clashes: &mut Vec<Clash>) -> Vec<u8> {
    let parse = |text: &[u8]| Document::parse(id.clone(), text).ok();
    let (Some(local), Some(remote)) = (parse(texts.local), parse(texts.remote)) else {
        return plain(texts, clashes);
    };
    let merged = merge_documents(parse(texts.base).as_ref(), &local, &remote, clashes);
    merged.text().into()
}

/// Key by key, and the body by line. Comments survive as far as they can.
pub fn merge_documents(
    base: Option<&Document>,
    local: &Document,
    remote: &Document,
    clashes: &mut Vec<Clash>,
) -> Document {
    let documents = Sides { base, local: Some(local), remote: Some(remote) };
    let keys =
        front_matter(&documents.map(|it| it.map(Document::keys).unwrap_or_default()), clashes);
    let body = body(documents.map(|it| it.map_or("", |it| &it.lesson().body)), clashes);

    let id = &remote.lesson().id;
    // Where it comes to the same, this keeps the comments of both sides.
    let by_line = cleanly_by_line(documents.map(|it| it.map_or("", Document::text).as_bytes()))
        .and_then(|text| Document::parse(id.clone(), &text).ok())
        .filter(|merged| merged.keys() == keys && merged.lesson().body == body);
    by_line
        .or_else(|| remote.with_keys(&keys, &body).ok())
        .or_else(|| Document::from_keys(id.clone(), &keys, &body).ok())
        .unwrap_or_else(|| {
            clashes.push(Clash::Whole);
            remote.clone()
        })
}

fn front_matter(keys: &Sides<Map<String, Value>>, clashes: &mut Vec<Clash>) -> Map<String, Value> {
    let only_ours = keys.local.keys().filter(|key| !keys.remote.contains_key(*key));
    let mut merged = Map::new();
    for key in keys.remote.keys().chain(only_ours) {
        let values = keys.map(|side| side.get(key));
        let lists = values.map(|value| value.map_or(Some(&[][..]), |it| Some(it.as_array()?)));
        let value = if let Some(value) = values.uncontested() {
            value.cloned()
        } else if let Some(lists) = lists.all() {
            Some(merge_lists(lists)).filter(|list| !list.is_empty()).map(Value::Array)
        } else {
            clashes.push(clash(format!("`{key}`"), values));
            values.remote.cloned()
        };
        merged.extend(value.map(|value| (key.clone(), value)));
    }
    merged
}

fn body(bodies: Sides<&str>, clashes: &mut Vec<Clash>) -> String {
    let lines = bodies.map(|body| format!("{body}\n"));
    let merged =
        merge_lines(lines.base.as_bytes(), lines.local.as_bytes(), lines.remote.as_bytes());
    let text = String::from_utf8_lossy(&merged.text).trim_matches('\n').to_owned();
    if !merged.is_clean {
        let first_not_in = |body: &str, other: &str| {
            let other: std::collections::HashSet<&str> = other.lines().collect();
            body.lines().find(|line| !other.contains(line)).map(String::from)
        };
        clashes.push(Clash::Value {
            key: "the same lines of the body".into(),
            local: first_not_in(bodies.local, &text),
            remote: first_not_in(&text, bodies.local),
        });
    }
    text
}

pub(super) fn settings(texts: Sides<&[u8]>, clashes: &mut Vec<Clash>) -> Vec<u8> {
    let meaning = |text: &[u8]| toml::from_slice::<toml::Table>(text).ok();
    let layout = |text| str::from_utf8(text).ok()?.parse::<DocumentMut>().ok();
    let tables = texts.map(|text| meaning(text).unwrap_or_default());
    let (Some(local), Some(mut merged)) = (layout(texts.local), layout(texts.remote)) else {
        return plain(texts, clashes);
    };
    table(tables.map(|table| table), local.as_table(), merged.as_table_mut(), "", clashes);
    let merged = merged.to_string().into_bytes();
    cleanly_by_line(texts).filter(|by_line| meaning(by_line) == meaning(&merged)).unwrap_or(merged)
}

/// Brings our changes to `tables` into `merged`, which starts as the remote's. `local` is our
/// side with its comments.
fn table(
    tables: Sides<&toml::Table>,
    local: &dyn TableLike,
    merged: &mut dyn TableLike,
    prefix: &str,
    clashes: &mut Vec<Clash>,
) {
    let empty = toml::Table::new();
    let removed = tables.base.keys().filter(|key| !tables.local.contains_key(*key));
    for key in tables.local.keys().chain(removed) {
        let values = tables.map(|side| side.get(key));
        let lists = values.map(|value| value.map_or(Some(&[][..]), |it| Some(it.as_array()?)));
        let inner = values.map(|value| value.map_or(Some(&empty), toml::Value::as_table));
        if values.local == values.base || values.local == values.remote {
            continue;
        }
        if let (Some(inner), Some(ours), Some(into)) = (
            inner.all(),
            local.get(key).and_then(Item::as_table_like),
            merged.get_mut(key).and_then(Item::as_table_like_mut),
        ) {
            table(inner, ours, into, &format!("{prefix}{key}."), clashes);
        } else if values.remote == values.base {
            match local.get(key) {
                Some(item) => merged.insert(key, item.clone()),
                None => merged.remove(key),
            };
        } else if let Some(list) = lists.all().map(merge_lists)
            && let Ok(list) = toml::Value::Array(list).to_string().parse()
        {
            merged.insert(key, Item::Value(list));
        } else {
            clashes.push(clash(format!("`{prefix}{key}`"), values));
        }
    }
}

fn clash<T: ToString>(key: String, values: Sides<Option<&T>>) -> Clash {
    let Sides { local, remote, .. } = values.map(|value| value.map(T::to_string));
    Clash::Value { key, local, remote }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lessons(base: &str, local: &str, remote: &str) -> (String, Vec<Clash>) {
        let texts = Sides { base, local, remote }.map(|it| format!("---\ntype: rule\n{it}"));
        let mut clashes = Vec::new();
        let merged = lesson(&LessonId::default(), texts.map(|it| it.as_bytes()), &mut clashes);
        (String::from_utf8(merged).unwrap().replacen("---\ntype: rule\n", "", 1), clashes)
    }

    #[test]
    fn neighbouring_keys_and_one_list_merge_without_a_clash() {
        let merged = lessons(
            "title: T\nfix: old\ntags: [a, b]\n---\n",
            "title: Mine\nfix: old\ntags: [a, c]\nowner: me\n---\n",
            "title: T\nfix: new\ntags: [a, b, d]\n---\n",
        );
        assert_eq!(
            merged,
            ("title: Mine\nfix: new\ntags: [a, d, c]\nowner: me\n---\n".into(), vec![])
        );
    }

    #[test]
    fn a_check_is_one_value_even_where_its_lines_would_merge() {
        let check = |run, expect| {
            format!("title: T\ncheck:\n  run: {run}\n  # a\n  # b\n  expect: {expect}\n---\n")
        };
        let (merged, clashes) = lessons(&check("a", "ok"), &check("b", "ok"), &check("a", "fine"));
        assert_eq!(merged, check("a", "fine"));
        assert!(matches!(&clashes[..], [Clash::Value { key, .. }] if key == "`check`"));
    }

    #[test]
    fn only_the_contested_lines_of_a_body_give_way() {
        let body = |first, last| format!("title: T\n---\n{first}\n\nsame\n\n{last}\n");
        let (merged, clashes) = lessons(&body("a", "z"), &body("A", "mine"), &body("a", "yours"));
        assert_eq!(merged, body("A", "yours"));
        assert!(clashes[0].to_string().ends_with("theirs: yours\n  yours:  mine"), "{clashes:?}");
    }

    #[test]
    fn a_comment_of_ours_survives_their_edit() {
        let (merged, _) =
            lessons("title: T\n---\nold\n", "# why\ntitle: T\n---\nold\n", "title: T\n---\nnew\n");
        assert_eq!(merged, "# why\ntitle: T\n---\nnew\n");
    }

    #[test]
    fn saving_with_other_line_ends_contests_nothing() {
        let (merged, clashes) =
            lessons("title: T\n---\na\n", "title: T\r\n---\r\na\r\nb\r\n", "title: U\n---\na\n");
        assert_eq!((merged.as_str(), clashes), ("title: U\n---\na\nb\n", vec![]));
    }

    #[test]
    fn settings_merge_by_key_and_by_table() {
        let texts = Sides {
            base: "format = 1\ntags = [\"a\"]\nn = 1\nold = true\n",
            local: "format = 1\ntags = [\"a\", \"b\"]\nn = 2\n[packs.x]\nurl = \"x\"\n",
            remote: "format = 1 # kept\ntags = ['c']\nn = 3\nold = true\n[packs.y]\nurl = 'y'\n",
        };
        let mut clashes = Vec::new();
        let merged =
            String::from_utf8(settings(texts.map(|it| it.as_bytes()), &mut clashes)).unwrap();
        let wanted = "format = 1\ntags = ['c', 'b']\nn = 3\npacks = { x.url = 'x', y.url = 'y' }";
        assert_eq!(merged.parse::<toml::Table>(), wanted.parse());
        assert!(merged.contains("# kept"));
        assert!(matches!(&clashes[..], [Clash::Value { key, .. }] if key == "`n`"));
    }
}
