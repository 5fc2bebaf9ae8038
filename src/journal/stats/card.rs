//! A picture of a week, month or year. It is drawn from counts and dates alone, so it can be
//! shared.

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::{GroupStats, tally};
use crate::error::{Code, Context, Result};
use crate::journal::recall::day;
use crate::journal::store::{Journal, seconds};

const WIDTH: f64 = 720.0;
const MARGIN: f64 = 32.0;
const BASELINE: f64 = 300.0;
const TALLEST: f64 = 110.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Period {
    Week,
    Month,
    Year,
}

impl Period {
    /// The number of bars, and the days in each.
    fn bars(self) -> (i32, i32) {
        match self {
            Period::Week => (7, 1),
            Period::Month => (30, 1),
            Period::Year => (52, 7),
        }
    }
}

/// The period that ends with the journal's latest event, as SVG.
pub fn card(journal: &Journal, period: Period) -> Result<String> {
    let latest: Option<i64> =
        journal.db.query_row("SELECT max(last) FROM sessions", [], |row| row.get(0))?;
    let last = day(latest.map_or_else(jiff::Timestamp::now, seconds));
    let (bars, days) = period.bars();
    let first = last.saturating_sub((bars * days - 1).days());
    let since = first
        .to_zoned_datetime(TimeZone::UTC)
        .context(Code::InvalidInput, "the journal's dates are out of range")?
        .timestamp();
    let total = tally(journal, Some(since), &|_, _| String::new())?.pop().unwrap_or_default();
    let bar_of = |date: Date| (date - first).get_days() / days;
    let groups = tally(journal, Some(since), &|_, event| bar_of(day(event.time)).to_string())?;
    let (figures, bars) = (figures(&total), chart(&groups, bars));
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} 350" width="{WIDTH}" height="350" role="img" font-family="system-ui, sans-serif">
<title>A {period} with coding agents</title>
<rect width="100%" height="100%" rx="12" fill="#14181f"/>
<text x="{MARGIN}" y="50" font-size="22" font-weight="600" fill="#f0f3f6">A {period} with coding agents</text>
<text x="688" y="50" font-size="13" text-anchor="end" fill="#9ea7b3">{first} to {last}</text>
{figures}{bars}<text x="{MARGIN}" y="328" font-size="12" fill="#9ea7b3"><tspan fill="#58a6ff">■</tspan> commands <tspan dx="8" fill="#ff9467">■</tspan> failed</text>
<text x="688" y="328" font-size="12" text-anchor="end" fill="#9ea7b3">git lessons</text>
</svg>
"##
    ))
}

fn figures(total: &GroupStats) -> String {
    let checked = total
        .checked_share
        .map_or_else(|| "too few".to_owned(), |share| format!("{:.0}%", share * 100.0));
    let figures = [
        (total.sessions.to_string(), "sessions"),
        (total.rounded_tokens(), "tokens"),
        (total.shell_commands.to_string(), "commands"),
        (total.failed_commands.to_string(), "failed"),
        (total.recurring_errors.to_string(), "repeat errors"),
        (checked, "edits checked"),
    ];
    let step = (WIDTH - 2.0 * MARGIN) / figures.len() as f64;
    let draw = |(index, (value, label)): (usize, &(String, &str))| {
        let x = MARGIN + step * index as f64;
        format!(
            "<text x=\"{x:.0}\" y=\"118\" font-size=\"26\" font-weight=\"600\" fill=\"#f0f3f6\">{value}</text>\n\
             <text x=\"{x:.0}\" y=\"140\" font-size=\"13\" fill=\"#9ea7b3\">{label}</text>\n"
        )
    };
    figures.iter().enumerate().map(draw).collect()
}

/// `groups` are named for the number of their bar.
fn chart(groups: &[GroupStats], bars: i32) -> String {
    let most = groups.iter().map(|group| group.shell_commands).max().unwrap_or(0).max(1) as f64;
    let step = (WIDTH - 2.0 * MARGIN) / f64::from(bars);
    let rectangle = |bar: i32, height: f64, colour: &str| {
        let (x, y, width) = (MARGIN + step * f64::from(bar), BASELINE - height, step * 0.8);
        format!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" \
             height=\"{height:.1}\" fill=\"{colour}\"/>\n"
        )
    };
    let mut chart = String::new();
    for bar in 0..bars {
        chart += &rectangle(bar, 1.0, "#3d444d");
        if let Some(group) = groups.iter().find(|group| group.name == bar.to_string()) {
            chart += &rectangle(bar, TALLEST * group.shell_commands as f64 / most, "#58a6ff");
            chart += &rectangle(bar, TALLEST * group.failed_commands as f64 / most, "#ff9467");
        }
    }
    chart
}
