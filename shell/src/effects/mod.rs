//! What a command line does: what it runs, reads, writes and deletes, and what of that is not known.
//!
//! `parse` reports only what is certain, and a guard that asked about all the rest would be switched off. So this adds
//! what is very likely: that `uv run rm` runs `rm`, that `$(mktemp)` is in a temp folder, that `find build` lists what
//! is in `build`, and that `logs/$name` is in `logs`. It looks at no file.

mod links;
mod location;
mod locator;
mod site;
mod spelling;

pub use links::{LinkLookup, Links};
pub use location::{Location, name_matches};
pub use locator::Locator;
pub use site::Site;

use self::locator::Found;
use crate::limits::{Budget, LATER_COMMAND_ROOM, LATER_COMMANDS, LEAST_PATH_ROOM, size};
use crate::programs::{self, PathUse};
use crate::syntax::Parsed;
use crate::walk::{self, Assigned, Assignments};
use crate::{Command, Line, Machine, RedirectKind, Script, Unknown, UnknownKind, Word};

/// What a command line does. It is plain data, so one analysis can serve several guards.
#[derive(Debug, Clone)]
pub struct Effects {
    /// What is run, and in [`Script::unknown`] the code that could not be seen, or not all of it.
    ///
    /// Beyond what [`parse`](crate::parse) lists, it has the commands that runners, inline code, git, `ssh` and
    /// containers are given, those in code that is only partly known, and [guesses](Command::is_guess).
    pub script: Script,
    /// What happens to files, in the order of the commands.
    pub files: Vec<FileEffect>,
    /// Where the line runs.
    pub site: Site,
    /// Whether the line is no valid bash, and these are the effects of [what it very likely means](crate::Line).
    pub is_repaired: bool,
    /// The folders that are taken to exist, such as that of a `cd`. [`Site::without`] shows what happens if one does not.
    pub assumed_folders: Vec<Location>,
    assignments: Assignments,
    pub(crate) line: Option<Line>,
    /// The memory that these leave for another walk of the line.
    pub(crate) room_left: usize,
}

/// One thing that one command does to one path or glob.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileEffect {
    /// The command, as an index into [`Script::commands`]. Its [machine](Command::machine) is where the path is.
    pub command: usize,
    /// What it does.
    pub access: Access,
    /// Where it does that.
    pub target: Target,
    /// The other spellings of the target, one for each link on the way to it.
    pub aliases: Vec<Location>,
    /// Whether it also happens to all that lies in the target.
    pub is_recursive: bool,
    /// The word that names the path, or the folder that the path is in. `None` for what `xargs` adds.
    pub word: Option<Word>,
}

/// What a command does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Runs it as code: `bash build.sh`, `./build.sh`.
    Execute,
    /// Reads it: `cat`, `<`, the source of a copy.
    Read,
    /// Gives it new contents, or writes files into it: `>`, `tee`, `sed -i`, the destination of a copy.
    Write,
    /// Creates or changes it without touching any contents: `mkdir`, `touch`, `chmod`, `ln`, `rmdir`.
    Adjust,
    /// Takes it away and keeps its contents elsewhere: the source of `mv`.
    Move,
    /// Deletes it: `rm`, `find -delete`, `rsync --delete`.
    Delete,
    /// Writes raw blocks over it: `dd`.
    Overwrite,
    /// Destroys its contents beyond recovery: `shred`.
    Shred,
    /// Treats it as a disk, and formats, partitions or wipes it: `mkfs`, `parted`.
    Format,
}

impl Access {
    /// Whether the path is changed in any way.
    pub fn changes(self) -> bool {
        !matches!(self, Self::Execute | Self::Read)
    }

    /// Whether the path is gone afterwards.
    pub fn removes(self) -> bool {
        matches!(self, Self::Move | Self::Delete)
    }
}

/// One path that a word may stand for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// The command names this path or glob.
    Certain(Location),
    /// It is one of several choices, it rests on a guess, or its last `*` stands for a value that is not known.
    Possible(Location),
    /// It may be anywhere.
    Unknown,
}

