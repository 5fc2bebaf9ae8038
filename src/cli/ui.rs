//! Everything that reaches the terminal. Results go to stdout, the rest to stderr, and no text
//! gets there without being made inert.

use std::borrow::Borrow;
use std::fmt::{Display, Write as _};
use std::io::{self, BufRead, IsTerminal, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::error::{Code, Context, Error, Result};
use crate::forge::workflow_log;
use crate::text::inert;
use crate::verdict::State;
use crate::warning::Warning;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();

pub fn state_style(state: State) -> Style {
    match state {
        State::Retired | State::Advice => DIM,
        State::Proven => GOOD,
        State::Pending | State::Unverified => WARN,
        State::Expired | State::Failing | State::Orphaned | State::Stale => BAD,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// A finding, or a failed check.
    Finding,
    /// The job could not be done.
    Failed,
    /// The exit status of a command that was run for the user.
    PassedOn(u8),
}

/// A command's result. It serializes for `--json` and renders for a person, so the two agree.
pub trait Report: Serialize {
    fn render(&self, out: &mut Text);

    fn outcome(&self) -> Outcome {
        Outcome::Done
    }
}

pub struct Ui {
    json: bool,
    warnings: Vec<String>,
}

/// Styled text on its way to a terminal.
#[derive(Default)]
pub struct Text(String);

#[derive(Serialize)]
struct Envelope<'a, T> {
    ok: bool,
    #[serde(flatten)]
    body: T,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
}

impl Outcome {
    pub fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Done }
    }
}

impl From<Outcome> for ExitCode {
    fn from(outcome: Outcome) -> Self {
        Self::from(match outcome {
            Outcome::Done => 0,
            Outcome::Finding => 1,
            Outcome::Failed => 2,
            Outcome::PassedOn(status) => status,
        })
    }
}

