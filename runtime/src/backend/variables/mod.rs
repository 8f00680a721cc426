//! The variables that a confined script reads and does not get. No system call shows that, so all the code that ran is
//! searched: the hook's own by `reads`, and the programs and libraries that it loaded by `libraries`.

mod libraries;
mod reads;
mod texts;
mod words;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use hookcell_sandbox::confine::{PROXY_VARIABLES, names_a_proxy};
use hookcell_sandbox::{Heard, Refusals};
use memchr::memmem;

use self::libraries::Search;
use self::reads::Reads;
use self::texts::{Texts, is_in_library};
use self::words::Word;
use super::{confine, exports, stand_ins};
use crate::agents;
use crate::model::{CommandHandler, Hindrance, Hook};
use crate::os::{Places, files};
use crate::settings::scripts::has_script_extension;
use crate::store::Stores;

/// A shell sets these for itself.
const SET_BY_SHELLS: [&str; 3] = ["_", "OLDPWD", "SHLVL"];
/// A shorter name is a common word in another's program, as `PORT` is in curl.
const SHORTEST_IN_OTHERS: usize = 6;

/// A command's line, and the scripts of its package.
pub struct Code<'a> {
    hook: &'a Hook,
    handler: &'a CommandHandler,
    texts: Texts,
}

impl<'a> Code<'a> {
    pub fn of(hook: &'a Hook, handler: &'a CommandHandler, scripts: BTreeSet<PathBuf>) -> Self {
        Self { hook, handler, texts: Texts::of(handler.line(), scripts) }
    }

    /// Has the sandbox watch a run that may test for something that it is not shown.
    pub fn prepare(&self, refusals: &Refusals, places: &Places) {
        if self.texts.code().any(|text| names_a_process(text) || stand_ins::names_a_users_file(text, places)) {
            refusals.watch_looks();
        }
    }

    /// What it lacked in a run on this `event`, by its own text and by that of all that it loaded.
    pub fn lacked(mut self, event: &str, heard: &Heard, stores: &Stores) -> Vec<Hindrance> {
        let places = &stores.places;
        self.texts.add_loaded(heard);
        let missed = self.texts.code().flat_map(|text| stand_ins::missed_by(text, &heard.stand_ins, places));
        let mut lacked: Vec<Hindrance> = missed.collect();
        if !heard.watches_looks && self.texts.code().any(follows_a_process) {
            lacked.push(Hindrance::links_of_processes());
        }

        let set = places.caller.variables().filter_map(|(name, _)| name.to_str());
        let withheld: HashSet<&str> = set.filter(|name| self.is_withheld(name)).collect();
        let unlike_the_users = withheld.iter().copied().chain(PROXY_VARIABLES).collect();
        let mut reads = Reads::of(&self.texts.all, &unlike_the_users);
        reads.lists_all |= self.texts.is_incomplete || (heard.loaded.lists_variables && !reads.filters_env);
        self.add_libraries(&mut reads, &withheld, heard, stores);
        if self.texts.code().any(may_expand_its_input) {
            let named = words::among(&withheld, event).filter(|name| name.before.ends_with(['$', '{']));
            let named: BTreeSet<&str> =
                named.map(|name| name.word).filter(|name| !reads.names.contains(name)).collect();
            lacked.extend(named.into_iter().map(Hindrance::variable_of_event));
        }

        for name in reads.names {
            if !names_a_proxy(name) {
                lacked.push(Hindrance::variable(name));
            } else if !heard.used_proxy {
                // It did not read this in order to connect, so it may have been testing for the user's.
                lacked.push(Hindrance::proxy_variable(name));
            }
        }
        if reads.lists_all && !withheld.is_empty() {
            lacked.push(Hindrance::all_variables());
        }
        lacked
    }

    fn is_withheld(&self, name: &str) -> bool {
        let is_granted = self.hook.capabilities().is_some_and(|granted| granted.shows_variable(name));
        let is_given = confine::sets(name, self.hook)
            || agents::is_exported_variable(name)
            || self.handler.env.contains_key(name)
            || exports::variable_for(self.hook) == Some(name)
            || SET_BY_SHELLS.contains(&name);
        names_a_proxy(name) || !(is_granted || is_given)
    }

    /// Adds what the programs and libraries of the run read of the variables that are `withheld`.
    fn add_libraries<'v>(&self, reads: &mut Reads<'v>, withheld: &HashSet<&'v str>, heard: &Heard, stores: &'v Stores) {
        let wanted: BTreeSet<&str> =
            withheld.iter().copied().filter(|name| libraries::is_telling(name, &stores.places)).collect();
        if wanted.is_empty() {
            return;
        }
        let mut search = Search::new(&wanted, &self.handler.line(), stores);
        for program in &heard.loaded.programs {
            let names = search.names_in(program);
            let is_own = || self.texts.files.contains(&files::resolve(program));
            reads.names.extend(names.into_iter().filter(|name| name.len() >= SHORTEST_IN_OTHERS || is_own()));
            reads.names.extend(wanted.iter().filter(|name| is_named_after(name, program)));
        }
        for module in heard.loaded.interpreted.iter().filter(|file| is_in_library(file)) {
            if has_script_extension(&module.to_string_lossy()) {
                reads.names.extend(search.names_in(module));
            }
        }
        reads.lists_all |= search.is_incomplete || heard.loaded.is_incomplete;
        search.remember();
    }
}

/// Whether it expands the variables in a text that it does not spell itself.
fn may_expand_its_input(code: &str) -> bool {
    let has_literal = |call: &Word<'_>| call.after.starts_with(['"', '\'']);
    words::places_of("expandvars(", code).any(|call| !has_literal(&call))
        || ["envsubst", "eval echo", "eval \"echo", "eval printf"].iter().any(|way| code.contains(way))
}

/// As `/proc/$pid/exe` does, and `/proc/version` does not.
fn names_a_process(code: &str) -> bool {
    processes_in(code).next().is_some()
}

/// Whether it names a link in a process's folder, through which `stat` fails.
fn follows_a_process(code: &str) -> bool {
    const NEAR: usize = 40;
    processes_in(code).any(|rest| {
        let near = rest[..rest.floor_char_boundary(NEAR)].lines().next().unwrap_or_default();
        near.split(|letter: char| !letter.is_ascii_lowercase())
            .any(|word| ["cwd", "exe", "fd", "ns", "root"].contains(&word))
    })
}

/// What follows each `/proc` that no fixed name follows.
fn processes_in(code: &str) -> impl Iterator<Item = &str> {
    let rests = memmem::find_iter(code.as_bytes(), "/proc").map(|at| &code[at + "/proc".len()..]);
    rests.filter(|rest| !rest.trim_start_matches('/').starts_with(|letter: char| letter.is_ascii_lowercase()))
}

/// As `AWS_PROFILE` is after `aws`, whose code may be packed or put such names together. The system's many short names
/// would fit by chance.
fn is_named_after(variable: &str, program: &Path) -> bool {
    let start = variable.split_once('_').map(|(start, _)| start);
    let is_same = start.zip(program.file_name()).is_some_and(|(start, name)| name.eq_ignore_ascii_case(start));
    is_same && !program.starts_with("/usr/bin") && !program.starts_with("/bin")
}
