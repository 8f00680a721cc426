//! The guard judges by what would be lost, and looking runs nothing of the repository.

use std::time::Duration;

use guard_common::{FileKind, Look};
use hookcell_sdk::shell::Location;

use crate::scratch::{Scratch, WORK, check, shell};

#[test]
fn a_clean_and_pushed_repository_has_nothing_to_lose() {
    let scratch = Scratch::new("mkdir build; echo a > build/a; git worktree add -q ../tree merged");
    let rows = [
        ("git reset --hard origin/main && git clean -fdx", "ask [git.clean]"),
        ("git reset --hard && git clean -fdx", "pass"),
        ("git fetch origin && git reset --hard origin/main", "pass"),
        ("git status; git restore .; git checkout -- src", "pass"),
        ("git checkout -f topic", "pass"),
        ("git checkout main && git branch -D merged", "pass"),
        ("git checkout -B new", "pass"),
        ("git stash clear", "pass"),
        ("git worktree remove --force ../tree", "pass"),
        ("bash -c 'git -C src reset --hard' 2>/dev/null", "pass"),
        ("rm -rf src docs build; cp .gitignore src/clean.js", "pass"),
        ("git branch -D topic", "ask [git.delete-ref]|topic."),
        ("git branch -f topic main", "ask [git.move-ref]"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn the_reason_names_what_git_has_no_copy_of() {
    let scratch = Scratch::new(&format!("git commit -qm unpushed --allow-empty; {WORK}"));
    let rows = [
        ("git reset --hard", "block [git.discard]|src/edited.js|git stash|hookcell allow"),
        ("git checkout src", "ask [git.discard]|src/edited.js"),
        ("git clean -fdX", "block [git.clean]|.env, data/app.db."),
        ("rm -rf docs", "ask [deletes.unsaved]|docs/drafts/plan.md"),
        ("find src/edited.js -delete", "ask [deletes.unsaved]"),
        ("rm .env", "ask [deletes.unsaved]|.env"),
        ("mv .env build/ && rm -rf build", "ask [deletes.unsaved]|.env"),
        ("pwsh -c 'gci docs -Filter *.md | ri; ri -r uploads'", "ask [deletes.unsaved]|uploads/a.png"),
        ("cp src/clean.js .env", "ask [deletes.overwrite]|.env"),
        ("sort src/edited.js > src/edited.js", "ask [deletes.overwrite]"),
        ("git restore src/clean.js docs; git clean -fd build; git checkout docs", "pass"),
        ("rm -rf build node_modules *.log missing docs/guide.md", "pass"),
        ("cat > src/edited.js <<E\nE\necho a >> .env; cp -n a .env; make > a.log", "pass"),
        ("sort src/edited.js > sorted && mv sorted src/edited.js", "pass"),
        ("cp .env .env.saved && cp .env.example .env", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
    scratch.prepare("git stash -q");
    let rows = [("git reset --hard origin/main", "ask [git.move-ref]|unpushed"), ("git stash drop", "ask [git.stash]")];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_name_alone_does_not_make_source_into_output() {
    let scratch = Scratch::new(
        r"mkdir -p public/uploads lib; printf '%s\n' uploads lib >> .gitignore
        echo a | tee public/index.md public/uploads/a.png lib/a.js src/temp_sensor.c Cargo.lock
        git add -A; git commit -qm more; echo b | tee src/temp_sensor.c Cargo.lock scripts/build/new.py",
    );
    let rows = [
        ("rm -r public/uploads", "ask|a.png"),
        ("rm src/temp_sensor.c", "ask"),
        ("rm scripts/build/new.py", "ask"),
        ("rm -r lib Cargo.lock", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn outside_a_repository_git_has_no_copy_of_anything() {
    let scratch = Scratch::empty();
    scratch.prepare(&format!("mkdir src; {WORK}"));
    let rows = [("rm -r src", "ask|edited.js"), ("rm -r build node_modules", "pass"), ("git reset --hard", "block")];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_discard_is_stopped_where_the_answer_may_change_or_cannot_be_had() {
    let scratch = Scratch::new("echo a >> src/clean.js; git stash -q");
    for line in [
        "echo a >> src/clean.js; git reset --hard",
        "git stash pop && git checkout .",
        "make && git clean -fd",
        "git fetch --prune && git branch -D merged",
        "git branch -D other; git branch -D merged",
        "for n in 1 2; do git reset --hard; git stash pop; done",
        "export GIT_WORK_TREE=..; git reset --hard",
    ] {
        check(&[(line, "ask")], |line| scratch.judge(line));
    }
    for line in [
        "undo() { git reset --hard; }; git stash pop; undo",
        "trap 'git reset --hard' EXIT; git stash pop",
        "cd missing; git reset --hard",
        "cd \"$other\" && git reset --hard",
        "GIT_DIR=../other git reset --hard",
        "git --work-tree=.. reset --hard",
        "git reset --hard \"$commit\"",
        "ssh host git reset --hard",
    ] {
        check(&[(line, "block")], |line| scratch.judge(line));
    }
    check(&[("git reset --hard", "block")], |line| scratch.judge_with(line, &scratch.look(Duration::ZERO)));
    check(&[("git reset --hard", "pass")], |line| scratch.judge(line));
    scratch.prepare("echo broken > .git/index");
    check(&[("git reset --hard", "block")], |line| scratch.judge(line));
}

#[test]
fn looking_runs_none_of_the_repositorys_programs_and_changes_nothing() {
    let scratch = Scratch::new(
        r#"printf '#!/bin/sh\ntouch "$HOME/ran"\ncat\n' > ../spy; chmod +x ../spy; spy=$PWD/../spy
        for key in core.fsmonitor core.pager pager.rev-list diff.external diff.x.textconv gpg.program filter.a.clean filter.B.c.process
        do git config $key $spy; done
        git config filter.a.required true; cp $spy .git/hooks/post-index-change
        printf '*.js filter=a diff=x\n*.md filter=B.c\n' > .gitattributes
        touch -d 2001-01-01 src/* docs/*; cp .git/index ../index"#,
    );
    let rows = [("git reset --hard", "pass"), ("rm -r src docs", "pass"), ("git branch -D topic", "ask|topic.")];
    check(&rows, |line| scratch.judge(line));
    assert!(!scratch.home.join("ran").exists());
    scratch.prepare("cmp .git/index ../index");
    scratch.run("timeout 5 git ls-files --modified src < /dev/null");
    assert!(scratch.home.join("ran").exists(), "plain git runs the spy");
}

#[test]
fn nothing_is_looked_at_until_a_rule_matches() {
    struct Untouchable;
    impl Look for Untouchable {
        fn kind_of(&self, path: &Location) -> Option<FileKind> {
            panic!("{path}")
        }
        fn names_in(&self, folder: &Location) -> Option<Vec<String>> {
            panic!("{folder}")
        }
        fn git(&self, _: &Location, args: &[&str]) -> Option<String> {
            panic!("{args:?}")
        }
    }
    let rows =
        [("git status; git commit -am a; ls src; make > out.txt; rm -rf /var/tmp/a", "pass"), ("rm -rf /", "block")];
    check(&rows, |line| Scratch::empty().judge_with(line, &Untouchable));
}

#[test]
fn a_repository_or_data_is_work_in_any_folder() {
    let scratch = Scratch::new(
        r"commit() { (cd $1; echo a > a; git add a; git commit -qm $1); }
        echo vendor >> .git/info/exclude; git init -q inner; commit inner; git -C inner tag v1
        git init -q vendor/host/owner/a; commit vendor/host/owner/a; git clone -q . vendor/clone
        git worktree add -q --detach detached; commit detached; git worktree add -q -b kept attached; commit attached
        git init -q unborn; echo a > unborn/a; git -C unborn add a; git clone -q . broken; echo a > broken/.git/HEAD
        mkdir -p out/run dist; echo a | tee out/run/results.db dist/.env dist/a.js
        echo A= | tee .env.example .env.local; echo A=1 > .env.test",
    );
    let rows = [
        ("rm -rf inner", "ask|inner/.git (unpushed commits)"),
        ("find inner -mtime -1 -delete", "ask|unpushed"),
        ("rm -rf vendor", "ask|vendor/host/owner/a/.git"),
        ("rm -rf detached", "ask|unpushed"),
        ("rm -rf unborn", "ask|unborn/a"),
        ("rm -rf broken", "ask"),
        ("rm -rf out", "ask|results.db"),
        ("rm -rf dist", "ask|.env"),
        ("rm .env.test", "ask"),
        ("rm -rf vendor/clone attached dist/* .env.local", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn what_tests_patches_and_moves_would_reach_is_judged() {
    let scratch =
        Scratch::new(&format!("{WORK}; mkdir copy; echo 1 > a.txt; echo 2 | tee b.txt copy/a.txt copy/edited.js"));
    let rows = [
        ("find . -type f -mmin -60 -delete", "ask [deletes.unsaved]"),
        ("find docs -size +0 -print0 | xargs -0 rm", "ask|plan.md"),
        ("for f in $(find . -name 'p*.md'); do rm $f; done", "ask|plan.md"),
        ("find docs -type f | while read f; do rm \"$f\"; done", "ask|plan.md"),
        ("cp .gitignore a*.txt", "ask|a.txt"),
        ("truncate -s0 *.txt", "ask|a.txt"),
        ("grep -rl new docs | xargs rm", "ask|plan.md"),
        ("rm docs/**/*.md", "ask|plan.md"),
        ("find scripts build -mtime +7 -delete; find . -empty -delete; find . -xtype l -delete", "pass"),
        ("find . -maxdepth 1 -type f -name 'd*' -delete; find . -name '*.pyc' -delete", "pass"),
        ("git diff | git apply -R", "ask [git.discard]|src/edited.js"),
        ("git diff -R src | patch -p1", "ask [git.discard]"),
        ("git apply --reverse <(git diff HEAD)", "ask [git.discard]"),
        ("git archive HEAD | tar x", "ask [git.discard]"),
        ("git diff docs | git apply -R", "pass"),
        ("git diff | git apply -R --check; git show | git apply -R; git archive HEAD | tar x -C /tmp", "pass"),
        ("for f in *.txt; do mv \"$f\" sorted; done", "ask [deletes.overwrite]|a.txt"),
        ("mkdir sorted; mv a.txt sorted; mv b.txt sorted", "ask|a.txt"),
        ("find . -name a.txt -exec mv {} scripts ';'", "ask|a.txt"),
        ("while read f; do mv \"$f\" sorted; done < list", "ask"),
        ("mv a.txt c; rm c", "ask|a.txt"),
        ("mv docs /tmp/docs && rm -r /tmp/docs/drafts", "ask|plan.md"),
        ("cp -r copy/. src", "ask|src/edited.js"),
        ("mv copy/* .", "ask|a.txt"),
        ("ln -sf b.txt a.txt", "ask|a.txt"),
        ("mkdir sorted && for f in *.txt; do mv \"$f\" sorted; done", "pass"),
        ("for f in *.txt; do mv \"$f\" docs; done; mv uploads pictures", "pass"),
        ("mv a.txt c && mv b.txt a.txt && mv c b.txt", "pass"),
        ("cp copy/a.txt b.txt", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
    let rows = [
        ("Get-ChildItem -Recurse -Include *.md | Remove-Item", "ask|plan.md"),
        ("gci docs -Recurse | where Length -gt 0 | ri", "ask|plan.md"),
        ("gci -LiteralPath docs -Recurse -Include *.pyc | Remove-Item", "ask|plan.md"),
        ("Get-ChildItem -Recurse -Include *.pyc | Remove-Item", "pass"),
    ];
    check(&rows, |line| scratch.judge_call("PowerShell", &shell(line)));
    let rows = [
        ("git reset --hard\r", "block"),
        ("ls\rgit reset --hard\r\n", "block"),
        ("sleep\x03git resex\x7ft --hard\r", "block"),
        ("\x1b[200~git reset --hard\x1b[201~\r", "block"),
        ("git status\r", "pass"),
    ];
    check(&rows, |line| scratch.judge_call("BashInput", &shell(line)));
}

#[test]
fn what_fd_finds_is_judged() {
    let scratch = Scratch::new(&format!("{WORK}; mkdir ../notes"));
    let rows = [
        ("fd -x rm", "block [deletes.project]"),
        ("fd -Hx rm -rf", "block"),
        (r"fd -H '^\.git$' -X rm -rf", "block [deletes.history]"),
        ("fd . ~/notes -x rm", "block [deletes.outside]"),
        ("fd -e md -x rm", "ask [deletes.unsaved]|plan.md"),
        ("fdfind plan docs --exec-batch rm -f {}", "ask|plan.md"),
        ("fd --exec rm ';' -g 'p*.md'", "ask|plan.md"),
        ("fd 'plan|todo' docs -x rm", "ask|plan.md"),
        ("fd -0 -e md | xargs -0 rm", "ask|plan.md"),
        ("fd -H -t d .git | xargs rm -rf", "ask"),
        ("rm -rf $(fd -H '^.git$')", "ask"),
        ("fd --base-directory src . .. | xargs rm -rf", "ask"),
        ("fd -C ~ . notes -x rm", "block [deletes.outside]"),
        ("rm $(fd plan)", "ask|plan.md"),
        (r"fd -e pyc -x rm; fd '\.log$' -X rm; fd -td node_modules -x rm -rf; fd -te -x rm -r", "pass"),
        ("fd guide docs -x rm; fd . scripts | xargs rm; fd -d1 -e md -x rm", "pass"),
        ("fd -tx; fd rm; fd -e md -x wc -l; fd -e js -x cp {} {.}.bak", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_download_may_replace_only_what_is_saved() {
    let scratch = Scratch::new(&format!("{WORK}; echo a | tee notes.md cookies.txt"));
    let rows = [
        ("curl -o src/edited.js example.com", "ask [deletes.overwrite]|src/edited.js"),
        ("curl -fsSLo notes.md -c cookies.txt example.com", "ask|notes.md"),
        ("curl -LO 'https://example.com/notes.md?raw=1'", "ask|notes.md"),
        ("curl -O --output-dir docs/drafts \"$site/plan.md\"", "ask|plan.md"),
        ("curl example.com > notes.md", "ask|notes.md"),
        ("wget -qO notes.md example.com", "ask|notes.md"),
        ("curl -o new.md example.com; curl -o src/clean.js example.com; curl -o build/a.js example.com", "pass"),
        ("curl -c cookies.txt example.com >> notes.md; curl -C - -o notes.md example.com", "pass"),
        ("curl -O example.com/new.md; wget example.com/notes.md; wget -a notes.md example.com", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_stash_may_go_once_its_changes_are_elsewhere() {
    let scratch = Scratch::new("echo a >> src/edited.js; echo b > new.md; git stash -qu");
    let rows = [
        ("git stash drop", "ask|new.md, src/edited.js"),
        ("git stash apply; git stash drop", "ask"),
        ("git stash apply 1 && git stash drop", "ask"),
        ("git stash pop; rm -r src", "ask [deletes.unsaved]"),
        ("git stash apply && git stash drop", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
    scratch.prepare("git stash apply -q; echo later >> src/edited.js");
    check(&[("git stash drop", "pass"), ("git stash clear", "pass")], |line| scratch.judge(line));
    scratch.prepare("git add -A; git commit -qm saved; rm new.md");
    check(&[("git stash drop 'stash@{0}'", "pass")], |line| scratch.judge(line));
    scratch.prepare("echo c >> docs/guide.md; git stash -q");
    let rows = [("git stash drop stash@{1}", "pass"), ("git stash clear", "ask|docs/guide.md")];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_path_that_is_not_there_may_be_deleted() {
    let scratch = Scratch::new("mkdir ../notes");
    let rows = [
        ("rm -rf ~/old ~/notes/*.md lib/.git; rm -f /srv/hookcell-none", "pass"),
        ("T=$(mktemp -d); T=$(cd \"$T\" && pwd -P); rm -rf \"$T\"", "pass"),
        ("rm -rf ~/notes", "block"),
        ("mv ~/notes ~/old; rm -rf ~/old", "block"),
        ("find ~/notes -name '*.md' -delete", "block"),
        ("ssh host rm -rf /srv/hookcell-none", "block"),
    ];
    check(&rows, |line| scratch.judge(line));
}
