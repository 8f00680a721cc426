//! Subcommands that discard commits, or the branches, tags and reflogs through which they are found.

use hookcell_sdk::shell::Word;

use super::place::Question;
use super::stake::{weigh, weigh_move};
use super::{Git, is_false};
use crate::finding::Finding;
use crate::rules;

const PUSH: &str = "force|f force-with-lease=? force-if-includes follow-tags delete|d dry-run|n mirror prune progress \
    porcelain repo= receive-pack|exec= recurse-submodules= push-option|o=";

const BRANCH: &str = "delete|d force|f move|m copy|c remotes|r list|l set-upstream-to|u= format= sort= points-at= \
    contains merged column=? color=? create-reflog track|t=?";

const TAG: &str = "delete|d force|f list|l message|m= file|F= local-user|u= trailer= cleanup= format= sort= n=?";

const FETCH: &str = "force|f prune|p prune-tags|P dry-run depth= deepen= jobs|j= upload-pack= refmap= filter= \
    server-option|o= strategy|s= strategy-option|X=";

const LEAVE_IT: &str = "Keep it, or leave its removal to the user.";

pub fn check(name: &str, git: &Git<'_>) -> Option<Finding> {
    match name {
        "push" | "send-pack" => push(git),
        "fetch" | "pull" => fetch(git),
        "branch" => branch(git),
        "tag" => tag(git),
        "update-ref" => update_ref(git),
        "reflog" => reflog(git),
        "gc" => gc(git),
        "prune" => {
            let flags = git.flags("dry-run|n expire=")?;
            (!flags.on("dry-run")).then(loses_recovery)
        }
        "repack" => {
            let flags = git.flags("unpack-unreachable= cruft-expiration=")?;
            let mut dates = flags.values("unpack-unreachable").chain(flags.values("cruft-expiration"));
            dates.any(|date| is_recent(date.text())).then(loses_recovery)
        }
        "filter-branch" | "filter-repo" => {
            let rewrites = !git.flags("")?.has_one_of(&["dry-run", "analyze", "version"]);
            rewrites.then(|| {
                Finding::new(
                    rules::GIT_REWRITE,
                    "would rewrite the repository's history",
                    "Have the user do it, in a fresh clone.",
                )
            })
        }
        _ => None,
    }
}

fn tag(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags(TAG)?;
    if flags.on("delete") {
        return Some(Finding::new(rules::GIT_DELETE_REF, "would delete a tag, and tags have no reflog", LEAVE_IT));
    }
    flags.on("force").then(|| Finding::new(rules::GIT_MOVE_REF, "would replace a tag if it exists", "Use a new name."))
}

fn reflog(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags("dry-run|n expire= expire-unreachable=")?;
    let dates: Vec<&Word> = flags.values("expire").chain(flags.values("expire-unreachable")).collect();
    let keeps_all = !dates.is_empty() && dates.iter().all(|date| matches!(date.text(), "never" | "false"));
    let removes_entries = matches!(flags.verb(), "expire" | "delete" | "drop");
    (removes_entries && !flags.on("dry-run") && !keeps_all).then(loses_recovery)
}

fn gc(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags("prune=?")?;
    let prune_date = match flags.value("prune") {
        Some(date) if flags.on("prune") => Some(date.text()),
        _ if flags.has("no-prune") => None,
        _ => git.command.settings.get("gc.pruneExpire"),
    };
    let expires_reflog = git.command.settings.matching("gc.reflogexpire", "").any(is_recent);
    (prune_date.is_some_and(is_recent) || expires_reflog).then(loses_recovery)
}

