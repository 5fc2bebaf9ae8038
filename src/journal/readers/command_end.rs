//! How each agent words the end of a shell command, in its transcripts and to its hooks alike.

use super::{CallEnd, leading_number};
use crate::fingerprint::fingerprints;

/// `None` unless it states an exit code, as the report of a command that ran does.
pub fn claude(failure: &str) -> Option<CallEnd<'_>> {
    let exit = leading_number(failure.strip_prefix("Exit code ")?)?;
    let output = failure.split_once('\n').map_or("", |(_, rest)| rest);
    let stops = ["[Request interrupted by user", "Command timed out after"];
    let was_stopped = stops.iter().any(|notice| output.starts_with(notice));
    // Where no error is recognised, the last line stands for it, and that must be the real one.
    let is_telling = || {
        let last = output.trim_end().lines().next_back().unwrap_or_default().trim();
        fingerprints(output).iter().any(|error| error.line != last)
    };
    let output = if !claude_lost_end(output) || is_telling() { output } else { "" };
    Some(CallEnd::exit((!was_stopped).then_some(exit), output))
}

/// Claude Code keeps the first 30,000 characters of a failure, and then shows 10,000 of those.
pub fn claude_lost_end(failure: &str) -> bool {
    let notice = |line: &str| {
        leading_number(line.strip_prefix("... [")?.strip_suffix(" characters truncated] ...")?)
    };
    failure.lines().filter_map(notice).any(|left_out| left_out >= 20_000)
}

pub fn codex(report: &str) -> CallEnd<'_> {
    let body = report.split_once("\nOutput:").map_or(report, |(_, body)| body);
    let number = |label| codex_header(report, label);
    let exit = number("Process exited with code ").or_else(|| number("Exit code: "));
    CallEnd::exit(exit, body.strip_prefix('\n').unwrap_or(body))
}

/// Only the header is trusted: the command's own output may quote an exit code.
pub(super) fn codex_header(report: &str, label: &str) -> Option<i64> {
    let header = report.split("\nOutput:").next()?;
    header.lines().find_map(|line| leading_number(line.strip_prefix(label)?))
}

pub fn copilot(report: &str) -> CallEnd<'_> {
    let stated = || {
        let (output, trailer) = report.trim_end().strip_suffix('>')?.rsplit_once('<')?;
        Some(CallEnd::exit(
            Some(leading_number(trailer.split_once(" with exit code ")?.1)?),
            output,
        ))
    };
    stated().unwrap_or(CallEnd::exit(None, report))
}

/// Reads the labelled lines that end a report. No `Exit Code` among them means 0.
pub fn gemini(report: &str) -> CallEnd<'_> {
    let report = report
        .trim()
        .trim_start_matches("<untrusted_context>")
        .trim_end_matches("</untrusted_context>");
    let Some((_, mut output)) = report.trim_end().split_once("Output: ") else {
        return CallEnd::exit(None, report);
    };
    let notices = ["Command was ", "Command moved to background", "<tool_output_masked>"];
    if notices.iter().any(|notice| report.trim_start().starts_with(notice)) {
        return CallEnd::exit(None, report);
    }
    let (mut exit, mut killed) = (None, false);
    while let Some((before, last)) = output.rsplit_once('\n') {
        match last.split_once(": ") {
            Some(("Exit Code", code)) if exit.is_none() => exit = Some(leading_number(code)),
            Some(("Signal", signal)) => killed = !matches!(signal, "0" | "(none)"),
            Some(("Process Group PGID" | "Background PIDs", _) | ("Error", "(none)")) => {}
            _ => break,
        }
        output = before;
    }
    CallEnd::exit(
        exit.unwrap_or(Some(0)).filter(|_| !killed),
        if output == "(empty)" { "" } else { output },
    )
}
