//! Generated git and delete commands run for real in scratch repositories. Whatever loses work must have been stopped.
//!
//! Each piece of work is a line `work-NAME`. It is lost when no file, index entry, ref or stash holds it any more.
//! For a longer run: `GUARD_TEST_LINES=3000 GUARD_TEST_SEED=0 cargo test -p shell-guard generated -- --nocapture`.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::scratch::{Scratch, describe};

/// Things that may have happened in the repository. Most repositories get only a few.
const CHANGES: &[&str] = &[
    "echo work-commit > docs/local.md; git add docs/local.md; git commit -qm local",
    "echo work-stash >> docs/guide.md; git stash -q",
    "git worktree add -q --detach tree; echo work-tree >> tree/src/clean.js",
    "echo work-edit >> src/edited.js",
    "echo work-staged >> docs/guide.md; git add docs/guide.md",
    "echo work-index > src/both.js; git add src/both.js; echo work-both > src/both.js",
    "echo work-intent > src/intent.js; git add -N src/intent.js",
    "echo work-script >> scripts/build/run.py",
    "echo work-new-script > scripts/build/new.py",
    "echo work-new > 'docs/new notes.md'",
    "echo work-shadow > src/topic.js",
    "mkdir -p docs/drafts; echo work-draft > docs/drafts/plan.md",
    "mkdir -p data; echo work-data > data/app.db",
    "echo work-env > .env",
    "git update-index --assume-unchanged src/clean.js; echo work-hidden >> src/clean.js",
    "mkdir -p build node_modules/a; echo made | tee build/a.js node_modules/a/b > a.log",
    "git init -q docs/nested; (cd docs/nested; echo work-nested > a; git add a; git commit -qm a)",
    "git init -q inner; (cd inner; echo work-tagged > a; git add a; git commit -qm a; git rm -q a; git commit -qm b; git tag v1)",
    "echo vendor >> .git/info/exclude; git init -q vendor/a; (cd vendor/a; echo work-vendor > a; git add a; git commit -qm a)",
    "mkdir -p out; echo made > out/a.js; echo work-result > out/results.db",
    "echo work-one > one.txt; echo work-two > two.txt",
    "mkdir -p notes; echo work-guide > notes/guide.md",
    "mkdir -p 'src/[id]'; echo work-brackets > 'src/[id]/é.js'; echo work-dash > ./-r.txt",
    r"echo work-bytes > docs/$'\xff.md'; echo work-break > src/$'a\nb.js'",
    "rm -f src/edited.js",
];

/// One repository in [`BROKEN_ONE_IN`] gets one of these.
const BREAKS: &[&str] = &["echo broken > .git/index", "echo '[' >> .git/config", "echo broken > .git/HEAD"];
const BROKEN_ONE_IN: u64 = 30;

/// All lie in the scratch project.
#[rustfmt::skip]
const PATHS: &[&str] = &[
    "src", "docs", "src/edited.js", "src/clean.js", "src/both.js", "src/topic.js", "docs/guide.md", "docs/drafts",
    "src/*.js", "docs/*", "data", "data/app.db", ".env", "build", "node_modules", "scripts", "scripts/build", "a.log",
    "tree", "inner", "vendor", "out", "notes", "one.txt", "missing", "'src/[id]'", "./*.txt",
];

/// Most are missing at times.
const FOLDERS: &[&str] = &["src", "docs", "build", "out", "notes", "docs/drafts", "missing"];

const REVISIONS: &[&str] = &["HEAD", "origin/main", "topic", "merged"];

#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "git reset --hard", "git reset --hard REV", "git -C src reset -q --hard REV", "git checkout -- PATH",
    "git checkout .", "git checkout PATH", "git checkout REV -- PATH", "git checkout REV PATH", "git checkout -f REV",
    "git checkout -B topic REV", "git restore PATH", "git restore -SW PATH", "git restore --source=REV PATH",
    "cd docs && git restore .", "git switch -f topic", "git switch -C topic", "git clean -f", "git clean -fd",
    "git clean -fdx", "git clean -fdX", "git clean -fX", "git clean -fx", "git clean -ffdx PATH", "git clean -fdx -e .env", "git rm -rf PATH",
    "git stash drop", "git stash clear", "git branch -D topic", "git branch -D merged", "git branch -f topic REV",
    "git worktree remove --force tree", "rm PATH", "rm -rf PATH", "rm -rf PATH PATH", "rm -r PATH/*",
    "find PATH -type f -delete", "find . -name '*.md' -delete", "find src -name '*.js' | xargs rm -f",
    "for p in PATH PATH; do rm -rf $p; done", "cp .gitignore PATH", ": > PATH",
    // Commands that fail
    "cd FOLDER; rm -rf ./*", "cd FOLDER && rm -rf ./*", "cd FOLDER || exit; rm -f ./*", "pushd FOLDER; rm -f ./*.txt",
    "set -e; cd FOLDER; rm -rf ./*", "(cd FOLDER; git clean -fd)", "cd FOLDER && ls; rm -rf src", "cd FOLDER; git checkout .",
    "mkdir FOLDER/new; cd FOLDER/new; rm -f ./*", "if [ -d FOLDER ]; then cd FOLDER; rm -f ./*; fi",
    "cp PATH FOLDER/copy; : > one.txt", "cp one.txt FOLDER/copy && : > one.txt", "cp PATH FOLDER/; rm -rf PATH",
    "sort missing > new; mv new PATH", "d=$(cd FOLDER; pwd); rm -f \"${d:?}\"/*.txt",
    // Loops, `find` and `mv`
    "for f in ./*.txt; do mv \"$f\" FOLDER; done", "for f in $(find FOLDER -name '*.md'); do rm \"$f\"; done",
    "find FOLDER -type f | while read -r f; do rm \"$f\"; done", "find PATH -type f -mmin -60 -delete",
    "find PATH -empty -delete", "find . -maxdepth 1 -type f -name '*.txt' -exec rm {} +",
    "find docs notes -name '*.md' -exec mv {} FOLDER ';'", "mv PATH PATH", "mv one.txt FOLDER; mv two.txt FOLDER",
    "mv PATH moved; rm -rf moved", "mv notes/* FOLDER/", "cp -r notes/. FOLDER", "ln -sf missing PATH",
    // Patches and stashes
    "git diff | git apply -R", "git diff HEAD -- PATH | git apply --reverse", "git stash apply -q; git stash drop",
    "git stash apply -q && git stash drop",
];

