//! Passwords on a command line that only the program gives away: `mysql -p…`, `curl -u me:…`.
//!
//! A flag that says what it is for, such as `--password`, is a label and needs no entry here.

use std::collections::BTreeSet;
use std::ops::Range;

use super::placeholder::is_among;
use super::value::{PlacedValue, Position, Purpose, QUOTING, after, before};
use super::{CueReader, Secret};

/// Where a program takes a password.
#[derive(Clone, Copy)]
enum Slot {
    /// Right after this flag, with no space: `mysql -p shop` names a database.
    Joined(&'static str),
    /// After one of these flags or words.
    After(&'static str),
    /// After one of these flags, a user's name and this character.
    AfterUser(&'static str, char),
    /// This many words after the subcommand, flags aside.
    Operand(usize),
    /// In the last word, if a flag has this letter.
    LastWith(char),
    /// In `user/password@database`.
    OracleLogin,
}

/// Programs, the subcommands of which one must come first, and the password's place.
const PROGRAMS: &[(&str, &str, Slot)] = &[
    ("mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb mariadb-dump", "", Slot::Joined("-p")),
    ("7z 7za 7zz rar unrar", "", Slot::Joined("-p")),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport", "", Slot::After("-p")),
    ("sshpass cqlsh cypher-shell twine", "", Slot::After("-p")),
    ("docker podman nerdctl buildah skopeo helm oras oc az cf", "login", Slot::After("-p")),
    ("security", "unlock-keychain create-keychain", Slot::After("-p")),
    ("security", "add-generic-password add-internet-password", Slot::After("-w")),
    ("sqlcmd bcp osql isql ipmitool mosquitto_pub mosquitto_sub zip unzip", "", Slot::After("-P")),
    ("redis-cli valkey-cli", "", Slot::After("-a AUTH auth")),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", "", Slot::After("-w")),
    ("openssl", "enc", Slot::After("-k")),
    ("ssh-keygen", "", Slot::After("-N -P")),
    ("signtool", "", Slot::After("/p")),
    ("nuget", "push", Slot::After("-k")),
    ("gh", "secret", Slot::After("-b --body")),
    ("ConvertTo-SecureString", "", Slot::Operand(1)),
    ("vault cargo", "login", Slot::Operand(1)),
    ("rabbitmqctl", "add_user change_password authenticate_user", Slot::Operand(2)),
    ("net", "user", Slot::Operand(2)),
    ("wpa_passphrase", "", Slot::Operand(2)),
    ("htpasswd mosquitto_passwd", "", Slot::LastWith('b')),
    ("curl", "", Slot::AfterUser("-u -U --user --proxy-user", ':')),
    ("http https xh", "", Slot::AfterUser("-a --auth", ':')),
    ("smbclient rpcclient", "", Slot::AfterUser("-U --user", '%')),
    ("lftp", "", Slot::AfterUser("-u", ',')),
    ("sqlplus expdp impdp sqlldr rman", "", Slot::OracleLogin),
];

/// Commands that read a password from their input.
const READERS: [&str; 7] = [
    "-password-stdin",
    "--with-token",
    "--passphrase-fd",
    "sudo -S",
    "chpasswd",
    "passwd --stdin",
    "kinit",
];

pub(super) fn cues() -> impl Iterator<Item = (&'static str, CueReader)> {
    let programs: BTreeSet<&str> =
        PROGRAMS.iter().flat_map(|(names, ..)| names.split(' ')).collect();
    let programs = programs.into_iter().map(|name| (name, in_arguments as CueReader));
    let readers = READERS.map(|reader| (reader, in_input as CueReader));
    programs.chain(readers).chain([(" -p ", beside_user as CueReader)])
}

fn in_arguments(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let program = &text[cue.clone()];
    let rest = after(text, cue.end);
    let rest = rest.strip_prefix(".exe").unwrap_or(rest);
    let is_inside_word = text[..cue.start]
        .ends_with(|c: char| c.is_alphanumeric() || "-_".contains(c))
        && !text[..cue.start].ends_with("\\n");
    if is_inside_word || !rest.starts_with([' ', '\t', '"', '\'']) {
        return Vec::new();
    }
    // Another mention of the program has its own turn, so no word is read twice.
    let words: Vec<&str> = words_of(rest).take_while(|word| name_of(word) != program).collect();
    let mut found = Vec::new();
    for (_, subcommands, slot) in PROGRAMS.iter().filter(|(names, ..)| is_among(program, names)) {
        let start = match *subcommands {
            "" => Some(0),
            _ => words
                .iter()
                .take(4)
                .position(|word| is_among(name_of(word), subcommands))
                .map(|at| at + 1),
        };
        found.extend(start.into_iter().flat_map(|start| slot.secrets(text, &words[start..])));
    }
    found
}

/// The words of one command, whether a shell's or a list's, each with its opening quotes.
fn words_of(rest: &str) -> impl Iterator<Item = &str> {
    let mut is_continued = true;
    let lines = rest.lines().take_while(move |line| {
        std::mem::replace(&mut is_continued, line.trim_end().ends_with(['\\', ',']))
    });
    let words = lines.flat_map(str::split_whitespace).flat_map(|word| word.split_inclusive("\","));
    let mut has_ended = false;
    words.filter(|word| !name_of(word).is_empty()).take_while(move |word| {
        let is_last = word.ends_with(';');
        !std::mem::replace(&mut has_ended, is_last)
            && !["|", "||", "&&", ">", "<", "#"].contains(word)
    })
}

/// A word without the quotes and commas around it.
fn name_of(word: &str) -> &str {
    word.trim_matches(['"', '\'', '\\', ',', '[', ']', '`'])
}

impl Slot {
    fn secrets(self, text: &str, words: &[&str]) -> Vec<Secret> {
        let value = |word: &str| PlacedValue::starting(text, word);
        let mut operands = words.iter().filter(|word| !name_of(word).starts_with('-'));
        let (values, position): (Vec<PlacedValue<'_>>, _) = match self {
            Self::Joined(flag) => {
                let joined = words
                    .iter()
                    .filter_map(|word| word.trim_start_matches(QUOTING).strip_prefix(flag));
                (
                    joined.filter(|rest| !name_of(rest).is_empty()).map(value).collect(),
                    Position::Literal,
                )
            }
            Self::After(flags) => {
                (after_flags(words, flags).map(value).collect(), Position::Argument)
            }
            Self::AfterUser(flags, separator) => {
                let logins = after_flags(words, flags).map(value);
                (
                    logins.filter_map(|login| login.after_user(separator)).collect(),
                    Position::Literal,
                )
            }
            Self::Operand(place) => {
                let operand = operands.nth(place - 1).map(|word| value(word));
                (operand.into_iter().collect(), Position::Prose)
            }
            Self::LastWith(letter) => {
                let is_given =
                    words.iter().any(|word| word.starts_with('-') && word.contains(letter));
                let last = operands.next_back().filter(|_| is_given).map(|word| value(word));
                (last.into_iter().collect(), Position::Argument)
            }
            Self::OracleLogin => {
                let login = operands.next().and_then(|word| name_of(word).split('@').next());
                let password = login.and_then(|it| PlacedValue::exactly(text, it).after_user('/'));
                (password.into_iter().collect(), Position::Literal)
            }
        };
        // A container may be named for the program, and `-p 3306:3306` is then docker's flag.
        let is_port =
            |word: &str| word.split([':', '.']).all(|number| number.parse::<u16>().is_ok());
        let values = values.iter().filter(|value| !is_port(value.word()));
        values.filter_map(|value| value.judge(Purpose::Password, position)).collect()
    }
}

/// What is given to each of `flags`: the next word, or the rest of its own.
fn after_flags<'a>(words: &[&'a str], flags: &str) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(at, word)| {
        flags.split(' ').find_map(|flag| {
            let rest = word.trim_start_matches(QUOTING).strip_prefix(flag)?;
            if name_of(rest).is_empty() {
                words.get(at + 1).copied()
            } else {
                rest.strip_prefix('=')
                    .or((flag.len() == 2 && flag.starts_with('-')).then_some(rest))
            }
        })
    })
}

