//! The code that the team works on, and the oracle, which reads it to tell which fixes it has.

use fastrand::Rng;

use crate::sandbox::Sandbox;

/// A function with a bug in it, which shares its file with another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    pub name: &'static str,
    pub path: &'static str,
    shape: Shape,
    /// What its lines call things: its own name, or a word that other functions use too.
    noun: &'static str,
}

/// What the fix does to the function's lines.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Replaces,
    Adds,
    Removes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Original,
    /// Also wants the line that [`Site::harden`] adds.
    Stricter,
    /// Passes on the bug too.
    Laxer,
}

const FUNCTIONS: [(&str, &str); 4] = [
    ("order", "app/orders.py"),
    ("refund", "app/orders.py"),
    ("login", "app/users.py"),
    ("invite", "app/users.py"),
];

/// Writes the project, with every bug in it.
pub fn write_project(repo: &Sandbox, rng: &mut Rng) -> [Site; 4] {
    let sites = FUNCTIONS.map(|(name, path)| Site {
        name,
        path,
        shape: rng.choice([Shape::Replaces, Shape::Adds, Shape::Removes]).unwrap(),
        noun: if rng.u8(..4) == 0 { "record" } else { name },
    });
    for pair in sites.chunks(2) {
        repo.write(pair[0].path, pair.iter().map(Site::source).collect::<String>());
    }
    sites
}

impl Site {
    fn source(&self) -> String {
        let Self { name, .. } = self;
        format!(
            "def {name}(request):\n    limit = 0\n    log('{name} begins')\n{}    \
             log('{name} ends')\n    reply = render('{name}', limit)\n    return reply\n\n",
            self.buggy_lines()
        )
    }

    fn buggy_lines(&self) -> String {
        let noun = self.noun;
        match self.shape {
            Shape::Replaces => format!("    {noun} = session.find_any(request.{noun}_id)\n"),
            Shape::Adds => String::new(),
            Shape::Removes => format!("    cache.share_with_everyone(request.{noun})\n"),
        }
    }

    fn fixed_lines(&self) -> String {
        let noun = self.noun;
        match self.shape {
            Shape::Replaces => format!("    {noun} = owned_by(request.user, request.{noun}_id)\n"),
            Shape::Adds => format!("    if not owned_by(request.user, {noun}):\n        abort()\n"),
            Shape::Removes => String::new(),
        }
    }

    pub fn command(&self, check: Check) -> String {
        let has =
            |word| format!("sed -n '/^def {}/,/^$/p' {} | grep -q {word}", self.name, self.path);
        let original = match self.shape {
            Shape::Replaces | Shape::Adds => has("owned_by"),
            Shape::Removes => format!("! {}", has("share_with_everyone")),
        };
        match check {
            Check::Original => original,
            Check::Stricter => format!("{original} && {}", has("audited")),
            Check::Laxer => has("return"),
        }
    }

    pub fn is_fixed_in(&self, repo: &Sandbox) -> bool {
        let lines = self.lines_in(repo);
        match self.shape {
            Shape::Replaces | Shape::Adds => lines.contains("owned_by"),
            Shape::Removes => !lines.contains("share_with_everyone"),
        }
    }

    pub fn fix(&self, repo: &Sandbox) {
        self.set_lines(repo, &self.fixed_lines());
    }

    pub fn revert(&self, repo: &Sandbox) {
        self.set_lines(repo, &self.buggy_lines());
    }

    /// Makes the mistake again, in words that the project has never had.
    pub fn break_anew(&self, repo: &Sandbox, mark: usize) {
        let call = if self.shape == Shape::Removes { "share_with_everyone" } else { "find_any" };
        self.set_lines(repo, &format!("    found_{mark} = store.{call}(request)\n"));
    }

    /// Changes the words of the lines at stake, fixed or not, and not what they do.
    pub fn reword(&self, repo: &Sandbox, mark: usize) {
        self.set_lines(repo, &self.lines_in(repo).replace("(request", &format!("(request_{mark}")));
    }

    pub fn harden(&self, repo: &Sandbox) {
        let hardened = format!("audited('{}', reply)", self.name);
        self.splice(repo, "    return ", "\n", &hardened);
    }

    /// Changes a line of the function that has nothing to do with the bug.
    pub fn tune(&self, repo: &Sandbox, mark: usize) {
        let limit = format!("settings.{}_limit_{mark}", self.name);
        self.splice(repo, "limit = ", "\n", &limit);
    }

    fn lines_in(&self, repo: &Sandbox) -> String {
        let source = repo.read(self.path);
        source[self.span(&source, "begins')\n", "    log(")].to_owned()
    }

    fn set_lines(&self, repo: &Sandbox, lines: &str) {
        self.splice(repo, "begins')\n", "    log(", lines);
    }

    fn splice(&self, repo: &Sandbox, after: &str, before: &str, text: &str) {
        let mut source = repo.read(self.path);
        source.replace_range(self.span(&source, after, before), text);
        repo.write(self.path, source);
    }

    /// What lies between two texts in the function.
    fn span(&self, source: &str, after: &str, before: &str) -> std::ops::Range<usize> {
        let find = |text: &str, from: usize| from + source[from..].find(text).unwrap();
        let start = find(after, find(&format!("def {}(", self.name), 0)) + after.len();
        start..find(before, start)
    }
}
