//! Notes the code that a run loads. No system call shows which variables that code reads, so the caller searches it.

use std::cell::Cell;
use std::path::Path;

use rustix::process::Pid;

use super::call::Call;
use super::invocation::{self, name_of};

/// What these read may be code.
const INTERPRETERS: [&str; 14] =
    ["sh", "bash", "dash", "zsh", "jq", "python", "node", "nodejs", "bun", "deno", "ruby", "perl", "php", "lua"];
/// Like an interpreter, each of these reads many variables at every start, whatever its script does.
const OTHER_RUNTIMES: [&str; 9] = ["uv", "uvx", "java", "jvm", "go", "asm", "compile", "link", "vet"];

#[derive(Default)]
pub struct Loads {
    /// The thread that read a file last, and whether it is an interpreter's.
    last_reader: Cell<Option<(Pid, bool)>>,
}

impl Loads {
    /// `arguments` is the address of the list of its words.
    pub fn note_start(&self, call: &Call<'_>, program: &Path, arguments: u64) {
        self.last_reader.set(None);
        let name = name_of(program);
        if ["env", "printenv"].contains(&name) && has_no_operand(call, arguments) {
            call.refusals.note_loaded(|loaded| loaded.lists_variables = true);
        }
        if !is_runtime(name) {
            call.refusals.note_loaded(|loaded| loaded.add_program(program));
        }
    }

    pub fn note_read(&self, call: &Call<'_>, file: &Path) {
        let name = name_of(file);
        if is_shared_library(name) {
            if !is_runtime(name.trim_start_matches("lib")) {
                call.refusals.note_loaded(|loaded| loaded.add_program(file));
            }
        } else if self.is_interpreter(call) {
            call.refusals.note_loaded(|loaded| loaded.add_interpreted(file));
        }
    }

    fn is_interpreter(&self, call: &Call<'_>) -> bool {
        if let Some((thread, is_interpreter)) = self.last_reader.get()
            && thread == call.thread
        {
            return is_interpreter;
        }
        let is_interpreter = INTERPRETERS.contains(&without_version(&invocation::program(call)));
        self.last_reader.set(Some((call.thread, is_interpreter)));
        is_interpreter
    }
}

fn is_runtime(name: &str) -> bool {
    let name = without_version(name);
    INTERPRETERS.contains(&name) || OTHER_RUNTIMES.contains(&name)
}

/// The `python` of `python3.12`, and the `zsh` of `zsh-5.9`.
fn without_version(name: &str) -> &str {
    let stem = name.split('.').next().unwrap_or(name);
    stem.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-')
}

fn is_shared_library(name: &str) -> bool {
    name.ends_with(".so") || name.ends_with(".node") || (name.starts_with("lib") && name.contains(".so."))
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