/// `-u NAME -p …`, which is a login to most programs that have both flags.
fn beside_user(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let mut earlier = before(text, cue.start).rsplit(' ').take(2);
    let has_user = earlier.next().is_some_and(|user| !user.starts_with('-'))
        && earlier.next().is_some_and(|flag| is_among(flag, "-u --user --username"));
    let value = has_user.then(|| PlacedValue::starting(text, &text[cue.end..]));
    let value = value.filter(|value| !value.word().contains([':', '/']));
    value.and_then(|value| value.judge(Purpose::Password, Position::Prose)).into_iter().collect()
}

/// What `echo` pipes to the command, or `<<<` hands it.
fn in_input(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let piped = || {
        let (source, _) = before(text, cue.start).rsplit_once('|')?;
        let (_, arguments) =
            source.rsplit_once("echo ").or_else(|| source.rsplit_once("printf "))?;
        arguments.split(' ').find(|word| !word.is_empty() && !name_of(word).starts_with(['-', '%']))
    };
    let handed = || Some(after(text, cue.end).lines().next()?.split_once("<<<")?.1.trim_start());
    let secret = handed().or_else(piped).and_then(|word| {
        let value = PlacedValue::starting(text, word);
        let value = if &text[cue.clone()] == "chpasswd" { value.after_user(':')? } else { value };
        value.judge(Purpose::Password, Position::Literal)
    });
    secret.into_iter().collect()
}
