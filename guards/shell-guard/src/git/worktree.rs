//! Subcommands that discard what has not been committed.

use guard_common::says;
use hookcell_sdk::shell::{Command, Options, Word};

use super::flags::Flags;
use super::history::moves_branch;
use super::place::{self, Question};
use super::stake::{Discard, Spares, weigh, weigh_move};
use super::{Git, is_false, stashes};
use crate::finding::{Finding, excerpt};
use crate::rules;

const CHECKOUT: &str = "force|f b= B= orphan= patch|p ours|2 theirs|3 merge|m conflict= track|t=? pathspec-from-file= \
    pathspec-file-nul progress overlay";

const RESTORE: &str =
    "staged|S worktree|W source|s= patch|p ours|2 theirs|3 conflict= pathspec-from-file= pathspec-file-nul";

const SWITCH: &str = "force|f discard-changes create|c= force-create|C= orphan= detach|d conflict= track|t=?";

/// Git takes one operand of `checkout` for a branch if there is such a branch. These endings and names suggest a file.
const FILE_ENDINGS: &[&str] = &[
    "c", "cc", "cfg", "conf", "cpp", "cs", "css", "csv", "dart", "ex", "go", "gradle", "h", "hpp", "html", "ini",
    "ipynb", "java", "js", "json", "jsx", "kt", "lock", "md", "mjs", "mod", "php", "png", "proto", "py", "rb", "rs",
    "scss", "sh", "sql", "sum", "svelte", "svg", "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "xml", "yaml",
    "yml",
];
const FILE_NAMES: &[&str] = &["Makefile", "Dockerfile", "Gemfile", "LICENSE", "README", "src"];
const BRANCH_FOLDERS: &[&str] =
    &["origin", "upstream", "feature", "feat", "fix", "bugfix", "hotfix", "chore", "release", "dependabot", "renovate"];

const LOSES_CHANGES: &str = "would discard uncommitted changes, of which git has no copy";

pub fn check(name: &str, git: &Git<'_>) -> Option<Finding> {
    match name {
        "reset" => reset(git),
        "checkout" => checkout(git),
        "restore" => restore(git),
        "switch" => switch(git),
        "clean" => clean(git),
        "rm" => rm(git),
        "stash" => stashes::check(git),
        "diff" | "diff-files" | "diff-index" => undone_by_output(git, true),
        "archive" => undone_by_output(git, false),
        "worktree" => worktree(git),
        "submodule" => {
            let flags = git.flags("force|f reference= filter= jobs|j= depth=")?;
            (matches!(flags.verb(), "deinit" | "update") && flags.on("force")).then(discards)
        }
        "read-tree" => {
            let flags = git.flags("reset dry-run|n prefix= index-output=")?;
            (flags.on("reset") && flags.on("u") && !flags.on("dry-run")).then(discards)
        }
        "checkout-index" => {
            let flags = git.flags("force|f temp prefix= stage=")?;
            (flags.on("force") && !flags.any_on(&["temp", "prefix"])).then(discards)
        }
        _ => None,
    }
}

fn reset(git: &Git<'_>) -> Option<Finding> {
    const MODES: [&str; 5] = ["hard", "soft", "mixed", "merge", "keep"];
    let flags = git.flags("hard soft mixed merge keep pathspec-from-file=")?;
    let last_mode = flags.flags.iter().map(|flag| flag.name.as_str()).rfind(|name| MODES.contains(name))?;
    let finding = match last_mode {
        "hard" => Finding::new(
            rules::GIT_DISCARD,
            LOSES_CHANGES,
            "Run `git stash` first, or use `git reset --keep` or `--soft`.",
        ),
        "merge" => {
            let advice = "Use `git merge --abort` or `git reset --keep`.";
            Finding::new(rules::GIT_DISCARD, "would discard staged changes", advice).into_question()
        }
        _ => return None,
    };
    let head = Word::new("HEAD");
    let discard = Discard { pathspecs: &[], source: Some(flags.operands.first().unwrap_or(&head)) };
    let of_files = weigh(git, Question::Reset, finding, |repository| repository.discarded(discard));
    git.call.worst(of_files).or_else(|| {
        let target = flags.operands.first().filter(|_| git.call.is_on(rules::GIT_DISCARD))?;
        let advice = "Keep them on a branch first: `git branch backup`.";
        let finding = Finding::new(rules::GIT_MOVE_REF, "would leave behind commits that nothing else holds", advice);
        weigh(git, Question::Reset, finding, |repository| repository.commits_left_by(target))
    })
}

/// Weighs a discard of the files that `discard` selects.
fn weigh_discard(git: &Git<'_>, flags: &Flags, discard: Discard<'_>) -> Option<Finding> {
    if flags.has("pathspec-from-file") {
        return Some(discards());
    }
    // Undoing an edit to a file or two is often what the user wants.
    let is_narrow =
        !discard.pathspecs.is_empty() && discard.pathspecs.iter().all(is_one_file) && !git.has_hidden_args();
    let finding = if is_narrow { discards().into_question() } else { discards() };
    weigh(git, Question::Files, finding, |repository| repository.discarded(discard))
}

