//! The words with which our hook keeps an agent from stopping. Some agents send them back as a
//! prompt, which must be neither briefed nor journaled as a person's.

pub const QUESTION: &str = "git lessons asks, once a session: what did this work teach?";
pub const BROKEN: &str = "git lessons: your change breaks a lesson, so the work is not done";

pub fn is_our_objection(prompt: &str) -> bool {
    prompt.contains(QUESTION) || prompt.contains(BROKEN)
}