impl Target {
    /// The path or glob, unless it is unknown.
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::Certain(location) | Self::Possible(location) => Some(location),
            Self::Unknown => None,
        }
    }

    fn at_most_possible(self) -> Self {
        match self {
            Self::Certain(location) => Self::Possible(location),
            other => other,
        }
    }
}

/// Works out what `line` does when it is run at `site`.
///
/// ```
/// use std::path::Path;
/// use hookcell_shell::{Access, Location, Site, Target, effects};
///
/// let project = Path::new("/srv/app");
/// let site = Site::new(Some(project), project, Some("/home/me"), None);
/// let effects = effects("cd web && npx rimraf dist", &site);
/// assert_eq!(effects.files[0].access, Access::Delete);
/// assert_eq!(effects.files[0].target, Target::Certain(Location::new("/srv/app/web/dist")));
/// ```
pub fn effects(line: &str, site: &Site) -> Effects {
    effects_through(line, site, site.links())
}

/// Like [`effects`], but asks `links` about the paths that the line changes, in place of the site's own links.
pub fn effects_through(line: &str, site: &Site, links: &dyn Links) -> Effects {
    Line::as_written(line).effects_through(site, links)
}

/// Where the absolute `path` leads through `links`. `None` if they form a loop.
pub fn follow_links(path: &str, links: &dyn Links) -> Option<Location> {
    Some(links::follow(links, path, true)?.location)
}

impl Effects {
    /// Those of a call that runs no command.
    pub fn none(site: &Site) -> Self {
        Self {
            script: Script::default(),
            files: Vec::new(),
            site: site.clone(),
            is_repaired: false,
            assumed_folders: Vec::new(),
            assignments: Assignments::default(),
            line: None,
            room_left: 0,
        }
    }

    pub(crate) fn of(line: &str, parsed: &Parsed<'_>, site: &Site, links: &dyn Links, room: usize) -> Self {
        let budget = Budget::new(room);
        let (script, assignments, assumed_folders) =
            walk::walk(line, parsed, &|name| site.variable(name), Some(site), &budget);
        let mut effects = Self { script, assumed_folders, assignments, ..Self::none(site) };
        let budget = Budget::new(budget.room.get().max(LEAST_PATH_ROOM));
        let (files, is_whole) = file_effects(&effects, links, &budget);
        effects.files = files;
        effects.room_left = if is_whole { budget.room.get() } else { 0 };
        if !is_whole && !effects.script.is_cut_short() {
            effects.script.unknown.push(Unknown { kind: UnknownKind::Limit, detail: String::new(), command: None });
        }
        effects
    }

    /// What the same line does at another site. It is not parsed again, and the two share one limit on memory.
    #[must_use]
    pub fn at(&self, site: &Site) -> Self {
        match &self.line {
            Some(line) => line.effects_within(site, site.links(), self.room_left),
            None => Self::none(site),
        }
    }

    /// What the command at `index` does to files.
    pub fn files_of(&self, index: usize) -> &[FileEffect] {
        let start = self.files.partition_point(|file| file.command < index);
        let end = self.files.partition_point(|file| file.command <= index);
        &self.files[start..end]
    }

    /// The commands that run on this machine.
    pub fn local_commands(&self) -> impl Iterator<Item = &Command> {
        self.script.commands.iter().filter(|command| command.machine() == Machine::Local)
    }

    /// What happens to this machine's files.
    pub fn local_files(&self) -> impl Iterator<Item = &FileEffect> {
        self.files.iter().filter(|file| self.is_local(file.command))
    }

    /// The code that may run on this machine and could not be seen.
    pub fn local_unknown(&self) -> impl Iterator<Item = &Unknown> {
        self.script.unknown.iter().filter(|unknown| unknown.command.is_none_or(|index| self.is_local(index)))
    }