fn restore(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags(RESTORE)?;
    let names_files = !flags.operands.is_empty() || flags.has("pathspec-from-file") || git.has_hidden_args();
    let changes_files = flags.on("worktree") || !flags.on("staged");
    if !names_files || !changes_files || flags.on("patch") || resolves_conflict(&flags) {
        return None;
    }
    let head = Word::new("HEAD");
    let source = flags.value("source").or(flags.on("staged").then_some(&head));
    weigh_discard(git, &flags, Discard { pathspecs: &flags.operands, source })
}

fn switch(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags(SWITCH)?;
    let moves =
        || flags.on("force-create").then(|| weigh_move(git, flags.value("force-create"), flags.operands.first()))?;
    forced_switch(git, &flags, flags.any_on(&["force", "discard-changes"])).or_else(moves)
}

/// A switch that `is_forced` discards every change.
fn forced_switch(git: &Git<'_>, flags: &Flags, is_forced: bool) -> Option<Finding> {
    if !is_forced {
        return None;
    }
    let head = Word::new("HEAD");
    let source = Some(flags.operands.first().unwrap_or(&head));
    weigh_discard(git, flags, Discard { pathspecs: &[], source })
}

fn clean(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags("force|f dry-run|n interactive|i exclude|e=")?;
    let is_forced = flags.on("force") || git.command.settings.get("clean.requireForce").is_some_and(is_false);
    if !is_forced || flags.any_on(&["dry-run", "interactive"]) {
        return None;
    }
    let finding = Finding::new(
        rules::GIT_CLEAN,
        "would delete untracked files, of which git has no copy",
        "List them with `git clean -n` and remove the ones that you mean, or run `git stash -u`.",
    );
    weigh(git, Question::Files, finding, |repository| {
        let mut selection = match (flags.on("x"), flags.on("X")) {
            (_, true) => vec!["--ignored", "--exclude-standard", "--directory"],
            (true, _) if flags.has("exclude") => Vec::new(),
            (true, _) => vec!["--directory"],
            _ => vec!["--exclude-standard"],
        };
        // Without `-d` or a path, untracked folders stay.
        let spares = if !flags.on("d") && flags.operands.is_empty() {
            Spares::Folders
        } else if forces_twice(git) {
            Spares::Nothing
        } else {
            Spares::Repositories
        };
        if spares == Spares::Folders {
            selection.push("--directory");
        }
        for pattern in flags.values("exclude") {
            selection.extend(["--exclude", pattern.pattern()?]);
        }
        repository.cleaned(&selection, &flags.operands, spares)
    })
}

/// Parsed options do not show a letter that is repeated, as in `-ff`.
fn forces_twice(git: &Git<'_>) -> bool {
    let options = git.command.args.iter().map(Word::text).filter(|arg| arg.starts_with('-'));
    options.flat_map(|option| option.matches('f')).count() > 1
}

fn rm(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags("force|f dry-run|n cached pathspec-from-file=")?;
    if !flags.on("force") || flags.any_on(&["dry-run", "cached"]) {
        return None;
    }
    let harm = "would delete files with their uncommitted changes";
    let finding = Finding::new(rules::GIT_DISCARD, harm, "Leave out `--force`, or use `--cached`.");
    weigh(git, Question::Files, finding, |repository| {
        // It also takes a submodule's files, which are not looked at.
        if flags.has("pathspec-from-file") || repository.has_submodules() {
            return None;
        }
        repository.discarded(Discard { pathspecs: &flags.operands, source: Some(&Word::new("HEAD")) })
    })
}

/// What `git diff` or `git archive` prints, when a later command uses it to put files back as git has them.
fn undone_by_output(git: &Git<'_>, is_diff: bool) -> Option<Finding> {
    let call = git.call;
    let is_reversed = |args: &[Word]| Options::parse(args, "R|reverse").has("R");
    let undoes = |user: &Command| {
        let only_looks =
            || Options::parse(&user.args, "").has_one_of(&["check", "cached", "stat", "numstat", "dry-run"]);
        match user.likely_name() {
            Some("git") if !says(&user.args, &["apply"]) => false,
            Some("git" | "patch") => {
                is_diff && !only_looks() && is_reversed(&user.args) != is_reversed(&git.command.args)
            }
            Some("tar") => {
                let here = |path: &&Word| path.text() == ".";
                !is_diff && user.directory == call.command.directory && user.written_paths().iter().any(here)
            }
            _ => false,
        }
    };
    let is_fed = |user: &&Command| {
        let sources = call.script().sources(user);
        // `tee` keeps a copy of the patch.
        sources.iter().any(|source| std::ptr::eq(*source, call.command))
            && !sources.iter().any(|source| source.name() == Some("tee"))
    };
    call.may_read(call.script().commands.len() * 8).then_some(())?;
    let user = call.script().commands.iter().filter(|command| undoes(command)).find(is_fed)?;
    let harm = format!("would discard uncommitted changes through `{}`", excerpt(&user.text()));
    let finding = Finding::new(rules::GIT_DISCARD, harm, "Run `git stash` instead, which keeps them.").into_question();
    let operands = git.flags("")?.0.operands;
    let (head, is_staged) = (Word::new("HEAD"), git.flags("cached|staged")?.has("cached"));
    weigh(git, Question::Files, finding, |repository| {
        let names_commit = operands.first().map_or(Some(false), |first| repository.is_commit(first))?;
        let (commits, pathspecs) = operands.split_at(usize::from(names_commit));
        // Between two commits, the patch holds nothing that git lacks.
        if is_diff && names_commit && pathspecs.first().is_some_and(|second| repository.is_commit(second) == Some(true))
        {
            return Some(Vec::new());
        }
        repository.discarded(Discard { pathspecs, source: commits.first().or(is_staged.then_some(&head)) })
    })
}

