//! Notes the code that a run loads. No system call shows which variables that code reads, so the caller searches it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use rustix::process::Pid;

use super::call::Call;
use super::invocation::{self, Invocation, name_of};
use crate::View;

/// What these read is code.
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "make"];
/// What these read may be code, and the first file that they are given is.
const INTERPRETERS: [&str; 10] = ["python", "node", "nodejs", "bun", "deno", "ruby", "perl", "php", "lua", "java"];
/// What these read may be code, or settings that name variables.
const FILTERS: [&str; 4] = ["jq", "awk", "gawk", "mawk"];
/// Like all of the above, each of these reads many variables at every start, whatever its script does.
const OTHER_RUNTIMES: [&str; 8] = ["uv", "uvx", "jvm", "go", "asm", "compile", "link", "vet"];
const COMPILED: [&str; 5] = [".so", ".node", ".class", ".jar", ".pyz"];
const MOST_READERS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Shell,
    Interpreter,
    Other,
}

pub struct Loads<'a> {
    view: &'a View,
    readers: RefCell<HashMap<Pid, Reader>>,
    /// The runtimes that are still loading the libraries that they are linked with.
    starting: RefCell<HashSet<Pid>>,
}

impl<'a> Loads<'a> {
    pub fn new(view: &'a View) -> Self {
        Self { view, readers: RefCell::default(), starting: RefCell::default() }
    }

    /// `arguments` is the address of the list of its words.
    pub fn note_start(&self, call: &Call<'_>, program: &Path, arguments: u64) {
        self.readers.borrow_mut().remove(&call.thread);
        let name = name_of(program);
        if ["env", "printenv"].contains(&name) && has_no_operand(call, arguments) {
            call.refusals.note_loaded(|loaded| loaded.lists_variables = true);
        }
        let mut starting = self.starting.borrow_mut();
        if is_runtime(name) && starting.len() < MOST_READERS {
            starting.insert(call.thread);
        } else {
            starting.remove(&call.thread);
            call.refusals.note_loaded(|loaded| loaded.add_program(program));
        }
    }

    pub fn note_read(&self, call: &Call<'_>, file: &Path) {
        let name = name_of(file);
        if is_compiled(name) {
            let is_linked = name.contains(".so") && self.starting.borrow().contains(&call.thread);
            if !is_linked && !name.strip_prefix("lib").is_some_and(is_runtime) {
                call.refusals.note_loaded(|loaded| loaded.add_program(file));
            }
            return;
        }
        if name != "ld.so.cache" {
            self.starting.borrow_mut().remove(&call.thread);
        }
        match self.reader(call) {
            Reader::Shell => self.note_script(call, file),
            Reader::Interpreter => call.refusals.note_loaded(|loaded| loaded.add_interpreted(file)),
            Reader::Other => {}
        }
    }

    fn note_script(&self, call: &Call<'_>, file: &Path) {
        if !self.view.rules.is_installed(file) {
            call.refusals.note_loaded(|loaded| loaded.add_script(file));
        } else if file.extension().is_some() {
            // It may be the hook's helper, or a part of some tool.
            call.refusals.note_loaded(|loaded| loaded.add_interpreted(file));
        }
    }

    fn reader(&self, call: &Call<'_>) -> Reader {
        let mut readers = self.readers.borrow_mut();
        if readers.len() > MOST_READERS {
            readers.clear();
        }
        *readers.entry(call.thread).or_insert_with(|| self.meet(call))
    }

    /// Notes what a new reader was given to run.
    fn meet(&self, call: &Call<'_>) -> Reader {
        let program = invocation::program(call);
        let name = without_version(&program);
        let is_shell = SHELLS.contains(&name);
        if !is_shell && !INTERPRETERS.contains(&name) {
            return if FILTERS.contains(&name) { Reader::Interpreter } else { Reader::Other };
        }
        let invocation = Invocation::of(call);
        // It only checks the syntax.
        if is_shell && invocation.words.first().is_some_and(|word| word == "-n") {
            return Reader::Other;
        }
        if let Some(code) = invocation.inline_code() {
            call.refusals.note_loaded(|loaded| loaded.add_line(code, is_shell));
        }
        if is_shell {
            return Reader::Shell;
        }
        invocation.script.iter().for_each(|script| self.note_script(call, script));
        Reader::Interpreter
    }
}

fn is_runtime(name: &str) -> bool {
    let name = without_version(name);
    SHELLS.iter().chain(&INTERPRETERS).chain(&FILTERS).chain(&OTHER_RUNTIMES).any(|runtime| name == *runtime)
}

/// The `python` of `python3.12`, and the `zsh` of `zsh-5.9`.
fn without_version(name: &str) -> &str {
    let stem = name.split('.').next().unwrap_or(name);
    stem.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-')
}

fn is_compiled(name: &str) -> bool {
    COMPILED.iter().any(|end| name.ends_with(end)) || (name.starts_with("lib") && name.contains(".so."))
}

/// Whether the program gets nothing after its name, or one option.
fn has_no_operand(call: &Call<'_>, arguments: u64) -> bool {
    let word_at = |index: u64| {
        let mut address = [0; 8];
        call.bytes(arguments.wrapping_add(8 * index), &mut address).map_or(0, |()| u64::from_ne_bytes(address))
    };
    let (first, mut letter) = (word_at(1), [0]);
    first == 0 || (word_at(2) == 0 && call.bytes(first, &mut letter).is_ok() && letter == *b"-")
}
