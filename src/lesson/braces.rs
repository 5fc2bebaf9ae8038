//! Commas and braces in patterns: `a,{b,c}` is a list of two, and the second has two alternatives.

pub const MAX_ALTERNATIVES: usize = 256;

/// `a/{b,c}` as `a/b` and `a/c`; `None` if there are too many. As in a shell, braces with no
/// comma between them are plain text.
pub fn expand_braces(text: &str) -> Option<Vec<String>> {
    let (mut done, mut todo) = (Vec::new(), vec![text.to_owned()]);
    while let Some(text) = todo.pop() {
        match first_choice(&text) {
            None => done.push(text),
            Some((open, close)) => {
                let choices = split_outside_braces(&text[open + 1..close]).into_iter().rev();
                todo.extend(
                    choices
                        .map(|choice| [&text[..open], choice.trim(), &text[close + 1..]].concat()),
                );
            }
        }
        if done.len() + todo.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    Some(done)
}

/// The first pair of braces to close that has a comma of its own.
fn first_choice(text: &str) -> Option<(usize, usize)> {
    let mut open: Vec<(usize, bool)> = Vec::new();
    for (at, c) in text.char_indices() {
        match (c, open.last_mut()) {
            ('{', _) => open.push((at, false)),
            (',', Some((_, has_comma))) => *has_comma = true,
            ('}', Some((start, true))) => return Some((*start, at)),
            ('}', _) => drop(open.pop()),
            _ => {}
        }
    }
    None
}

fn split_outside_braces(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    text.split(|c| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    })
    .collect()
}

/// The items of a list that is written as one string: split at commas outside braces.
pub fn split_list(text: &str) -> Vec<&str> {
    let items = text.lines().flat_map(split_outside_braces);
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}