fn push(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags(PUSH).filter(|flags| !flags.on("dry-run"))?;
    let refspecs = || flags.operands.iter().map(Word::text).chain(git.command.settings.matching("remote.", ".push"));
    let mirrors =
        flags.on("mirror") || git.command.settings.matching("remote.", ".mirror").any(|value| !is_false(value));
    // `--for` and `--forc` are ambiguous now, but git took them before it had `--force-with-lease`.
    let mut findings = Vec::new();
    if flags.any_on(&["force", "for", "forc"]) || refspecs().any(|refspec| refspec.starts_with('+')) {
        findings.push(Finding::new(
            rules::GIT_FORCE_PUSH,
            "would overwrite the remote's history, with any commits that others have pushed",
            "Use `--force-with-lease`, without `--force` or a `+` before the branch.",
        ));
    }
    if mirrors || flags.on("prune") {
        let harm = "would delete the remote's branches that do not exist here";
        findings.push(Finding::new(rules::GIT_DELETE_REMOTE, harm, "Push branches by name."));
    }
    // A lone `:` pushes the matching branches.
    if flags.on("delete") || refspecs().any(|refspec| refspec.len() > 1 && refspec.starts_with(':')) {
        let harm = "would delete a branch or a tag on the remote";
        findings.push(Finding::new(rules::GIT_DELETE_REMOTE, harm, LEAVE_IT).into_question());
    }
    git.call.worst(findings)
}

fn fetch(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags(FETCH).filter(|flags| !flags.on("dry-run"))?;
    let overwrites = |refspec: &Word| {
        let is_local = |name: &str| !name.is_empty() && (!name.starts_with("refs/") || is_branch_or_tag(name));
        let is_forced = flags.on("force") || refspec.text().starts_with('+');
        is_forced && refspec.text().split_once(':').is_some_and(|(_, destination)| is_local(destination))
    };
    if flags.on("prune") && flags.on("prune-tags") {
        return Some(Finding::new(
            rules::GIT_DELETE_REF,
            "would delete the local tags that the remote lacks",
            "Leave out `--prune-tags`.",
        ));
    }
    flags.operands.iter().skip(1).any(overwrites).then(moves_branch)
}

fn branch(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags(BRANCH)?;
    if flags.on("D") || (flags.on("delete") && flags.on("force")) {
        // The next fetch brings back a remote-tracking branch.
        if flags.on("remotes") {
            return None;
        }
        let harm = "would delete a branch even if it holds unmerged commits";
        let finding = Finding::new(rules::GIT_DELETE_REF, harm, "Use `git branch -d`, which checks.");
        return weigh(git, Question::Branches, finding, |repository| repository.commits_only_on(&flags.operands, None));
    }
    if flags.on("force") && !flags.any_on(&["move", "copy", "M", "C", "list"]) && !flags.operands.is_empty() {
        return weigh_move(git, flags.operands.first(), flags.operands.get(1));
    }
    // `git branch -M main` is how new repositories are set up.
    let names_new_repository =
        flags.on("M") && matches!(flags.operands.as_slice(), [name] if matches!(name.text(), "main" | "master"));
    let overwrites = flags.any_on(&["force", "M", "C"]) && !flags.on("list") && !flags.operands.is_empty();
    (overwrites && !names_new_repository).then(moves_branch)
}

fn update_ref(git: &Git<'_>) -> Option<Finding> {
    let flags = git.flags("m= stdin")?;
    let is_zero = |value: &Word| value.text().bytes().all(|digit| digit == b'0');
    if flags.on("d") || flags.operands.get(1).is_some_and(is_zero) {
        Some(Finding::new(
            rules::GIT_DELETE_REF,
            "would delete a ref and its reflog",
            "Use `git branch -d`, which checks for unmerged commits.",
        ))
    } else if flags.on("stdin") {
        Some(Finding::new(
            rules::GIT_MOVE_REF,
            "may delete or move any branch or tag",
            "Use `git branch` or `git tag` for each.",
        ))
    } else {
        (flags.operands.len() == 2 && (flags.verb() == "HEAD" || is_branch_or_tag(flags.verb()))).then(moves_branch)
    }
}

fn is_branch_or_tag(name: &str) -> bool {
    name.starts_with("refs/heads/") || name.starts_with("refs/tags/")
}

/// Whether an expiry date takes in today's work.
fn is_recent(date: &str) -> bool {
    matches!(date, "now" | "all")
        || date.starts_with('0')
        || ["sec", "min", "hour"].iter().any(|unit| date.contains(unit))
}

pub fn moves_branch() -> Finding {
    Finding::new(
        rules::GIT_MOVE_REF,
        "would overwrite a branch if it exists, and drop the commits that only it holds",
        "Use a new name.",
    )
}

fn loses_recovery() -> Finding {
    Finding::new(
        rules::GIT_EXPIRE,
        "would erase what git needs to recover lost commits and stashes",
        "Run plain `git gc`, which keeps recent work.",
    )
}