impl Ui {
    pub fn new(json: bool) -> Self {
        Self { json, warnings: Vec::new() }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a command's one result.
    pub fn show(&mut self, report: &impl Report) -> Result<Outcome> {
        if self.json {
            self.print_json(true, report)?;
        } else {
            let mut text = Text::default();
            report.render(&mut text);
            print(anstream::stdout(), &text.0)?;
        }
        Ok(report.outcome())
    }

    /// Prints a result that is JSON with or without `--json`.
    pub fn show_json(&mut self, result: &impl Serialize) -> Result<Outcome> {
        self.print_json(true, result).map(|()| Outcome::Done)
    }

    /// Prints a document that is in a format of its own; with `--json`, under the key `text`.
    pub fn show_document(&mut self, text: &str) -> Result<Outcome> {
        if self.json {
            return self.show_json(&serde_json::json!({ "text": text }));
        }
        print(io::stdout(), text).map(|()| Outcome::Done)
    }

    /// Prints what another program reads, and what is already escaped for it.
    pub fn show_verbatim(&self, text: &str) -> Result<()> {
        if self.json { Ok(()) } else { write(io::stdout(), text) }
    }

    /// Prints what is not the result, such as progress or a question, to stderr.
    pub fn aside(&self, write: impl FnOnce(&mut Text)) {
        let mut text = Text::default();
        write(&mut text);
        // There is nowhere left to report that stderr failed.
        let _ = print(anstream::stderr(), &text.0);
    }

    pub fn warn(&mut self, warning: impl Borrow<Warning>) {
        let warning = warning.borrow().to_string();
        if !self.warnings.contains(&warning) {
            self.aside(|out| out.put(WARN, "warning: ").line(&warning));
            self.warnings.push(warning);
        }
    }

    pub fn warn_all(&mut self, warnings: impl IntoIterator<Item: Borrow<Warning>>) {
        warnings.into_iter().for_each(|warning| self.warn(warning));
    }

    /// Reports that the job could not be done.
    pub fn fail(&mut self, error: &Error) -> Outcome {
        if !self.json || self.print_json(false, serde_json::json!({ "error": error })).is_err() {
            self.aside(|out| {
                out.put(BAD, "error: ").line(&error.message);
                error.hint.iter().flat_map(|hint| hint.lines()).for_each(|hint| out.hint(hint));
            });
        }
        Outcome::Failed
    }

    /// Whether there is a person to ask.
    pub fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Asks a yes-or-no question; anything but yes is no.
    pub fn confirm(&self, question: &str) -> Result<bool> {
        self.confirm_from(question, io::stdin().lock())
    }

    /// The person's terminal, for when standard input is another program's.
    pub fn terminal(&self) -> Option<impl BufRead + use<>> {
        let device = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
        let terminal = io::stderr().is_terminal().then(|| std::fs::File::open(device))?;
        terminal.ok().map(io::BufReader::new)
    }

    pub fn confirm_from(&self, question: &str, input: impl BufRead) -> Result<bool> {
        self.aside(|out| {
            out.put(BOLD, question).put(PLAIN, " [y/N] ");
        });
        let answer = read_answer(input)?.unwrap_or_default();
        Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
    }

    /// Asks for a line of text; `None` if the input has ended.
    pub fn ask(&self, question: &str) -> Result<Option<String>> {
        self.aside(|out| {
            out.put(BOLD, question).put(PLAIN, "\n> ");
        });
        read_answer(io::stdin().lock())
    }

    /// How many columns the results have, if they go to a terminal.
    pub fn width(&self) -> Option<usize> {
        console::Term::stdout().size_checked().map(|(_, columns)| columns.into())
    }

    fn print_json(&self, ok: bool, body: impl Serialize) -> Result<()> {
        let envelope = Envelope { ok, body, warnings: &self.warnings };
        let json = serde_json::to_string(&envelope).context(Code::Io, "cannot write JSON")?;
        print(io::stdout(), &(json + "\n"))
    }
}

fn read_answer(mut input: impl BufRead) -> Result<Option<String>> {
    let mut answer = String::new();
    let read = input.read_line(&mut answer).context(Code::Io, "cannot read the answer")?;
    Ok((read > 0).then(|| answer.trim().to_owned()))
}

/// In a GitHub workflow, the runner would obey some lines of a lesson or of a check's output.
fn print(stream: impl Write, text: &str) -> Result<()> {
    if !workflow_log::is_watched() {
        return write(stream, text);
    }
    write(stream, &workflow_log::without_commands(&anstream::adapter::strip_str(text).to_string()))
}

/// A reader that has gone, as `head` does, is not an error.
fn write(mut stream: impl Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context(Code::Io, "cannot write the output"),
    }
}

impl Text {
    pub fn put(&mut self, style: Style, text: impl Display) -> &mut Self {
        // Writing to a string cannot fail.
        let _ = write!(self.0, "{style}{}{style:#}", inert(&text.to_string()));
        self
    }

    /// Ends the line with `text`.
    pub fn line(&mut self, text: impl Display) {
        self.put(PLAIN, text).0.push('\n');
    }

    pub fn hint(&mut self, hint: impl Display) {
        self.put(WARN, "hint: ").line(hint);
    }

    /// `label: text`, starting `indent` columns in, with later lines under the first.
    pub fn field(&mut self, indent: usize, label: &str, text: impl Display) {
        let label = format!("{:indent$}{:8} ", "", format!("{label}:"));
        let break_line = format!("\n{:width$}", "", width = label.len());
        self.put(DIM, label).line(text.to_string().trim_end().replace('\n', &break_line));
    }

    /// A unified diff, in colour.
    pub fn diff(&mut self, diff: &str) {
        for line in diff.lines() {
            let style = match line.as_bytes() {
                [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => BOLD,
                [b'+', ..] => GOOD,
                [b'-', ..] => BAD,
                [b'@', ..] => DIM,
                _ => PLAIN,
            };
            self.put(style, line).line("");
        }
    }
}
