//! The words with which our hook keeps an agent from stopping. Some agents send them back as a
//! prompt, which must be neither briefed nor journaled as a person's.

pub const QUESTION: &str = "git lessons asks, once a session: what did this work teach?";

pub fn is_our_objection(prompt: &str) -> bool {
    prompt.contains(QUESTION)
}
