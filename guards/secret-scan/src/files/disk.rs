//! Finds the secret files that a path stands for, and what they hold. What cannot be seen is never taken for clean.

use std::collections::VecDeque;

use guard_common::{FileKind, is_glob, name_of};
use hookcell_sdk::shell::{Location, name_matches};

use super::earlier::Addition;
use super::kinds::{self, Kind};
use super::{Judge, contents};

/// A walk takes the nearest folders first, and gives up after this many.
const MOST_FOLDERS: usize = 2000;
/// A glob with more matches is given up.
const MOST_MATCHES: usize = 2000;

/// The keys in these are other people's test data.
const FOREIGN_FOLDERS: &[&str] =
    &[".git", "node_modules", "site-packages", ".venv", "venv", "vendor", "target", "__pycache__"];

const TEMPLATE_ENDINGS: &[&str] = &["example", "sample", "template", "dist"];

/// The files with a secret file's name that were found.
#[derive(Default)]
pub struct Found {
    pub files: Vec<Location>,
    /// Whether there may be more.
    pub is_partial: bool,
}

impl Judge<'_> {
    /// The paths that a glob matches. A plain path needs no look.
    pub(super) fn expand(&self, glob: &Location) -> Option<Vec<Location>> {
        let mut paths = vec![Location::default()];
        for name in glob.names() {
            let mut longer = Vec::new();
            for folder in &paths {
                if !is_glob(name) {
                    longer.push(folder.join(name));
                } else if !matches!(self.look.kind_of(folder)?, FileKind::Missing | FileKind::File { .. }) {
                    let names = self.look.names_in(folder)?;
                    longer
                        .extend(names.iter().filter(|found| name_matches(name, found)).map(|found| folder.join(found)));
                }
            }
            paths = Some(longer).filter(|paths| paths.len() <= MOST_MATCHES)?;
        }
        paths.extend(self.earlier.written().filter(|path| is_matched_by(path, glob) && *path != glob).cloned());
        Some(paths)
    }

    /// Adds the secret files at or below `root`.
    pub(super) fn walk(&self, root: &Location, found: &mut Found) {
        let made = self.earlier.written().filter(|path| path.below(root).is_some() && self.kind_of(path).is_some());
        found.files.extend(made.cloned());
        if matches!(self.look.kind_of(root), Some(FileKind::Missing | FileKind::File { .. })) {
            found.files.extend(self.kind_of(root).map(|_| root.clone()));
            return;
        }
        let mut folders = VecDeque::from([root.clone()]);
        for _ in 0..MOST_FOLDERS {
            let Some(folder) = folders.pop_front() else { break };
            let Some((inner, files)) = self.look.folders_and_files_in(&folder) else {
                found.files.extend(self.kind_of(&folder).map(|_| folder));
                found.is_partial = true;
                continue;
            };
            let is_secret_folder = self.kind_of(&folder.join("file")).is_some();
            let suspects = files.iter().filter(|name| is_secret_folder || kinds::is_listed(name_of(&folder), name));
            found.files.extend(suspects.map(|name| folder.join(name)).filter(|file| self.kind_of(file).is_some()));
            let own = inner.iter().filter(|name| !FOREIGN_FOLDERS.contains(&name.as_str()));
            folders.extend(own.map(|name| folder.join(name)));
        }
        found.is_partial |= !folders.is_empty();
    }

    /// What the file holds once the earlier commands of the line have run. One that is missing holds nothing.
    pub(super) fn text_of(&self, file: &Location) -> Option<String> {
        let mut additions = self.earlier.additions_to(file).peekable();
        let mut text = match self.look.kind_of(file)? {
            FileKind::Missing if self.earlier.has_unseen_writes && additions.peek().is_none() => return None,
            FileKind::Missing => String::new(),
            _ => self.read(file)?,
        };
        for addition in additions {
            text.push('\n');
            match addition {
                Addition::Text(added) => text += added,
                Addition::CopyOf(source) => text += &self.read(source)?,
                Addition::Unknown => return None,
            }
        }
        Some(text)
    }

    pub(super) fn read(&self, file: &Location) -> Option<String> {
        Some(String::from_utf8_lossy(&self.look.read(file)?).into_owned())
    }

    /// The lines of `text` that are secrets of `file`. What its template has too is a default, unless it has the very
    /// shape of a secret.
    pub(super) fn secrets_in<'t>(&self, file: &Location, text: &'t str) -> Vec<&'t str> {
        let mut lines: Vec<&str> = contents::secret_lines(text, self.kind_of(file).unwrap_or(Kind::Secret)).collect();
        if !lines.is_empty() {
            let templates = self.templates_of(file).join("\n");
            let defaults: std::collections::BTreeSet<&str> = templates.lines().map(str::trim).collect();
            lines.retain(|line| !defaults.contains(line.trim()) || crate::holds_secret(line));
        }
        lines
    }

    pub(super) fn may_hold_secret(&self, file: &Location) -> bool {
        self.text_of(file).is_none_or(|text| !self.secrets_in(file, &text).is_empty())
    }

    fn templates_of(&self, file: &Location) -> Vec<String> {
        let name = name_of(file);
        let stems = if name.starts_with(".env.") { vec![name, ".env"] } else { vec![name] };
        let names =
            stems.iter().flat_map(|stem| TEMPLATE_ENDINGS.iter().map(move |ending| format!("../{stem}.{ending}")));
        names.filter_map(|name| self.read(&file.join(&name))).collect()
    }

    /// Whether no secret would be lost with the file.
    pub(super) fn is_replaceable(&self, file: &Location) -> bool {
        // A file that is moved here may have no other copy.
        if self.earlier.was_moved_to(file) {
            return false;
        }
        match self.look.kind_of(file) {
            Some(FileKind::Missing) => true,
            Some(FileKind::Folder) => {
                let mut found = Found::default();
                self.walk(file, &mut found);
                let is_python_environment = self.read(&file.join("pyvenv.cfg")).is_some();
                is_python_environment || (!found.is_partial && found.files.is_empty())
            }
            Some(_) => self.read(file).is_some_and(|text| {
                self.secrets_in(file, &text).is_empty()
                    || self.templates_of(file).contains(&text)
                    || self.is_committed(file)
            }),
            None => false,
        }
    }

    fn is_committed(&self, file: &Location) -> bool {
        // Any other letter marks a file whose changes git was told to overlook.
        self.ask_git(file, &["ls-files", "-v"]).is_some_and(|listed| listed.starts_with("H "))
            && self.ask_git(file, &["diff-index", "--quiet", "HEAD"]).is_some()
    }

    pub(super) fn is_ignored(&self, file: &Location) -> bool {
        self.earlier.ignores(file) || self.ask_git(file, &["check-ignore", "-q"]).is_some()
    }

    /// What a subcommand prints about one file. Git starts in the nearest folder that exists.
    pub(super) fn ask_git(&self, file: &Location, subcommand: &[&str]) -> Option<String> {
        let mut folder = file.join("..");
        while matches!(self.look.kind_of(&folder)?, FileKind::Missing | FileKind::File { .. }) {
            folder = folder.join("..");
        }
        let path = format!("./{}", file.below(&folder)?.join("/"));
        self.look.git(&folder, &[subcommand, &["--", &path]].concat())
    }
}

fn is_matched_by(path: &Location, glob: &Location) -> bool {
    path.names().len() == glob.names().len() && glob.may_hold(path)
}
