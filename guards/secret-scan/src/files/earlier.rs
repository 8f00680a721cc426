//! What the earlier commands of a line will have changed, which a look at the disk cannot show yet.

use guard_common::{is_device, name_of};
use hookcell_sdk::shell::{Access, Command, FileEffect, Location, Word};

use super::{git, kinds, output};

/// Past this many writes, any file may have been written.
const MOST_WRITES: usize = 64;

#[derive(Clone)]
pub enum Addition {
    Text(String),
    CopyOf(Location),
    Unknown,
}

#[derive(Default)]
pub struct Earlier {
    additions: Vec<(Location, Addition)>,
    moved_to: Vec<Location>,
    /// The patterns that are added to a list of files for git to ignore.
    ignored: Vec<String>,
    /// Whether a program may have made files that the line does not name, as `vercel env pull` does.
    pub has_unseen_writes: bool,
    is_overrun: bool,
}

impl Earlier {
    /// Takes in one more command. `is_secret` tells a file that is worth following.
    pub fn after(&self, command: &Command, files: &[FileEffect], is_secret: impl Fn(&Location) -> bool) -> Change {
        let paths = |accesses: &'static [Access]| {
            files.iter().filter(|file| accesses.contains(&file.access)).filter_map(|file| file.target.location())
        };
        let is_move = command.likely_name() == Some("mv");
        let copies = is_move || matches!(command.likely_name(), Some("cp" | "install" | "rsync"));
        let mut sources = Vec::new();
        if paths(&[Access::Write]).next().is_some() && (copies || output::prints_its_input(command)) {
            sources.extend(paths(&[Access::Read, Access::Move]).take(MOST_WRITES));
        }
        let mut change = Change { is_unseen: makes_unseen_files(command), is_move, ..Change::default() };
        let carries_secret = sources.iter().any(|source| is_secret(source));
        for path in paths(&[Access::Write]).take(MOST_WRITES + 1) {
            if matches!(name_of(path), ".gitignore" | "exclude") {
                change
                    .ignored
                    .extend(text_from(command).iter().flat_map(|text| text.split_whitespace()).map(Into::into));
            } else if !(carries_secret || is_secret(path)) || is_device(path) {
                continue;
            } else if sources.is_empty() {
                change.additions.push((path.clone(), text_from(command).map_or(Addition::Unknown, Addition::Text)));
            }
            for source in sources.iter().filter(|source| is_secret(source) || is_secret(path)) {
                let inherited = self.additions_to(source).cloned().chain([Addition::CopyOf((*source).clone())]);
                change.additions.extend(inherited.map(|addition| (path.clone(), addition)));
            }
            change.additions.truncate(MOST_WRITES + 1);
        }
        change
    }

    pub fn apply(&mut self, change: Change) {
        self.has_unseen_writes |= change.is_unseen;
        self.is_overrun |= self.additions.len() + change.additions.len() > MOST_WRITES;
        if !self.is_overrun {
            self.moved_to.extend(change.additions.iter().filter(|_| change.is_move).map(|(path, _)| path.clone()));
            self.additions.extend(change.additions);
            self.ignored.extend(change.ignored);
        }
    }

    pub fn written(&self) -> impl Iterator<Item = &Location> {
        self.additions.iter().map(|(path, _)| path)
    }

    pub fn additions_to<'a>(&'a self, file: &'a Location) -> impl Iterator<Item = &'a Addition> {
        let known = self.additions.iter().filter(move |(path, _)| path == file).map(|(_, addition)| addition);
        known.chain(self.is_overrun.then_some(&Addition::Unknown))
    }

    pub fn is_written(&self, file: &Location) -> bool {
        self.written().any(|path| path == file)
    }

    pub fn was_moved_to(&self, file: &Location) -> bool {
        self.is_overrun || self.moved_to.contains(file)
    }

    pub fn ignores(&self, file: &Location) -> bool {
        self.ignored.iter().any(|pattern| kinds::is_in_pattern(pattern, file.names()))
    }
}

/// What one command adds to [`Earlier`].
#[derive(Default)]
pub struct Change {
    additions: Vec<(Location, Addition)>,
    ignored: Vec<String>,
    is_unseen: bool,
    is_move: bool,
}

fn makes_unseen_files(command: &Command) -> bool {
    !command.has_no_other_writes() && git::running(command, &["status", "diff", "log", "add"]).is_none()
}

/// The text that the command writes, if the line spells it out.
fn text_from(command: &Command) -> Option<String> {
    let words = match command.likely_name()? {
        "echo" | "printf" => &command.args,
        "cat" | "tee" => std::slice::from_ref(command.input.as_ref()?),
        _ => return None,
    };
    let texts: Vec<&str> = words.iter().map(Word::literal).collect::<Option<_>>()?;
    let shown = texts.into_iter().filter(|text| !matches!(*text, "-e" | "-n" | "%s" | "%s\\n"));
    Some(Vec::from_iter(shown).join("\n").replace("\\n", "\n"))
}
