//! The variables that a confined script reads and does not get. No system call shows that, so its text is searched.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use hookcell_sandbox::{Heard, Refusals};
use memchr::memmem;

use super::{confine, exports, stand_ins};
use crate::agents;
use crate::base::limits::MIB;
use crate::model::{CommandHandler, Hindrance, Hook};
use crate::os::{Places, files};
use crate::settings::scripts::has_script_extension;

/// Room for a bundled script.
const SEARCHED_BYTES: u64 = 4 * MIB as u64;
/// A shell sets these for itself.
const SET_BY_SHELLS: [&str; 3] = ["_", "OLDPWD", "SHLVL"];
/// A shell often loads such a file, or one without an extension.
const LOADED_BY_SHELLS: [&str; 5] = ["cfg", "conf", "env", "inc", "rc"];
/// With one of these, a program can read a variable whose name it holds as text.
const BY_NAME: [&str; 8] = ["environ", "getenv", "Getenv", ".env[", "= process.env", "ENV[", "printenv", "${!"];

/// A command's line, and the scripts of its package.
pub struct Code {
    scripts: BTreeSet<PathBuf>,
    texts: Vec<String>,
}

impl Code {
    pub fn of(handler: &CommandHandler, scripts: BTreeSet<PathBuf>) -> Self {
        let texts = std::iter::once(handler.line()).chain(scripts.iter().filter_map(|file| text_of(file))).collect();
        Self { scripts, texts }
    }

    /// Has the sandbox watch a run that may test for something that it is not shown.
    pub fn prepare(&self, refusals: &Refusals, places: &Places) {
        if self.texts.iter().any(|text| names_a_process(text) || stand_ins::names_a_users_file(text, places)) {
            refusals.watch_looks();
        }
    }

    /// What it lacked in a run, by its own text and by that of the files that it read beside its scripts.
    pub fn lacked(&self, hook: &Hook, handler: &CommandHandler, heard: &Heard, places: &Places) -> Vec<Hindrance> {
        let is_withheld = |name: &&str| {
            let is_granted = hook.capabilities().is_some_and(|granted| granted.shows_variable(name));
            let is_given =
                confine::sets(name, hook) || agents::is_exported_variable(name) || handler.env.contains_key(*name);
            !is_granted && !is_given && !SET_BY_SHELLS.contains(name) && exports::variable_for(hook) != Some(name)
        };
        let set: HashSet<&str> = places.caller.variables().filter_map(|(name, _)| name.to_str()).collect();
        let (mut used, mut missed) = (BTreeSet::new(), Vec::new());
        let helpers: BTreeSet<PathBuf> = heard.own_files_read.iter().filter_map(|file| source_of(file)).collect();
        let helpers = helpers.difference(&self.scripts).filter_map(|file| text_of(file));
        for text in self.texts.iter().map(Cow::from).chain(helpers.map(Cow::from)) {
            used.extend(names_used(&text, &set));
            missed.extend(stand_ins::missed_by(&text, &heard.stand_ins, places));
        }
        used.into_iter().filter(is_withheld).map(Hindrance::variable).chain(missed).collect()
    }
}

/// As `/proc/$pid/exe` does, and `/proc/version` does not.
fn names_a_process(code: &str) -> bool {
    let starts_a_name =
        |rest: &str| rest.trim_start_matches('/').starts_with(|letter: char| letter.is_ascii_lowercase());
    memmem::find_iter(code.as_bytes(), "/proc").any(|at| !starts_a_name(&code[at + "/proc".len()..]))
}

/// The code that a file stands for. `None` for data.
fn source_of(file: &Path) -> Option<PathBuf> {
    let (folder, name) = (file.parent()?, file.file_name()?.to_string_lossy());
    // Python never opens a module that it has compiled before.
    if folder.ends_with("__pycache__") {
        return Some(folder.with_file_name(format!("{}.py", name.split('.').next()?)));
    }
    let may_be_shell =
        file.extension().is_none_or(|extension| LOADED_BY_SHELLS.iter().any(|known| extension == *known));
    (may_be_shell || has_script_extension(&name)).then(|| file.to_owned())
}

