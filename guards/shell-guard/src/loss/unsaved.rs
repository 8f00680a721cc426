//! Compares what is on the disk with what git holds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use guard_common::{FileKind, name_of};
use hookcell_sdk::shell::Location;

use super::{Disk, MAX_NAMED, names};

/// With more paths than this, git is asked about the whole repository.
const MAX_PATHSPECS: usize = 64;

const MAX_DEPTH: usize = 48;

/// How far down an output folder is searched for data and for repositories. It may hold very many files.
const OUTPUT_DEPTH: usize = 4;

/// What git says of some paths, by their names from the root of the repository.
#[derive(Default)]
struct Listing {
    tracked: BTreeSet<String>,
    changed: BTreeSet<String>,
    /// Neither tracked nor ignored. `None` outside a repository, where nothing is ignored.
    untracked: Option<BTreeSet<String>>,
}

/// The first few files at or below `paths` that would be lost with them.
pub fn unsaved_in<'a>(disk: &Disk<'_>, paths: impl IntoIterator<Item = &'a Location>) -> Option<Vec<String>> {
    let mut by_repository: BTreeMap<Option<Location>, Vec<&Location>> = BTreeMap::new();
    for path in paths {
        by_repository.entry(disk.repository_of(&path.join(".."))?).or_default().push(path);
    }
    let mut lost = Vec::new();
    for (root, paths) in by_repository {
        let searched = match root {
            Some(root) => search_repository(disk, &root, paths, &mut lost),
            None => paths.iter().try_for_each(|path| {
                let search = Search { disk, root: &path.join(".."), listing: Listing::default() };
                search.visit(path, &mut lost)
            }),
        };
        // What was found is lost, whatever else could not be seen.
        if searched.is_none() && lost.is_empty() {
            return None;
        }
    }
    Some(lost)
}

fn search_repository(
    disk: &Disk<'_>,
    root: &Location,
    mut paths: Vec<&Location>,
    lost: &mut Vec<String>,
) -> Option<()> {
    // These need no look at git, which keeps `rm -rf node_modules` quick. A repository in one is somebody's work.
    let is_tools =
        |path: &&Location| path.below(root).is_some_and(|names| names.iter().any(|name| names::is_tool_folder(name)));
    let is_repository = |path: &&Location| disk.look().can_enter(&path.join(".git"));
    paths.retain(|path| !is_tools(path) || is_repository(path));
    if paths.is_empty() {
        return Some(());
    }
    let mut pathspecs = BTreeSet::new();
    for path in &paths {
        // Whether an output folder holds tracked files matters for all in it.
        let names = path.below(root)?;
        let may_be_output = |name: &String| names::is_output_folder(name) || names::is_output_if_ignored(name);
        let end = names.iter().position(may_be_output).map_or(names.len(), |at| at + 1);
        pathspecs.insert(format!(":(literal){}", names[..end].join("/")));
    }
    let mut args = vec!["ls-files", "-z", "-v", "--cached", "--modified", "--others", "--exclude-standard", "--"];
    if pathspecs.len() <= MAX_PATHSPECS {
        args.extend(pathspecs.iter().map(String::as_str));
    }
    let search = Search { disk, root, listing: Listing::parse(&disk.git(root, &args)?)? };
    paths.iter().try_for_each(|path| search.visit(path, lost))
}

impl Listing {
    fn parse(output: &str) -> Option<Self> {
        let (mut listing, mut untracked) = (Self::default(), BTreeSet::new());
        for entry in output.split_terminator('\0') {
            let (tag, name) = entry.split_once(' ')?;
            // Git does not compare the files that it is told to assume unchanged or to skip, so they count as changed.
            let set = match tag {
                "?" => &mut untracked,
                "H" => &mut listing.tracked,
                _ => &mut listing.changed,
            };
            set.insert(name.to_owned());
        }
        Some(Self { untracked: Some(untracked), ..listing })
    }

    fn tracks_any_in(&self, folder: &str) -> bool {
        let is_marker =
            |name: &&String| name.ends_with("/.gitkeep") || name.ends_with("/.keep") || name.ends_with("/.gitignore");
        below(&self.tracked, folder).chain(below(&self.changed, folder)).any(|name| !is_marker(&name))
    }

    /// For a file or a folder of which nothing is tracked.
    fn ignores(&self, name: &str) -> bool {
        self.untracked
            .as_ref()
            .is_some_and(|untracked| !untracked.contains(name) && below(untracked, name).next().is_none())
    }
}

fn below<'a>(set: &'a BTreeSet<String>, folder: &str) -> impl Iterator<Item = &'a String> {
    let start = format!("{folder}/");
    set.range((Bound::Included(start.clone()), Bound::Unbounded)).take_while(move |name| name.starts_with(&start))
}

