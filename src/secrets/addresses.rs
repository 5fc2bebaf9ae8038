//! Passwords inside an address, whose place alone says what they are.

use std::ops::Range;

use super::value::{PlacedValue, Position, Purpose, after, before};
use super::{CueReader, Secret};

pub(super) const CUES: [(&str, CueReader); 4] =
    [("://", in_url), ("@tcp(", in_go_source), ("jdbc:oracle:", in_oracle), (":5432:", in_pgpass)];

fn password(value: Option<PlacedValue<'_>>) -> Vec<Secret> {
    value.and_then(|value| value.judge(Purpose::Password, Position::Literal)).into_iter().collect()
}

fn ends_address(c: char) -> bool {
    c.is_whitespace() || "\"'`".contains(c)
}

fn address_after(text: &str, start: usize) -> &str {
    after(text, start).split(ends_address).next().unwrap_or_default()
}

/// `scheme://user:password@host`.
fn in_url(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let address = address_after(text, cue.end);
    let login = || {
        let (user, rest) =
            address.split_once(':').filter(|(user, _)| !user.contains(['/', '[', '?']))?;
        let before_path = rest.split('/').next()?;
        // A password may have a slash in it, but digits before a slash are a port.
        let is_port = before_path.bytes().all(|byte| byte.is_ascii_digit());
        let length = before_path.rfind('@').or_else(|| rest.find('@').filter(|_| !is_port))?;
        PlacedValue::exactly(text, &address[..user.len() + 1 + length]).after_user(':')
    };
    password(login())
}

/// `user:password@tcp(host)/database`, as Go's driver for MySQL takes it.
fn in_go_source(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let login = before(text, cue.start).rsplit(ends_address).next();
    password(login.and_then(|login| PlacedValue::exactly(text, login).after_user(':')))
}

/// `jdbc:oracle:thin:user/password@host`.
fn in_oracle(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let login = address_after(text, cue.end).rsplit_once('@');
    password(login.and_then(|(login, _)| PlacedValue::exactly(text, login).after_user('/')))
}

/// `host:5432:database:user:password`.
fn in_pgpass(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let login = address_after(text, cue.end).split_once(':');
    password(login.and_then(|(_, login)| PlacedValue::exactly(text, login).after_user(':')))
}