fn worktree(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags("force|f b= B= reason=")?;
    match flags.verb() {
        "remove" if flags.on("force") => {
            let finding = Finding::new(
                rules::GIT_WORKTREE,
                "would delete a worktree with its uncommitted changes",
                "Leave out `--force`, so that git removes it only if it is clean.",
            );
            weigh(git, Question::Files, finding, |repository| repository.in_worktree(flags.operands.get(1)?))
        }
        "add" => flags.has("B").then(moves_branch),
        _ => None,
    }
}

fn checkout(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags(CHECKOUT)?;
    if flags.on("patch") || resolves_conflict(&flags) {
        return None;
    }
    let operands = flags.operands.as_slice();
    let after_dashes =
        git.command.args.iter().position(|arg| arg.text() == "--").map(|at| git.command.args.len() - at - 1);
    if after_dashes.is_some_and(|count| count > 0 || git.has_hidden_args()) || flags.has("pathspec-from-file") {
        let (before, pathspecs) = operands.split_at(operands.len().saturating_sub(after_dashes.unwrap_or(0)));
        return weigh_discard(git, &flags, Discard { pathspecs, source: before.first() });
    }
    if flags.has_one_of(&["b", "B", "orphan"]) {
        let moves = || flags.has("B").then(|| weigh_move(git, flags.value("B"), operands.first()))?;
        return forced_switch(git, &flags, flags.on("force")).or_else(moves);
    }
    let finding = match operands {
        [] => return forced_switch(git, &flags, flags.on("force")),
        _ if flags.on("force") => discards(),
        [only] if !cannot_be_revision(only) && !git.has_hidden_args() => {
            if !looks_like_file(only.text()) && !place::names_a_path(git, only) {
                return None;
            }
            let harm = "would discard the uncommitted changes there, if that is a file";
            Finding::new(rules::GIT_DISCARD, harm, "For a branch, use `git switch`.").into_question()
        }
        // The first may hold options, as in `git checkout $quiet main`.
        [first, _] if first.text().starts_with('$') && first.may_split() => return None,
        [_, paths @ ..] if !paths.is_empty() && paths.iter().all(is_one_file) && !git.has_hidden_args() => {
            discards().into_question()
        }
        _ => discards(),
    };
    weigh(git, Question::Files, finding, |repository| {
        let (first, rest) = operands.split_first()?;
        match repository.is_commit(first)? {
            true if rest.is_empty() && !flags.on("force") => Some(Vec::new()),
            true => repository.discarded(Discard { pathspecs: rest, source: Some(first) }),
            // It may name a branch that only a remote has.
            false if flags.on("force") && !place::names_a_path(git, first) => None,
            false => repository.discarded(Discard { pathspecs: operands, source: None }),
        }
    })
}

/// Taking one side for files that are named one by one is a step of any merge.
fn resolves_conflict(flags: &Flags) -> bool {
    flags.any_on(&["ours", "theirs"]) && flags.operands.iter().all(is_one_file)
}

fn is_one_file(word: &Word) -> bool {
    !word.text().ends_with(['.', '/', '*'])
}

/// Goes by the rules of `git check-ref-format`. `:/text` names a commit, but `:/` the whole tree.
fn cannot_be_revision(word: &Word) -> bool {
    word.pattern().is_some_and(|text| {
        text.starts_with(['.', '/'])
            || text.starts_with(":(")
            || text.ends_with('/')
            || text.contains("/.")
            || text.contains('*')
    })
}

fn looks_like_file(text: &str) -> bool {
    let has_ending = text.rsplit_once('.').is_some_and(|(_, ending)| FILE_ENDINGS.contains(&ending));
    let is_branch = text.split_once('/').is_some_and(|(first, _)| BRANCH_FOLDERS.contains(&first));
    !is_branch && (has_ending || FILE_NAMES.contains(&text) || text.starts_with("src/"))
}

fn discards() -> Finding {
    Finding::new(rules::GIT_DISCARD, LOSES_CHANGES, "Run `git stash` first, or undo only your own edits.")
}
