//! A stash may go once each of its changes is also in the files or in `HEAD`.

use guard_common::{first_text, name_of};
use hookcell_sdk::shell::{GitCommand, Location, Options, Word};

use super::Git;
use super::place::Question;
use super::stake::{Repository, weigh};
use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;

/// The verb must come first: `git stash -m clear` makes a stash.
pub fn check(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags("")?;
    let verb = git.command.args.first().map(Word::text).filter(|verb| matches!(*verb, "drop" | "clear"))?;
    let named = flags.operands.get(1);
    if verb == "drop" && follows_its_apply(git.call, named) {
        return None;
    }
    let advice = "Keep the stash, or apply it with `git stash pop` or `git stash branch`.";
    let finding = Finding::new(rules::GIT_STASH, "would discard stashed changes", advice);
    weigh(git, Question::Stashes, finding, |repository| {
        let mut stashes = repository.stashes()?;
        if verb == "drop" {
            stashes = stashes.into_iter().nth(position(named)?).into_iter().collect();
        }
        let mut lost = Vec::new();
        for stash in stashes {
            lost.extend(repository.only_in(&stash)?);
        }
        lost.sort();
        lost.dedup();
        Some(lost)
    })
}

/// The number in `stash@{1}` or `1`.
fn position(named: Option<&Word>) -> Option<usize> {
    let text = named.map_or(Some("0"), Word::literal)?;
    text.strip_prefix("stash@{").and_then(|rest| rest.strip_suffix('}')).unwrap_or(text).parse().ok()
}

/// `git stash apply && git stash drop` is `git stash pop`.
fn follows_its_apply(call: Call<'_>, named: Option<&Word>) -> bool {
    let mut earlier = call.earlier().iter().enumerate().rev();
    let Some((index, apply)) = earlier.find_map(|(index, command)| Some((index, GitCommand::of(command, &[])?))) else {
        return false;
    };
    let operands = Options::parse(&apply.args, "").operands;
    apply.subcommand.text() == "stash"
        && first_text(&operands) == "apply"
        && position(operands.get(1)).is_some_and(|applied| Some(applied) == position(named))
        && super::place::is_in_same_folder(call.at(index).command, call.command)
        && call.follows_success_of(index)
}

/// Whether an earlier command may take changes out of a stash that is there now, and put them at or below `location`.
pub fn brings_back_a_stash(call: Call<'_>, location: &Location) -> Option<bool> {
    let stash_verb = |command| {
        let git = GitCommand::of(command, &[]).filter(|git| git.subcommand.text() == "stash")?;
        Some(first_text(&git.args).to_owned())
    };
    call.may_read(size_of_val(call.earlier())).then_some(())?;
    // After a `git stash` of the line's own, `pop` brings back only what is in the files now.
    if call.earlier().iter().filter_map(stash_verb).find(|verb| verb != "list").is_none_or(|verb| verb != "pop") {
        return Some(false);
    }
    let repository = Repository::around(call.disk(), call.site().in_project(location).and(call.site().cwd())?.clone())?;
    for stash in repository.stashes()? {
        let names = repository.only_in(&stash)?;
        if names.iter().map(|name| repository.root.join(name)).any(|path| may_reach(location, &path)) {
            return Some(true);
        }
    }
    Some(false)
}

/// A glob may stand for what `find` selects at any depth.
fn may_reach(glob: &Location, path: &Location) -> bool {
    if name_of(glob).contains(['*', '…']) { glob.join("..").may_hold(path) } else { glob.may_hold(path) }
}

impl Repository<'_> {
    /// For each stash from the newest: its commit, its base, its index and maybe its untracked files.
    pub fn stashes(&self) -> Option<Vec<Vec<String>>> {
        let git = |args: &[&str]| self.disk.git(&self.root, args);
        if git(&["rev-list", "-1", "--ignore-missing", "refs/stash", "--"])?.is_empty() {
            return Some(Vec::new());
        }
        let commits = git(&["rev-list", "--walk-reflogs", "refs/stash", "--"])?;
        let with_parents =
            git(&[vec!["rev-list", "--no-walk=unsorted", "--parents"], commits.lines().collect()].concat())?;
        let find = |commit: &str| with_parents.lines().find(|line| line.starts_with(commit));
        commits.lines().map(|commit| Some(find(commit)?.split(' ').map(str::to_owned).collect())).collect()
    }

    /// The files of which the stash has a change that is nowhere else.
    fn only_in(&self, stash: &[String]) -> Option<Vec<String>> {
        let [files, base, index, untracked @ ..] = stash else { return None };
        let untracked = untracked.iter().map(|commit| ["--root", commit]);
        let mut lost = Vec::new();
        for pair in [[base.as_str(), files], [base, index]].into_iter().chain(untracked) {
            let diff = |format: &[&str]| {
                self.disk.git(
                    &self.root,
                    &[&["diff-tree", "-r", "--no-commit-id", "--diff-filter=d"], format, &pair].concat(),
                )
            };
            let (names, patches) = (diff(&["-z", "--name-only"])?, format!("\n{}", diff(&["-U1", "--text"])?));
            let names: Vec<&str> = names.split_terminator('\0').collect();
            let patches: Vec<&str> = patches.split("\ndiff --git ").skip(1).collect();
            (names.len() == patches.len()).then_some(())?;
            for (name, patch) in names.into_iter().zip(patches) {
                let on_disk = self.disk.look().read(&self.root.join(name)).unwrap_or_default();
                let in_head = || self.disk.git(&self.root, &["cat-file", "blob", &format!("HEAD:{name}")]);
                if !is_applied(patch, &String::from_utf8_lossy(&on_disk))
                    && !in_head().is_some_and(|text| is_applied(patch, &text))
                {
                    lost.push(name.to_owned());
                }
            }
        }
        Some(lost)
    }
}

/// Whether `text` has what each hunk of the patch leaves, and not what one that only removes lines starts from.
fn is_applied(patch: &str, text: &str) -> bool {
    let text = format!("\n{}\n", text.lines().collect::<Vec<_>>().join("\n"));
    // Bytes that are not UTF-8 have all become the same character.
    !patch.contains(char::REPLACEMENT_CHARACTER)
        && patch.split("\n@@ ").skip(1).all(|hunk| {
            let side = |mark: char| {
                let lines = hunk.lines().skip(1).filter_map(|line| line.strip_prefix([' ', mark]));
                lines.fold("\n".to_owned(), |side, line| side + line + "\n")
            };
            let (before, after) = (side('-'), side('+'));
            text.contains(&after) && (after.contains(&before) || !text.contains(&before))
        })
}
