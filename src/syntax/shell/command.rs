//! A simple command, and what it starts if its program is one that starts others.

/// A wrapper, its options that take a value, and how many operands come before the command.
const WRAPPERS: [(&str, &str, usize); 14] = [
    ("builtin", "", 0),
    ("command", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("exec", "-a", 0),
    ("flock", "-w -E --timeout", 1),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e", 0),
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir", 0),
    ("time", "-f -o --format --output", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("xargs", "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter", 0),
];
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ksh", "zsh", "fish"];
const GIT_OPTIONS: &str = "-C -c --config-env --git-dir --work-tree --namespace";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SimpleCommand {
    /// What `NAME=value` sets for it. With no words, or for `export`, for later commands too.
    pub variables: Vec<(String, String)>,
    /// The program and its arguments, without quotes. What only the shell can expand stays as it
    /// was written.
    pub words: Vec<String>,
    /// The files that `>` replaces, and those that `>>` adds to.
    pub replaces: Vec<String>,
    pub appends_to: Vec<String>,
    /// Some of its words are known only when it runs.
    pub is_dynamic: bool,
    /// It only starts the commands that follow it in the list, as `sudo` does.
    pub is_wrapper: bool,
    /// An interpreter runs what it prints.
    pub is_interpreted: bool,
}

/// Where an interpreter takes its program from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script<'a> {
    Input,
    Inline(&'a str),
    File(&'a str),
}

/// A call of git, or of one of its `git-NAME` programs.
pub struct GitCall<'a> {
    /// The `key=value` of each `-c` and `--config-env`.
    pub config: Vec<&'a str>,
    pub subcommand: &'a str,
    pub arguments: &'a [String],
}

impl SimpleCommand {
    /// The program's name, without its folder. Empty if there is none.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| program_name(word))
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn has_argument(&self, any_of: &[&str]) -> bool {
        self.arguments().iter().any(|word| any_of.contains(&word.as_str()))
    }

    pub fn git(&self) -> Option<GitCall<'_>> {
        let arguments = self.arguments();
        if let Some(subcommand) = self.program().strip_prefix("git-") {
            return Some(GitCall { config: Vec::new(), subcommand, arguments });
        }
        let rest = (self.program() == "git").then(|| after_options(arguments, GIT_OPTIONS))?;
        let options = &arguments[..arguments.len() - rest.len()];
        let apart = options.windows(2).filter(|pair| pair[0] == "-c" || pair[0] == "--config-env");
        let joined = options.iter().filter_map(|word| word.strip_prefix("--config-env="));
        let config = apart.map(|pair| pair[1].as_str()).chain(joined).collect();
        let (subcommand, arguments) = rest.split_first()?;
        Some(GitCall { config, subcommand, arguments })
    }

    /// `None` unless it is an interpreter that is given a script to run.
    pub fn script(&self) -> Option<Script<'_>> {
        let arguments = self.arguments();
        let (inline, with_values) = match self.program() {
            "eval" => return arguments.first().map(|word| Script::Inline(word)),
            "source" | "." | "iex" => ("", ""),
            shell if SHELLS.contains(&shell) => ("c", "-o +o -O --rcfile -eo -euo -euxo"),
            python if python.starts_with("python") => ("c", "-W -X"),
            "node" | "perl" | "ruby" => ("ep", "-r -I"),
            _ => return None,
        };
        let rest = after_options(arguments, with_values);
        let options = &arguments[..arguments.len() - rest.len()];
        let has = |letters: &str| {
            let mut short = options.iter().filter(|word| !word.starts_with("--"));
            short.any(|word| word.starts_with('-') && word.contains(|it| letters.contains(it)))
        };
        let is_input = options.iter().any(|word| word == "-") || (self.is_shell() && has("s"));
        match rest.first().map(String::as_str) {
            _ if self.program().starts_with("python") && has("m") => None,
            Some(text) if has(inline) => Some(Script::Inline(text)),
            Some(file) if !is_input && file != "/dev/stdin" => Some(Script::File(file)),
            _ => Some(Script::Input),
        }
    }

    fn is_shell(&self) -> bool {
        SHELLS.contains(&self.program())
    }

    /// The shell code that it runs, where that is in the line. `input` is its here-document.
    pub(super) fn shell_script(&self, input: Option<&str>) -> Option<String> {
        let is_known = |script: &String| !script.starts_with("$(") || !script.ends_with(')');
        let script = match (self.program(), self.script()) {
            ("eval", _) => Some(self.arguments().join(" ")),
            ("env", _) if self.has_argument(&["-S"]) => {
                let words = self.arguments().iter().skip_while(|word| *word != "-S").skip(1);
                Some(words.cloned().collect::<Vec<_>>().join(" "))
            }
            (_, Some(Script::Inline(script))) if self.is_shell() => Some(script.to_owned()),
            (_, Some(Script::Input)) if self.is_shell() => input.map(String::from),
            _ => None,
        };
        script.filter(is_known)
    }

    /// The command that it starts, if it is a wrapper.
    pub(super) fn wrapped(&self) -> Option<Self> {
        let words = self.wrapped_words()?;
        let assignments = words.iter().map_while(|word| word.split_once('='));
        let assigned: Vec<_> = assignments.map(|it| (it.0.to_owned(), it.1.to_owned())).collect();
        let words = words[assigned.len()..].to_vec();
        (!words.is_empty()).then(|| Self {
            variables: [self.variables.clone(), assigned].concat(),
            words,
            is_dynamic: self.is_dynamic || matches!(self.program(), "xargs" | "find"),
            ..self.clone()
        })
    }

    pub(super) fn innermost(&self) -> Self {
        let layers = std::iter::successors(Some(self.clone()), Self::wrapped);
        layers.take(WRAPPERS.len()).last().unwrap_or_default()
    }

    fn wrapped_words(&self) -> Option<&[String]> {
        let arguments = self.arguments();
        if let Some(GitCall { subcommand: "lessons", arguments: [run, rest @ ..], .. }) = self.git()
        {
            return (run == "run").then(|| after_options(rest, ""));
        }
        match (self.program(), arguments.first().map(String::as_str)) {
            ("command", Some("-v" | "-V")) | ("sudo", Some("-l")) | ("env", Some("-S")) => None,
            ("find", _) => {
                let at = arguments.iter().position(|word| word == "-exec" || word == "-execdir")?;
                arguments[at + 1..].split(|word| word == ";" || word == "+").next()
            }
            (program, _) => {
                let (_, with_values, before) = WRAPPERS.iter().find(|it| it.0 == program)?;
                after_options(arguments, with_values).get(*before..)
            }
        }
    }
}

pub fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.strip_suffix(".exe").or(name.strip_suffix(".cmd")).unwrap_or(name)
}

/// The words that are neither options nor the values of those in `with_values`, which has spaces
/// between its names.
pub fn operands<'a>(mut words: &'a [String], with_values: &str) -> Vec<&'a str> {
    let mut operands = Vec::new();
    while let Some((operand, rest)) = after_options(words, with_values).split_first() {
        operands.push(operand.as_str());
        words = rest;
    }
    operands
}

/// From the first operand on.
fn after_options<'a>(mut words: &'a [String], with_values: &str) -> &'a [String] {
    while let [option, rest @ ..] = words
        && option.starts_with(['-', '+'])
    {
        if option == "--" {
            return rest;
        }
        let takes_value = with_values.split(' ').any(|name| name == option);
        words = rest.get(usize::from(takes_value)..).unwrap_or_default();
    }
    words
}