/// `None` for a compiled program.
fn text_of(script: &Path) -> Option<String> {
    let (mut file, metadata) = files::open_regular(script).ok()?;
    let mut bytes = Vec::with_capacity(metadata.len().min(SEARCHED_BYTES) as usize + 1024);
    (&mut file).take(1024).read_to_end(&mut bytes).ok()?;
    if bytes.contains(&0) {
        return None;
    }
    file.take(SEARCHED_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// Those of `set` that the code reads. A name in a comment, or in a message, is not read.
fn names_used<'a>(code: &str, set: &HashSet<&'a str>) -> BTreeSet<&'a str> {
    let reads_by_name = std::cell::LazyCell::new(|| BY_NAME.iter().any(|way| code.contains(way)));
    let has_alias =
        std::cell::LazyCell::new(|| code.split("= process.env").skip(1).any(|rest| !rest.starts_with(['.', '[', '?'])));
    let (mut used, mut first_bytes) = (BTreeSet::new(), [false; 256]);
    set.iter().filter_map(|name| name.bytes().next()).for_each(|byte| first_bytes[usize::from(byte)] = byte.is_ascii());
    for line in code.lines().map(str::trim).filter(|line| !line.starts_with('#') && !line.starts_with("//")) {
        for (start, word) in words_starting(line, &first_bytes) {
            if let Some(&name) = set.get(word).filter(|name| !used.contains(*name)) {
                let (before, after) = (&line[..start], &line[start + word.len()..]);
                let is_whole_text = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
                let is_in_shell_list =
                    before.ends_with([' ', '(']) && (before.starts_with("for ") || before.contains("=("));
                let is_listed = is_in_shell_list || (before.is_empty() && matches!(after, "" | ","));
                let is_read_by_name = (is_whole_text || is_listed) && *reads_by_name;
                if is_read_directly(before, after) || is_read_by_name || (before.ends_with('.') && *has_alias) {
                    used.insert(name);
                }
            }
        }
    }
    used
}

/// The words with one of these first bytes, each with its place. A bundled script has millions of others.
fn words_starting<'a>(line: &'a str, first_bytes: &'a [bool; 256]) -> impl Iterator<Item = (usize, &'a str)> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let bytes = line.as_bytes();
    let starts = (0..bytes.len()).filter(move |&at| first_bytes[usize::from(bytes[at])]);
    let starts = starts.filter(move |&at| !bytes[..at].last().is_some_and(is_in_word));
    starts.map(move |at| (at, &line[at..at + bytes[at..].iter().take_while(|byte| is_in_word(byte)).count()]))
}

/// Whether the text around a name makes it a read of that variable, as in `${NAME}` or `process.env.NAME`.
fn is_read_directly(before: &str, after: &str) -> bool {
    /// Far enough for `env | grep -q` and `} = process.env`, and short of a minified line's other statements.
    const NEAR: usize = 60;
    if ["$", "${", "${#", "${!", "-v ", "((", "(( "].iter().any(|mark| before.ends_with(mark)) {
        return true;
    }
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(NEAR))..];
    let after = &after[..after.floor_char_boundary(NEAR)];
    let is_accessor = |word: &str| {
        ["env", "environ", "getenv", "printenv", "lookupenv"].iter().any(|way| word.eq_ignore_ascii_case(way))
    };
    let is_in_arithmetic = after.contains("))")
        && before.rsplit_once("((").is_some_and(|(start, inside)| {
            (start.is_empty() || start.ends_with([' ', '$'])) && !inside.contains([')', '"', '\''])
        });
    is_in_arithmetic
        || before.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(is_accessor)
        || after.contains(".env")
        || after.contains("environ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_is_told_from_a_mention() {
        let is_used = |code: &str| !names_used(code, &HashSet::from(["STAGE"])).is_empty();
        for code in [
            "[ \"$STAGE\" = prod ]",
            "echo ${STAGE:-dev}",
            "[[ -v STAGE ]]",
            "printenv STAGE",
            "env | grep -q ^STAGE=",
            "os.environ.get('STAGE')",
            "if 'STAGE' in os.environ:",
            "NAMES = ['STAGE']\nfor name in NAMES: os.getenv(name)",
            "process.env.STAGE",
            "const { STAGE } = process.env",
            "const {\n  STAGE,\n} = process.env",
            "Bun.env['STAGE']",
            "ENV.fetch('STAGE')",
            "$ENV{STAGE}",
            "jq -n env.STAGE",
            "const all = process.env;\nall.STAGE",
            "for name in OTHER STAGE; do\necho ${!name}",
            "names=(OTHER STAGE)\nprintenv $names",
            "if (( 3 < STAGE )); then",
        ] {
            assert!(is_used(code), "{code}");
        }
        for code in
            ["# set $STAGE", "echo 'STAGE failed'", "grep -q 'STAGE' \"$file\"", "$STAGE_2 $MY_STAGE", "é STAGE é"]
        {
            assert!(!is_used(code), "{code}");
        }
        for code in ["const a = process.env.A;\nsteps.STAGE", "for word in STAGE; do", "run((a) => f(STAGE))"] {
            assert!(!is_used(code), "{code}");
        }
    }
}