    /// Finds the paths that other words stand for, for rules about programs that this crate does not know.
    pub fn locator(&self) -> Locator<'_> {
        Locator::new(self)
    }

    /// Whether `word` has one variable, and each value of that comes from the output of the command at `index`.
    pub fn is_only_fed_by(&self, word: &Word, index: usize) -> bool {
        let commands = &self.script.commands;
        let is_its_output = |value: &Assigned| match value {
            Assigned::Value(value) => value.commands().contains(&index),
            Assigned::InputOf(reader) => {
                let sources = commands.get(*reader).map(|reader| self.script.sources(reader)).unwrap_or_default();
                commands.get(index).is_some_and(|command| sources.iter().any(|source| std::ptr::eq(*source, command)))
            }
            Assigned::Empty => true,
            Assigned::Unknown => false,
        };
        let [name] = word.variables() else { return false };
        self.assignments.get(name).is_some_and(|values| values.iter().all(is_its_output))
    }

    fn is_local(&self, index: usize) -> bool {
        self.script.commands.get(index).is_none_or(|command| command.machine() == Machine::Local)
    }
}

/// Also says whether `room` was enough for all.
fn file_effects(effects: &Effects, links: &dyn Links, room: &Budget) -> (Vec<FileEffect>, bool) {
    // Each has its own allowance of work, so that many reads cannot make a delete unknown.
    let reads = effects.locator().within(room);
    let writes = effects.locator().within(room).with_links(links);
    let deletes = effects.locator().within(room).with_hidden_names().with_links(links);
    let locator_for = |access: Access| match access {
        Access::Delete => &deletes,
        _ if access.changes() => &writes,
        _ => &reads,
    };
    let mut files = Vec::new();
    let mut later_commands = 0;
    'commands: for (index, command) in effects.script.commands.iter().enumerate() {
        if room.is_spent() || later_commands > 0 {
            if later_commands == LATER_COMMANDS {
                break;
            }
            later_commands += 1;
            room.room.set(LATER_COMMAND_ROOM);
        }
        for redirect in &command.redirects {
            let access = match redirect.kind {
                RedirectKind::Read => Access::Read,
                _ if redirect.writes() => Access::Write,
                _ => continue,
            };
            let path_use = PathUse::named(access, &redirect.target);
            let targets = locator_for(access).find(index, &path_use.paths, redirect.directory.as_deref(), true);
            if !add(&mut files, index, &path_use, targets, room) {
                continue 'commands;
            }
        }
        let script = command.script().map(|script| PathUse::named(Access::Execute, script));
        for mut path_use in script.into_iter().chain(programs::path_uses(command, &effects.site)) {
            let locator = locator_for(path_use.access);
            let follows_last = follows_last_link(command, path_use.access);
            let mut targets = locator.find(index, &path_use.paths, command.directory.as_deref(), follows_last);
            // What `find` lists reaches into folders by itself, without `rm -r`.
            let is_listed = command.hidden_args && targets.iter().all(|found| found.target != Target::Unknown);
            path_use.is_recursive |= is_listed && path_use.access == Access::Delete;
            if path_use.is_conditional || command.is_guess() {
                for found in &mut targets {
                    found.target = found.target.clone().at_most_possible();
                }
            }
            if !add(&mut files, index, &path_use, targets, room) {
                continue 'commands;
            }
        }
    }
    (files, later_commands == 0 && !room.is_spent())
}

/// Whether a link that the command names stands for what it leads to. `rm` and `ln -sf` act on the link itself.
fn follows_last_link(command: &Command, access: Access) -> bool {
    let acts_on_link = access == Access::Adjust && matches!(command.likely_name(), Some("ln" | "mkdir" | "rmdir"));
    !access.removes() && !acts_on_link
}

/// Tells whether any room is left.
fn add(files: &mut Vec<FileEffect>, command: usize, path_use: &PathUse, targets: Vec<Found>, room: &Budget) -> bool {
    let PathUse { access, is_recursive, .. } = *path_use;
    let word = path_use.paths.word();
    let is_standard_input = access == Access::Read && word.is_some_and(|word| word.literal() == Some("-"));
    if is_standard_input || word.is_some_and(Word::is_process_substitution) {
        return true;
    }
    room.keep(targets.len() * size::WORD);
    for Found { target, aliases } in targets {
        files.push(FileEffect { command, access, target, aliases, is_recursive, word: word.cloned() });
    }
    !room.is_spent()
}
