//! What a git command would lose in the repository as it is now.
//!
//! A rule's finding is dropped only when git shows that nothing is at stake. If git cannot be asked, or the line may
//! change the answer before the command runs, the finding stands.

use guard_common::FileKind;
use hookcell_sdk::shell::{Location, Word};

use super::place::{self, Question};
use super::{Git, history};
use crate::finding::Finding;
use crate::loss::{Disk, named, unsaved_in};

/// Which changes a discard takes.
#[derive(Clone, Copy)]
pub struct Discard<'a> {
    /// All files, if there are none.
    pub pathspecs: &'a [Word],
    /// The commit that the files come from. Without one they come from the index, which keeps what is staged.
    pub source: Option<&'a Word>,
}

/// A working tree that can be asked about.
pub struct Repository<'a> {
    disk: &'a Disk<'a>,
    /// Where git runs.
    folder: Location,
    root: Location,
    /// Whether the line fetches first, so that the remote's branches may be anywhere by then.
    is_after_fetch: bool,
}

/// `finding` with what is lost, or `None` if nothing is.
pub fn weigh(
    git: &Git<'_>,
    question: Question,
    finding: Finding,
    lost: impl FnOnce(&Repository<'_>) -> Option<Vec<String>>,
) -> Option<Finding> {
    match Repository::of(git, question).and_then(|repository| lost(&repository)) {
        Some(lost) if lost.is_empty() => None,
        Some(lost) => Some(Finding { harm: format!("{}: {}", finding.harm, named(&lost)), ..finding }),
        None => Some(finding),
    }
}

/// Weighs a command that moves the branch `name` to `start`, which is `HEAD` by default.
pub fn weigh_move(git: &Git<'_>, name: Option<&Word>, start: Option<&Word>) -> Option<Finding> {
    weigh(git, Question::Commits, history::moves_branch(), |repository| {
        repository.commits_only_on(std::slice::from_ref(name?), Some(start.map_or(Some("HEAD"), revision)?))
    })
}

/// A word that git cannot take for an option.
fn revision(word: &Word) -> Option<&str> {
    word.literal().filter(|text| !text.is_empty() && !text.starts_with(['-', '^']) && !text.contains(".."))
}

/// A glob is left to git, whose `*` matches all that the shell's does.
fn patterns(words: &[Word]) -> Option<Vec<&str>> {
    words.iter().map(Word::pattern).collect()
}

impl<'a> Repository<'a> {
    fn of(git: &Git<'a>, question: Question) -> Option<Self> {
        let disk = git.call.disk();
        let folder = place::folder_of(git)?;
        let is_after_fetch = place::fetches_before(git.call, question)?;
        // After a `cd` that fails, git runs somewhere else.
        if git.call.command.hidden_args || !disk.exists(&folder)? {
            return None;
        }
        let root = Location::new(disk.git(&folder, &["rev-parse", "--show-toplevel"])?.strip_suffix('\n')?);
        let repository = Self { disk, folder, root, is_after_fetch };
        // Changes inside submodules are not looked at.
        if repository.has_submodules() {
            let setting = ["config", "--get", "--type=bool", "--default=false", "submodule.recurse"];
            let recurses = disk.git(&repository.folder, &setting)?.trim() != "false";
            if recurses || git.args.iter().any(|arg| arg.text().starts_with("--rec")) {
                return None;
            }
        }
        Some(repository)
    }

    /// The names that git prints, from the root.
    fn list(&self, args: &[&str], pathspecs: &[&str]) -> Option<Vec<String>> {
        let output = self.disk.git(&self.folder, &[args, &["--"], pathspecs].concat())?;
        Some(output.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn is_commit(&self, word: &Word) -> Option<bool> {
        let commit = format!("{}^{{commit}}", word.pattern().filter(|text| !text.starts_with('-'))?);
        let is_path = word.text().starts_with(['.', ':', '/']);
        Some(!is_path && !self.subjects(&["--ignore-missing", &commit])?.is_empty())
    }

    pub fn discarded(&self, discard: Discard<'_>) -> Option<Vec<String>> {
        let mut pathspecs = patterns(discard.pathspecs)?;
        if pathspecs.is_empty() {
            pathspecs.push(":/");
        }
        let mut lost = Vec::new();
        // Any tag but `H` marks a file that is changed, or that git does not compare.
        for entry in self.list(&["ls-files", "-z", "-v", "--full-name", "--cached", "--modified"], &pathspecs)? {
            if let (tag, name) = entry.split_once(' ')?
                && tag != "H"
                && self.is_in_the_way(name)?
            {
                lost.push(name.to_owned());
            }
        }
        if let Some(source) = discard.source {
            let compare = |filter, commit| {
                self.list(&["diff-index", "--cached", "-z", "--name-only", filter, commit], &pathspecs)
            };
            lost.extend(compare("--diff-filter=d", "HEAD")?);
            if self.is_after_fetch {
                // The commit is not known yet, and may bring a file of any name.
                lost.extend(
                    self.list(&["ls-files", "-z", "--full-name", "--others", "--exclude-standard"], &pathspecs)?,
                );
                return lost.is_empty().then_some(lost);
            }
            // What the commit has and the index lacks is written over an untracked file.
            for name in compare("--diff-filter=D", revision(source)?)? {
                if self.is_in_the_way(&name)? {
                    lost.push(name);
                }
            }
        }
        lost.sort();
        lost.dedup();
        Some(lost)
    }

    /// Whether writing the file `name` would replace something: a file, a folder, or a file where its folder goes.
    fn is_in_the_way(&self, name: &str) -> Option<bool> {
        let mut path = self.root.join(name);
        if self.disk.exists(&path)? {
            // A submodule's own files are left alone.
            return Some(!self.disk.exists(&path.join(".git"))?);
        }
        loop {
            path = path.join("..");
            match self.disk.kind_of(&path)? {
                FileKind::Missing => {}
                kind => return Some(kind != FileKind::Folder),
            }
        }
    }

    /// What `git clean` would lose. `selection` has the options of `ls-files` that list the same files.
    pub fn cleaned(&self, selection: &[&str], pathspecs: &[Word], skips_folders: bool) -> Option<Vec<String>> {
        let args = [&["ls-files", "-z", "--full-name", "--others"], selection].concat();
        let mut names = self.list(&args, &patterns(pathspecs)?)?;
        names.retain(|name| !skips_folders || !name.ends_with('/'));
        let paths: Vec<Location> = names.iter().map(|name| self.root.join(name)).collect();
        unsaved_in(self.disk, &paths)
    }

    /// What would go with the worktree at `path`.
    pub fn in_worktree(&self, path: &Word) -> Option<Vec<String>> {
        let worktree = self.folder.join(path.literal()?);
        // Git also takes the end of a worktree's path.
        if !self.disk.exists(&worktree.join(".git"))? {
            return None;
        }
        let children: Vec<Location> = self.disk.names_in(&worktree)?.iter().map(|name| worktree.join(name)).collect();
        let inside = Self { folder: worktree.clone(), root: worktree, ..*self };
        let mut lost = unsaved_in(self.disk, &children)?;
        lost.extend(inside.list(&["diff-index", "--cached", "-z", "--name-only", "--diff-filter=d", "HEAD"], &[])?);
        lost.extend(inside.commits(&["HEAD", "--not", "--branches"])?);
        Some(lost)
    }

    pub fn has_no_stash(&self) -> bool {
        self.subjects(&["--ignore-missing", "refs/stash"]).is_some_and(|commits| commits.is_empty())
    }

    pub fn has_submodules(&self) -> bool {
        self.disk.exists(&self.root.join(".gitmodules")) != Some(false)
    }

    /// The commits that would be on no ref once the current branch is at `target`.
    pub fn commits_left_by(&self, target: &Word) -> Option<Vec<String>> {
        let head = self.disk.git(&self.folder, &["rev-parse", "--symbolic-full-name", "HEAD"])?;
        let exclude = format!("--exclude={}", head.trim().trim_start_matches("refs/heads/"));
        let mut args = vec!["HEAD", "--not", &exclude, "--branches"];
        if !self.is_after_fetch {
            args.push(revision(target)?);
        }
        self.commits(&args)
    }

    /// The commits that only the branches `names` hold, and `kept` does not.
    pub fn commits_only_on(&self, names: &[Word], kept: Option<&str>) -> Option<Vec<String>> {
        let is_plain = |name: &&str| !name.contains(['@', '~', '^', ':', '*', '?', '[']);
        let names: Vec<&str> = names.iter().map(|name| revision(name).filter(is_plain)).collect::<Option<_>>()?;
        let mut args = vec!["--ignore-missing".to_owned()];
        args.extend(names.iter().map(|name| format!("refs/heads/{name}")));
        args.push("--not".to_owned());
        args.extend(kept.map(str::to_owned));
        args.extend(names.iter().map(|name| format!("--exclude={name}")));
        args.push("--branches".to_owned());
        self.commits(&args.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// `range` ends in refs that are kept. Tags and the remotes' branches are kept too.
    fn commits(&self, range: &[&str]) -> Option<Vec<String>> {
        self.subjects(&[range, &["--tags", "--remotes"]].concat())
    }

    fn subjects(&self, range: &[&str]) -> Option<Vec<String>> {
        let output = self.disk.git(&self.folder, &[&["rev-list", "-4", "--oneline"], range, &["--"]].concat())?;
        Some(output.lines().map(|line| format!("commit {line}")).collect())
    }
}
