//! Agents' instruction files: a rule for each list item or paragraph.

use super::markdown::{BlockPage, shortened, title_of};
use super::passages::{Rule, rules};
use super::rule_files::RuleFile;
use super::wording::obliges;
use super::{ImportBatch, Naming};
use crate::error::Result;
use crate::export::GENERATED;
use crate::lesson::{Kind, Lesson, LessonId};
use crate::text::count;

/// A briefing shows `fix` and not the body, so `fix` says as much of the rule as fits.
const MAX_FIX_CHARS: usize = 400;

pub fn add(batch: &mut ImportBatch, file: &RuleFile) -> Result<()> {
    let (page, name) = (BlockPage::parse(&file.text)?, file.name.as_str());
    if page.content.trim_start().starts_with(GENERATED) {
        batch.note(name, "left out: `git lessons export` wrote it");
        return Ok(());
    }
    batch.rule_files.push(name.to_owned());
    let paths = batch.patterns(name, file.globs.iter().cloned());
    // A README tells users what they can do, and only now and then what a developer must.
    let is_readme = name.to_lowercase().ends_with("readme.md");
    let is_rule = |rule: &Rule| rule.is_advice() && (!is_readme || obliges(&rule.text));
    let (rules, others): (Vec<Rule>, Vec<Rule>) =
        rules(&page.blocks).into_iter().partition(is_rule);
    if !others.is_empty() {
        let passages = count(others.len(), "passage");
        batch.note(name, format!("left out {passages} of description, set-up or reference"));
    } else if rules.is_empty() {
        batch.note(name, "has no rules");
    }
    for rule in rules {
        let title = title_of(&rule.text);
        let words = format!("{} {}", rule.text, rule.details.join("; "));
        let fix = shortened(words.trim_end(), MAX_FIX_CHARS);
        let is_cut = fix != words.trim_end();
        // As a trigger, "Testing" would bring its whole section to any task that says "tests".
        let (tags, triggers): (Vec<_>, Vec<_>) = rule
            .heading
            .into_iter()
            .partition(|heading| heading.chars().all(|c| c.is_ascii_alphanumeric()));
        let lesson = Lesson {
            tags: tags.iter().map(|tag| tag.to_lowercase()).collect(),
            fix: (fix.trim_end_matches(['.', ':', '。', '：']) != title).then_some(fix),
            triggers: page.value("description").into_iter().chain(triggers).collect(),
            paths: paths.clone(),
            source: Some(name.to_owned()),
            body: if rule.has_more || is_cut { rule.source } else { String::new() },
            ..Lesson::new(LessonId::from_title(&title), Kind::Rule, title)
        };
        batch.propose(name, &lesson, Naming::Made)?;
    }
    Ok(())
}
