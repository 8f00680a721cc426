//! What a git command would lose in the repository as it is now.
//!
//! A rule's finding is dropped only when git shows that nothing is at stake. If git cannot be asked, the finding
//! stands. If only the line's earlier commands could put something at stake, it becomes a question.

use guard_common::FileKind;
use hookcell_sdk::shell::{Location, Word};

use super::place::{self, Earlier, Question, Saved};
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

/// Which untracked folders `git clean` leaves.
#[derive(Clone, Copy, PartialEq)]
pub enum Spares {
    Folders,
    Repositories,
    Nothing,
}

/// A working tree that can be asked about.
#[derive(Clone)]
pub struct Repository<'a> {
    pub(super) disk: &'a Disk<'a>,
    /// Where git runs.
    folder: Location,
    pub(super) root: Location,
    earlier: Earlier,
}

/// `finding` with what is lost, or `None` if nothing is.
pub fn weigh(
    git: &Git<'_>,
    question: Question,
    finding: Finding,
    lost: impl Fn(&Repository<'_>) -> Option<Vec<String>>,
) -> Option<Finding> {
    let Some(now) = Repository::of(git) else {
        return Some(finding);
    };
    let sees_submodules = git.command.args.iter().any(|arg| arg.text().starts_with("--rec"));
    if now.has_submodules() && (sees_submodules || now.recurses() != Some(false)) {
        // Changes inside submodules are not looked at.
        return Some(finding);
    }
    let earlier = Earlier::of(git.call, question).filter(|earlier| {
        let is_about_commits = matches!(question, Question::Commits | Question::Branches);
        !earlier.pops || is_about_commits || now.stashes().is_some_and(|stashes| stashes.is_empty())
    });
    let by_then = earlier.and_then(|earlier| lost(&Repository { earlier, ..now.clone() }));
    let is_sure = by_then.is_some();
    match by_then.or_else(|| lost(&now)) {
        Some(lost) if lost.is_empty() && is_sure => None,
        Some(lost) if lost.is_empty() => {
            let harm = format!("{}, if the commands before it leave any", finding.harm);
            Some(Finding { harm, ..finding }.into_question())
        }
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
    fn of(git: &Git<'a>) -> Option<Self> {
        let (disk, folder) = (git.call.disk(), place::folder_of(git)?);
        if git.has_hidden_args() || !disk.exists(&folder)? {
            return None;
        }
        Self::around(disk, folder)
    }

    pub fn around(disk: &'a Disk<'a>, folder: Location) -> Option<Self> {
        let root = Location::new(disk.git(&folder, &["rev-parse", "--show-toplevel"])?.strip_suffix('\n')?);
        Some(Self { disk, folder, root, earlier: Earlier::default() })
    }

    fn recurses(&self) -> Option<bool> {
        let setting = ["config", "--get", "--type=bool", "--default=false", "submodule.recurse"];
        Some(self.disk.git(&self.folder, &setting)?.trim() != "false")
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
                && (tag != "C" || self.earlier.saves == Saved::Nothing)
                && self.is_in_the_way(name)?
            {
                lost.push(name.to_owned());
            }
        }
        if let Some(source) = discard.source {
            let compare = |filter, commit| {
                self.list(&["diff-index", "--cached", "-z", "--name-only", filter, commit], &pathspecs)
            };
            let untracked =
                || self.list(&["ls-files", "-z", "--full-name", "--others", "--exclude-standard"], &pathspecs);
            if self.earlier.saves == Saved::Nothing {
                lost.extend(compare("--diff-filter=d", "HEAD")?);
            }
            if self.earlier.stages {
                let paths: Vec<Location> = untracked()?.iter().map(|name| self.root.join(name)).collect();
                lost.extend(unsaved_in(self.disk, &paths)?);
            }
            let follows_head =
                source.text() != "HEAD" && (source.text().contains("HEAD") || source.text().contains('@'));
            let is_fetched = self.earlier.fetches && source.text() != "HEAD";
            if is_fetched || (self.earlier.moves_head && follows_head) {
                // The commit is not known yet, and may bring a file of any name.
                let may_be_in_the_way = self.earlier.saves < Saved::Untracked && !untracked()?.is_empty();
                return (!lost.is_empty() || !may_be_in_the_way).then_some(lost);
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
    pub fn cleaned(&self, selection: &[&str], pathspecs: &[Word], spares: Spares) -> Option<Vec<String>> {
        let heeds_ignore_files = selection.contains(&"--exclude-standard");
        for commit in self.earlier.checks_out.iter().filter(|_| heeds_ignore_files) {
            let args = ["diff-index", "--patch", commit];
            self.list(&args, &[":(top,glob)**/.gitignore"])?.is_empty().then_some(())?;
        }
        let args = [&["ls-files", "-z", "--full-name", "--others"], selection].concat();
        let mut names = self.list(&args, &patterns(pathspecs)?)?;
        let is_saved =
            self.earlier.saves == Saved::Untracked && heeds_ignore_files && !selection.contains(&"--ignored");
        let is_repository = |name: &str| {
            let folder = self.root.join(name);
            self.disk.exists(&folder.join(".git")) == Some(true)
                && self.disk.git(&folder, &["rev-parse", "--git-dir"]).is_some()
        };
        names.retain(|name| match spares {
            _ if !name.ends_with('/') => !is_saved,
            Spares::Folders => false,
            Spares::Repositories => !is_repository(name),
            Spares::Nothing => true,
        });
        let paths: Vec<Location> = names.iter().map(|name| self.root.join(name)).collect();
        unsaved_in(self.disk, &paths)
    }

    /// What would go with the worktree at `path`.
    pub fn in_worktree(&self, path: &Word) -> Option<Vec<String>> {
        let worktree = self.folder.join(path.literal()?);
        if !self.disk.exists(&worktree.join(".git"))? {
            // Git also takes the end of a worktree's path.
            let listed = self.disk.git(&self.folder, &["worktree", "list", "--porcelain"])?;
            let name = worktree.names().last()?;
            return (!listed.lines().any(|line| line.starts_with("worktree ") && line.ends_with(name))).then(Vec::new);
        }
        let children: Vec<Location> = self.disk.names_in(&worktree)?.iter().map(|name| worktree.join(name)).collect();
        unsaved_in(self.disk, &children)
    }

    pub fn has_submodules(&self) -> bool {
        self.disk.exists(&self.root.join(".gitmodules")) != Some(false)
    }

    /// The commits that would be on no ref once the current branch is at `target`.
    pub fn commits_left_by(&self, target: &Word) -> Option<Vec<String>> {
        if target.text() == "HEAD" {
            return Some(Vec::new());
        } else if self.earlier.moves_head {
            return None;
        }
        let head = self.disk.git(&self.folder, &["rev-parse", "--symbolic-full-name", "HEAD"])?;
        let exclude = format!("--exclude={}", head.trim().trim_start_matches("refs/heads/"));
        let mut args = vec!["HEAD", "--not", &exclude, "--branches"];
        if !self.earlier.fetches {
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
