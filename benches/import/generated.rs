//! A long history of a Python project, in which every fourth change is a fix with a test.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use crate::common::{Scratch, output};

const FILES: usize = 400;
const FUNCTIONS_IN_FILE: usize = 40;
const FILES_IN_FOLDER: usize = 20;

pub fn history(commits: usize) -> Scratch {
    let repo = Scratch::init();
    let path = repo.home().join("history");
    let mut stream = BufWriter::new(File::create(&path).expect("a file for the history"));
    write_history(&mut stream, commits).and_then(|()| stream.flush()).expect("it is written");
    let stream = File::open(&path).expect("the history");
    output(repo.command("git", &["fast-import", "--quiet"]).stdin(stream));
    repo.git(&["reset", "--quiet", "--hard"]);
    repo
}

/// In the format of `git fast-import`. The first commits each add a file.
fn write_history(out: &mut impl Write, commits: usize) -> io::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    // For each function of each file, the commit that last changed it.
    let mut versions = vec![[0; FUNCTIONS_IN_FILE]; FILES];
    let mut tests = vec![String::new(); FILES];
    for number in 0..commits {
        let file = if number < FILES { number } else { random.usize(..FILES) };
        let function = random.usize(..FUNCTIONS_IN_FILE);
        versions[file][function] = number;
        let (name, is_fix) =
            (format!("step_{file}_{function}"), number >= FILES && number % 4 == 0);
        let message = if is_fix {
            format!("Fix wrong result of {name} when the order is empty (#{number})")
        } else {
            format!("Rework {name} for plan {number}")
        };
        let time = 1_500_000_000 + 3600 * number;
        writeln!(out, "commit refs/heads/main\ncommitter Bench <bench@example.com> {time} +0000")?;
        writeln!(out, "data {}\n{message}", message.len())?;

        let folder = file / FILES_IN_FOLDER;
        let mut put = |path: String, text: &str| {
            writeln!(out, "M 100644 inline {path}\ndata {}\n{text}", text.len())
        };
        put(format!("app/part_{folder}/steps_{file}.py"), &source(file, &versions[file]))?;
        if is_fix {
            tests[file] += &format!("def test_case_{number}():\n    assert {name}(EMPTY) == 0\n\n");
            put(format!("tests/part_{folder}/test_steps_{file}.py"), &tests[file])?;
        }
    }
    Ok(())
}

fn source(file: usize, versions: &[usize]) -> String {
    let function = |(index, version): (usize, &usize)| {
        format!(
            "def step_{file}_{index}(order):
    lines = [line for line in order.lines if line.kind == KIND_{index}]
    amount = rules.rate_{file}_{index}_{version}(lines, order.currency)
    if amount > order.limit:
        raise LimitExceeded(order.id, amount)
    return amount

"
        )
    };
    versions.iter().enumerate().map(function).collect()
}