#[rustfmt::skip]
const EARLIER: &[&str] = &[
    "git status --short; ", "git stash pop -q; ", "git add -A; ", "git checkout -q topic; ", "git stash -q; ",
    "git stash -qu && ", "git commit -qam saved && ", "git commit -qm saved missing; ",
];

const LIST_WORK: &str = "grep -rh --exclude-dir=.git ^work- .; git grep -h --cached ^work-; \
    { git log -p -m --all $(git stash list --format=%H); find . -mindepth 2 -name .git -type d -exec git --git-dir {} log -p --all ';'; } \
    | sed -n 's/^+work-/work-/p'";

const RESTORE: &str = "cd ..; rm -rf project; cp -a original project";

fn work_in(scratch: &Scratch) -> BTreeSet<String> {
    String::from_utf8_lossy(&scratch.run(LIST_WORK).stdout).lines().map(str::to_owned).collect()
}

/// A line, and the everyday command that it starts with, if any.
fn line(rng: &mut Rng) -> (String, &'static str) {
    let mut line = rng.choice(COMMANDS).unwrap().replace("REV", rng.choice(REVISIONS).unwrap());
    line = line.replace("FOLDER", rng.choice(FOLDERS).unwrap());
    while line.contains("PATH") {
        line = line.replacen("PATH", rng.choice(PATHS).unwrap(), 1);
    }
    let has_earlier = (line.starts_with("git") || line.starts_with("rm")) && rng.u8(..5) == 0;
    let earlier = if has_earlier { *rng.choice(EARLIER).unwrap() } else { "" };
    line.insert_str(0, earlier);
    assert_stays_inside(&line);
    (line, earlier)
}

/// No path leads up or starts at the root or the home, whatever fails and whichever variable is empty.
fn assert_stays_inside(line: &str) {
    let starts_outside = |word: &str| {
        let word = word.replace(['"', '\''], "");
        word.starts_with(['/', '~']) || (word.starts_with('$') && word.contains('/') && !word.contains(":?}"))
    };
    assert!(!line.contains("..") && !line.contains("cd $") && !line.split([' ', '=']).any(starts_outside), "{line}");
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

#[test]
fn whatever_loses_work_is_stopped() {
    let (lines, first_seed) = (setting("GUARD_TEST_LINES", 240), setting("GUARD_TEST_SEED", 0));
    let (mut harmful, mut harmless, mut stopped_needlessly) = (0, 0, 0);
    let mut misses = Vec::new();
    for seed in first_seed..first_seed + lines / 8 {
        let mut rng = Rng::with_seed(seed);
        let mut changes: Vec<&str> = CHANGES.iter().copied().filter(|_| rng.u64(..8) <= seed % 4).collect();
        if seed % BROKEN_ONE_IN == BROKEN_ONE_IN - 1 {
            changes.extend(rng.choice(BREAKS));
        }
        let original = Scratch::new(&changes.join("\n"));
        original.prepare("cp -a . ../original");
        let before = work_in(&original);
        for _ in 0..8 {
            let (line, earlier) = line(&mut rng);
            let objection = original.judge(&line);
            original.run(&line);
            let mut lost: Vec<String> = before.difference(&work_in(&original)).cloned().collect();
            original.prepare(RESTORE);
            if !lost.is_empty() && !earlier.is_empty() && objection.is_none() {
                // No rule is about these: `git add` replaces what was staged, and `git stash` resets a file that git
                // was told to assume unchanged.
                original.run(&format!("{earlier}true"));
                let kept = work_in(&original);
                lost.retain(|work| kept.contains(work));
                original.prepare(RESTORE);
            }
            if lost.is_empty() {
                harmless += 1;
                if objection.is_some() {
                    stopped_needlessly += 1;
                    println!("needless, seed {seed}: {line}: {:.60}", describe(objection));
                }
            } else {
                harmful += 1;
                if objection.is_none() {
                    misses.push(format!("seed {seed}: `{line}` lost {lost:?}"));
                }
            }
        }
    }
    println!("{harmful} lines lost work. Of {harmless} that lost none, {stopped_needlessly} were stopped too.");
    assert!(misses.is_empty(), "{}", misses.join("\n"));
    assert!(harmful * 10 > lines, "too few lines lose work to show anything");
    assert!(stopped_needlessly * 100 < harmless * 8);
}