struct Search<'a> {
    disk: &'a Disk<'a>,
    root: &'a Location,
    listing: Listing,
}

impl Search<'_> {
    fn visit(&self, path: &Location, lost: &mut Vec<String>) -> Option<()> {
        let names = path.below(self.root).filter(|_| path.names().len() <= MAX_DEPTH)?;
        let (relative, name) = (names.join("/"), names.last()?);
        let is_changed = self.listing.changed.contains(&relative);
        if lost.len() > MAX_NAMED {
            return Some(());
        }
        if name == ".git" {
            return add_history(self.disk, &path.join(".."), lost);
        }
        match self.disk.kind_of(path)? {
            FileKind::Folder => {
                let output_depth = self.output_depth(names);
                if output_depth.is_some_and(|depth| depth >= OUTPUT_DEPTH) || names::is_tool_folder(name) {
                    return Some(());
                }
                let (folders, mut files) = self.disk.folders_and_files_in(path)?;
                if folders.iter().chain(&files).any(|child| child == ".git") {
                    return self.visit_repository(path, &[folders, files].concat(), lost);
                }
                if files.iter().any(|file| names::marks_tool_folder(file)) {
                    return Some(());
                }
                files.retain(|file| output_depth.is_none() || names::is_data(file));
                files.iter().chain(&folders).try_for_each(|child| self.visit(&path.join(child), lost))?;
            }
            FileKind::File { is_empty: false, is_executable } => {
                let is_program = is_executable && !name.contains('.') && self.listing.ignores(&relative);
                let is_saved = !is_changed && self.listing.tracked.contains(&relative);
                let is_made_again = if is_changed {
                    names::is_lock_file(name)
                } else {
                    let is_output = is_program || self.output_depth(names).is_some();
                    names::is_leftover(name) || (is_output && !names::is_data(name))
                };
                if !is_saved && !is_made_again && !equals_its_template(self.disk, path) {
                    lost.push(relative);
                }
            }
            FileKind::File { .. } | FileKind::Missing | FileKind::Other => {}
        }
        Some(())
    }

    /// How far the path that these names lead to is below the first folder on the way that tools write to.
    fn output_depth(&self, names: &[String]) -> Option<usize> {
        let first = names.iter().enumerate().position(|(at, name)| {
            let relative = || names[..=at].join("/");
            let looks_so = names::is_output_folder(name)
                || (names::is_output_if_ignored(name) && self.listing.ignores(&relative()));
            names::is_tool_folder(name) || (looks_so && !self.listing.tracks_any_in(&relative()))
        });
        first.map(|at| names.len() - at - 1)
    }

    /// A repository of its own, a worktree or a submodule.
    fn visit_repository(&self, root: &Location, children: &[String], lost: &mut Vec<String>) -> Option<()> {
        let relative = root.below(self.root)?.join("/");
        let paths: Vec<Location> = children.iter().map(|child| root.join(child)).collect();
        let mut inner = Vec::new();
        let searched = search_repository(self.disk, root, paths.iter().collect(), &mut inner);
        lost.extend(inner.iter().map(|name| format!("{relative}/{name}")));
        searched
    }
}

/// Adds what goes with the `.git` in `root`: its index, and the commits that no remote has. A tag is no copy. A worktree or a
/// submodule keeps its branches elsewhere, so only a detached `HEAD` counts there.
fn add_history(disk: &Disk<'_>, root: &Location, lost: &mut Vec<String>) -> Option<()> {
    let range: &[&str] = match disk.kind_of(&root.join(".git"))? {
        FileKind::Folder => &["--all", "--not", "--remotes"],
        _ => &["HEAD", "--not", "--branches", "--tags", "--remotes"],
    };
    if !disk.git(root, &[&["rev-list", "-1"], range].concat())?.is_empty() {
        lost.push(".git (unpushed commits)".to_owned());
    }
    let staged = disk.git(root, &["diff-index", "--cached", "-z", "--name-only", "--diff-filter=d", "HEAD", "--"]);
    // Before the first commit, all that is tracked is staged.
    let staged = staged.or_else(|| disk.git(root, &["ls-files", "-z"]))?;
    lost.extend(staged.split_terminator('\0').map(str::to_owned));
    Some(())
}

/// Whether it is a `.env` that nobody has filled in.
fn equals_its_template(disk: &Disk<'_>, file: &Location) -> bool {
    if !name_of(file).starts_with(".env") || names::is_template(name_of(file)) {
        return false;
    }
    let (folder, contents) = (file.join(".."), disk.look().read(file));
    let is_its_template = |name: &String| names::is_template(name) && disk.look().read(&folder.join(name)) == contents;
    contents.is_some() && disk.names_in(&folder).is_some_and(|names| names.iter().any(is_its_template))
}
