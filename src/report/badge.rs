//! An SVG badge: how many of the lessons that can be proven are.

use super::Figures;
use crate::verdict::State;

const LABEL: &str = "lessons";

pub fn badge(figures: &Figures) -> String {
    let count = |wanted: fn(State) -> bool| -> usize {
        figures.states.iter().filter(|(state, _)| wanted(**state)).map(|(_, count)| count).sum()
    };
    let (proven, drifted) = (count(|state| state == State::Proven), count(State::is_drift));
    let (message, colour) = match (proven, drifted) {
        (0, 0) => ("none to prove".to_owned(), "#6e7781"),
        (_, 0) => (format!("{proven} proven"), "#1a7f37"),
        _ => (format!("{proven} of {} proven", proven + drifted), "#cf222e"),
    };
    // Near enough for 11-pixel Verdana; `textLength` makes the text fit whatever the font.
    let [left, right] = [LABEL, &message].map(|text| text.len() * 13 / 2);
    let (split, width) = (left + 12, left + right + 24);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{LABEL}: {message}">
<clipPath id="round"><rect width="{width}" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="{width}" height="20" fill="{colour}"/><rect width="{split}" height="20" fill="#444d56"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="6" y="14" textLength="{left}">{LABEL}</text>
<text x="{}" y="14" textLength="{right}">{message}</text>
</g>
</svg>
"##,
        split + 6
    )
}
