//! The variables that a confined script reads and does not get. No system call shows that, so all the code that ran is
//! searched: the hook's own by `reads`, and the programs and libraries that it loaded by `libraries`.

mod libraries;
mod memo;
mod reads;
mod texts;
mod words;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use hookcell_protocol::{Grant, PathGrant};
use hookcell_sandbox::confine::{PROXY_VARIABLES, SCRATCH_ENDINGS, names_a_proxy};
use hookcell_sandbox::{Heard, Loaded, Refusal, Refusals};
use memchr::memmem;

use self::libraries::Search;
use self::memo::Memo;
use self::reads::{Reads, Trait};
use self::texts::{Kind, Text, Texts, is_in_library};
use self::words::Word;
use super::{confine, exports, stand_ins};
use crate::agents;
use crate::base::Digest;
use crate::model::{CommandHandler, Hindrance, Hook};
use crate::os::{Places, files, shortage};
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
        let is_of_a_file = |grant: &Grant| matches!(grant, Grant::Write(place) if *place != PathGrant::State);
        let writes = self.hook.capabilities().is_some_and(|granted| granted.grants().iter().any(is_of_a_file));
        let may_look = |text: &str| {
            let names_a_scratch_file = writes && SCRATCH_ENDINGS.iter().any(|ending| text.contains(ending));
            names_a_scratch_file || names_a_process(text) || stand_ins::may_look_for_a_users_file(text, places)
        };
        if self.texts.code().any(may_look) {
            refusals.watch_looks();
        }
    }

    /// What it lacked in a run on this `event`, by its own text and by that of all that it loaded.
    pub fn lacked(self, event: &str, heard: &Heard, stores: &Stores) -> Vec<Hindrance> {
        let (mut lacked, shortage) = shortage::watch(|| self.search(event, heard, stores));
        // Code that could not be read may have lacked anything.
        if shortage.is_some() {
            lacked.push(Hindrance::of(&Refusal::shortage(), &stores.places));
        }
        lacked
    }

    fn search(mut self, event: &str, heard: &Heard, stores: &Stores) -> Vec<Hindrance> {
        let places = &stores.places;
        self.texts.add_loaded(heard);
        let missed = self.texts.code().flat_map(|text| stand_ins::missed_by(text, &heard.stand_ins, places));
        let mut lacked: Vec<Hindrance> = missed.collect();
        if !heard.watches_looks && self.texts.code().any(follows_a_process) {
            lacked.push(Hindrance::links_of_processes());
        }

        lacked.extend(self.lacked_variables(event, heard, stores));
        lacked
    }

    fn lacked_variables(&self, event: &str, heard: &Heard, stores: &Stores) -> Vec<Hindrance> {
        let set = stores.places.caller.variables().filter_map(|(name, _)| name.to_str());
        let withheld: BTreeSet<&str> = set.filter(|name| self.is_withheld(name)).collect();
        let reads = self.reads(&withheld, &heard.loaded, stores);
        let names = reads.all_names();

        let mut lacked = Vec::new();
        for &name in &names {
            if !names_a_proxy(name) {
                lacked.push(Hindrance::variable(name));
            } else if !heard.used_proxy {
                // It did not read this in order to connect, so it may have been testing for the user's.
                lacked.push(Hindrance::proxy_variable(name));
            }
        }
        if self.texts.code().any(may_expand_its_input) {
            let others = withheld.difference(&names).copied().collect();
            let named = words::among(&others, event).filter(|name| name.before.ends_with(['$', '{']));
            let named: BTreeSet<&str> = named.map(|name| name.word).collect();
            lacked.extend(named.into_iter().map(Hindrance::variable_of_event));
        }
        let filters_env = reads.has(Trait::FiltersEnv) && !reads.has(Trait::PipesEnv);
        let is_incomplete = self.texts.is_incomplete || heard.loaded.is_incomplete;
        let reads_all = reads.has(Trait::ListsAll) || is_incomplete || (heard.loaded.lists_variables && !filters_env);
        if reads_all && !withheld.is_empty() {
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

    /// What its own code, and the programs and libraries of the run, read of the variables that are `withheld`.
    fn reads(&self, withheld: &BTreeSet<&str>, loaded: &Loaded, stores: &Stores) -> Reads {
        let telling: Vec<&str> =
            withheld.iter().copied().filter(|name| libraries::is_telling(name, &stores.places)).collect();
        let line = self.handler.line();
        let mut memo = Memo::of(withheld.iter().chain(&telling).copied().chain([line.as_str()]), stores);
        let mut reads = Reads::default();
        let unlike_the_users = withheld.iter().copied().chain(PROXY_VARIABLES).collect();
        for text in &self.texts.all {
            reads.add(own_reads(text, &unlike_the_users, &mut memo));
        }
        if !telling.is_empty() {
            let mut search = Search::new(telling.iter().copied().collect());
            for program in &loaded.programs {
                let mut held = search.reads_of(program, &mut memo);
                let is_own = || self.texts.files.contains(&files::resolve(program));
                held.names.retain(|name| name.len() >= SHORTEST_IN_OTHERS || is_own());
                reads.add(held);
                reads.add(Reads::named(telling.iter().copied().filter(|name| is_named_after(name, program))));
            }
            let is_module = |file: &&PathBuf| is_in_library(file) && has_script_extension(&file.to_string_lossy());
            for module in loaded.interpreted.iter().filter(is_module) {
                reads.add(search.reads_of(module, &mut memo));
            }
        }
        memo.save();
        reads
    }
}

fn own_reads(text: &Text, names: &HashSet<&str>, memo: &mut Memo<'_>) -> Reads {
    /// A shorter text is searched sooner than it is looked up. Settings may change at every run.
    const REMEMBERED_BYTES: usize = 2048;
    if text.text.len() < REMEMBERED_BYTES || text.kind == Kind::Settings {
        return Reads::of(text, names);
    }
    let digest = format!("{:.32}", Digest::of_parts([text.text.as_bytes(), &[text.kind as u8]]));
    memo.get(&digest).unwrap_or_else(|| {
        let reads = Reads::of(text, names);
        memo.add(digest, reads.clone());
        reads
    })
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
