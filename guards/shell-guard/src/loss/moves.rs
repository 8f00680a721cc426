//! Follows files through the `mv`s of a line, and finds where those of a `cp` or an `mv` land.
//!
//! Any of them may fail, so a file that is moved counts in both places.

use std::collections::BTreeMap;

use guard_common::{FileKind, name_of};
use hookcell_sdk::shell::{Access, FileEffect, Location, Options, Word};

use super::{Disk, paths};
use crate::guard::Call;

/// Where each moved file or folder is now, by where it lands.
#[derive(Default)]
pub struct Moves(BTreeMap<Location, Location>);

/// What one `cp` or `mv` puts where.
#[derive(Default)]
pub struct Transfer {
    /// Each source as it is on the disk now, and where it lands.
    pub landings: Vec<(Location, Location)>,
    /// The moved files that another then lands on.
    pub displaced: Vec<Location>,
}

/// The effect on the destination of a copy, if the line spells that out.
pub fn destination(call: Call<'_>) -> Option<&FileEffect> {
    written(call).next().filter(|file| file.word.as_ref().and_then(Word::literal).is_some())
}

/// The writes that its arguments name. Those of its redirections come before them.
fn written(call: Call<'_>) -> impl Iterator<Item = &FileEffect> {
    let is_redirected = move |file: &FileEffect| {
        call.command.redirects.iter().any(|redirect| Some(&redirect.target) == file.word.as_ref())
    };
    call.files().iter().filter(move |file| file.access == Access::Write && !is_redirected(file))
}

/// Whether it runs once for each of several files.
pub fn is_repeated(call: Call<'_>) -> bool {
    call.command.is_in_loop() || call.command.hidden_args
}

impl Moves {
    /// Those of the commands before `call`.
    pub fn before(call: Call<'_>) -> Option<Self> {
        let mut moves = Self::default();
        let mut movers: Vec<usize> =
            call.earlier_files()?.iter().filter(|file| file.access == Access::Move).map(|file| file.command).collect();
        movers.dedup();
        for index in movers {
            moves.follow(call.at(index))?;
        }
        Some(moves)
    }

    /// What has been moved to where a delete of `glob` reaches.
    pub fn origins_of(&self, glob: &Location) -> Vec<Location> {
        let origin_of = |(landing, origin): (&Location, &Location)| {
            let inside = glob.names().get(landing.names().len()..).unwrap_or_default();
            let is_plain = !inside.iter().any(|name| name.contains(['*', '?', '[', '…']));
            let whole_or_part =
                || if is_plain && !inside.is_empty() { origin.join(&inside.join("/")) } else { origin.clone() };
            (glob.may_hold(landing) || glob.may_be_in(landing)).then(whole_or_part)
        };
        self.0.iter().filter_map(origin_of).collect()
    }

    /// Works out what the `cp` or `mv` does, and notes what it moves.
    pub fn follow(&mut self, call: Call<'_>) -> Option<Transfer> {
        let (disk, mut transfer) = (call.disk(), Transfer::default());
        let (sources, are_all_known) = self.sources(call)?;
        let Some((file, target)) = destination(call).and_then(|file| Some((file, file.target.location()?))) else {
            // The name that each gets is not known, but it is at or below one of these.
            for target in written(call).filter_map(|file| file.target.location()) {
                for source in sources.iter().filter(|source| source.is_moved) {
                    self.0.insert(target.join(&source.name), source.origin.clone());
                }
            }
            return Some(transfer);
        };
        // To `rsync` these letters mean something else.
        let args = if call.name == "rsync" { &[] } else { call.command.args.as_slice() };
        let options = Options::parse(args, "t|target-directory= T|no-target-directory");
        let must_be_folder = options.has("t")
            || file.word.as_ref().is_some_and(|word| word.text().ends_with('/') || word.text().ends_with("/."))
            || (sources.len() > 1 && !is_repeated(call))
            || call.made_folder(target);
        if !must_be_folder && !are_all_known && is_repeated(call) && call.name == "mv" && !disk.is_folder(target)? {
            return None;
        }
        for Source { name, origin, is_moved } in sources {
            let goes_inside =
                must_be_folder || (!options.has("T") && disk.is_folder(self.0.get(target).unwrap_or(target))?);
            let landing = if goes_inside { target.join(&name) } else { target.clone() };
            let previous =
                if is_moved { self.0.insert(landing.clone(), origin.clone()) } else { self.0.get(&landing).cloned() };
            if let Some(previous) = previous.filter(|previous| *previous != origin)
                && !disk.is_folder(&previous)?
            {
                transfer.displaced.push(previous);
            }
            if landing != origin {
                transfer.landings.push((origin, landing));
            }
        }
        Some(transfer)
    }

    /// The sources that will be there, and whether they are all.
    fn sources(&mut self, call: Call<'_>) -> Option<(Vec<Source>, bool)> {
        let (mut sources, mut are_all_known) = (Vec::new(), true);
        for file in call.files().iter().filter(|file| matches!(file.access, Access::Read | Access::Move)) {
            let Some(glob) = file.target.location() else {
                are_all_known = false;
                continue;
            };
            let is_moved = file.access == Access::Move;
            let mut origins: BTreeMap<Location, Location> =
                paths::reached(call, file, glob)?.into_iter().map(|path| (path.clone(), path)).collect();
            let is_named = |landing: &Location| landing.names().len() == glob.names().len() && glob.may_hold(landing);
            call.may_read(self.0.len() * size_of::<Location>()).then_some(())?;
            origins.extend(self.0.iter().filter(|(landing, _)| is_named(landing)).map(|(a, b)| (a.clone(), b.clone())));
            if origins.is_empty() && !glob.names().iter().any(|name| name.contains('*')) {
                // The line may make it first.
                origins.insert(glob.clone(), glob.clone());
            }
            // `cp -r a/. b` and `rsync -r a/ b` copy what is in `a`.
            let spelling = file.word.as_ref().map_or("", Word::text);
            let takes_contents = match call.name {
                "cp" => spelling == "." || spelling.ends_with("/."),
                "rsync" => spelling == "." || spelling.ends_with("/.") || spelling.ends_with('/'),
                _ => false,
            };
            for (path, origin) in origins {
                if is_moved {
                    self.0.remove(&path);
                }
                let name = if takes_contents { String::new() } else { name_of(&path).to_owned() };
                sources.push(Source { name, origin, is_moved });
            }
        }
        Some((sources, are_all_known))
    }
}

struct Source {
    /// What it is called inside a folder that it goes to.
    name: String,
    origin: Location,
    is_moved: bool,
}

/// Adds the files at or below `landing` that get other contents when `source` is put there.
pub fn add_replaced(
    disk: &Disk<'_>,
    source: &Location,
    landing: &Location,
    replaced: &mut Vec<Location>,
) -> Option<()> {
    match disk.kind_of(landing)? {
        FileKind::Folder if disk.is_folder(source)? => {
            for name in disk.names_in(source)?.iter().filter(|name| !super::names::is_tool_folder(name)) {
                add_replaced(disk, &source.join(name), &landing.join(name), replaced)?;
            }
        }
        FileKind::File { .. } if !disk.is_folder(source)? => {
            let look = disk.look();
            let is_same = look.size_of(source) == look.size_of(landing)
                && look.read(source).is_some_and(|contents| Some(contents) == look.read(landing));
            if !is_same {
                replaced.push(landing.clone());
            }
        }
        _ => {}
    }
    Some(())
}
