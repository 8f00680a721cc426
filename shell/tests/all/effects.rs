//! What a line runs, reads, writes and deletes.

use std::path::Path;

use hookcell_shell::{Access, Effects, Location, Machine, Site, Target, UnknownKind, effects};

use crate::check;

fn at_project(line: &str) -> Effects {
    effects(line, &Site::new(Some(Path::new("/p")), Path::new("/p"), Some("/home/me"), None))
}

/// Each effect as its access, `-r` if it is recursive, and its path, with `?` for what is only possible or unknown.
fn describe(effects: &Effects) -> String {
    let files = effects.local_files().map(|file| {
        let target = match &file.target {
            Target::Certain(location) => location.to_string(),
            Target::Possible(location) => format!("{location}?"),
            Target::Unknown => "?".to_owned(),
        };
        format!("{:?}{} {target}", file.access, if file.is_recursive { " -r" } else { "" })
    });
    files.collect::<Vec<_>>().join(", ")
}

fn check_files(rows: &[(&str, &str)]) {
    check(rows, |line| describe(&at_project(line)));
}

#[test]
fn tells_what_happens_to_each_path() {
    check_files(&[
        ("cat a - <(b) < c > d 2>&1", "Read /p/c, Write /p/d, Read /p/a"),
        ("grep -r -e x src", "Read -r /p/src"),
        ("jq --arg k v . a", "Read /p/a"),
        ("bash build.sh calls.log; [ -f package.json ]", "Execute /p/build.sh"),
        ("cp a ~/b", "Read /p/a, Write /home/me/b, Write /home/me/b/a"),
        ("mv -t b a", "Move -r /p/a, Write /p/b, Write /p/b/a"),
        ("chmod -R 700 a; mkdir b", "Adjust -r /p/a, Adjust /p/b"),
        ("rm a ''; rm -r b; rm --help c", "Delete /p/a, Delete -r /p/b"),
        ("find a -name '*.o' -delete", "Delete -r /p/a/*.o"),
        ("rm $flags a", "Delete -r ?, Delete -r /p/a"),
        ("find a -delete", "Delete -r /p/a/*, Delete -r /p/a/.*"),
        ("rsync -n --delete a/ b; rsync a host:b", "Read -r /p/a"),
        ("dd if=a of=b; shred c", "Read /p/a, Overwrite /p/b, Shred /p/c"),
        ("parted /dev/sda mklabel gpt; parted /dev/sdb print", "Format /dev/sda"),
        ("python -c \"subprocess.run(['tee', '-a', log])\"", "Write /p/…"),
    ]);
}

#[test]
fn follows_variables_wherever_they_are_assigned() {
    check_files(&[
        ("for d in a b; do rm \"$d/x\"; done", "Delete /p/a/x, Delete /p/b/x"),
        ("f() { rm \"$d\"; }; d=a", "Delete /p/a"),
        ("d=a; e=$d/b; f() { rm $e/$x; }", "Delete /p/a/b/*?"),
        ("source x; rm ~/a \"$HOME/b\"", "Execute /p/x, Delete /home/me/a, Delete /home/me/b"),
        ("HOME=$x; rm ~/a", "Delete ?"),
        ("rm \"${d%/*}\" \"a/$x/../..\"; d=a/b", "Delete ?, Delete ?"),
        // Text that only looks like an assignment is none.
        ("echo ' d=a'; rm \"$d\" # d=b", "Delete ?"),
        ("a=$b; b=$a; rm $a", "Delete ?"),
    ]);
}

#[test]
fn a_cd_into_a_missing_folder_fails() {
    let site = Site::new(Some(Path::new("/p")), Path::new("/p"), None, None);
    assert_eq!(effects("cd a; cd b; cd ..; cd /", &site).assumed_folders, ["/p/a", "/p/a/b"].map(Location::new));
    let site = site.without(Location::new("/p/a"));
    let rows = [
        ("cd a; rm x", "Delete /p/x"),
        ("cd a && rm x; rm y", "Delete /p/y"),
        ("cd a && rm x || rm y", "Delete /p/y"),
        ("b && cd a || exit; rm x", ""),
        ("set -e; cd a; rm x", ""),
        ("set -e; echo $(cd a; rm x)", "Delete /p/x"),
        ("if cd a; then rm x; else rm y; fi", "Delete /p/y"),
        ("cd b; rm x", "Delete /p/b/x"),
    ];
    check(&rows, |line| describe(&effects(line, &site)));
}

#[test]
fn foresees_a_few_substitutions() {
    check_files(&[
        ("echo é; rm `pwd`/a \"$( pwd -P )\"", "Delete /p/a, Delete /p"),
        ("t=$(mktemp -d); rm \"$t\"", "Delete /tmp/tmp.XXXXXXXXXX"),
        ("rm $(mktemp a.XXX)", "Delete /p/a.XXX"),
        ("rm \"$(git rev-parse --show-toplevel)\"", "Delete /p"),
        ("cd a; rm \"$(git rev-parse --show-toplevel)\"", "Delete ?"),
        ("rm $(mktemp -p /etc)", "Delete ?"),
        ("rm '$(pwd)'", "Delete /p/$(pwd)"),
    ]);
}

#[test]
fn no_command_in_a_substitution_is_lost() {
    for line in ["a $(mktemp; reboot)", "a $(mktemp $(reboot))", "a $(mktemp\nreboot)"] {
        assert!(at_project(line).script.commands.iter().any(|command| command.name() == Some("reboot")), "{line}");
    }
    assert_eq!(at_project("a $(pwd").script.unknown[0].kind, UnknownKind::Syntax);
}

#[test]
fn tells_where_a_command_runs_and_whether_it_is_a_guess() {
    for (line, machine, is_guess) in [
        ("npx rm a", Machine::Local, false),
        ("$SUDO rm a", Machine::Local, true),
        ("ssh -p 22 host sudo rm a", Machine::Remote, false),
        ("ssh host ssh localhost rm a", Machine::Remote, false),
        ("docker exec box sh -c 'rm a'", Machine::Container, false),
    ] {
        let effects = at_project(line);
        let delete = effects.files.iter().find(|file| file.access == Access::Delete).expect(line);
        let rm = &effects.script.commands[delete.command];
        assert_eq!((rm.machine(), rm.is_guess()), (machine, is_guess), "{line}");
        assert_eq!(effects.local_files().count(), usize::from(machine == Machine::Local), "{line}");
    }
}

#[test]
fn a_site_may_lack_a_project_or_know_nothing() {
    let line = "rm a ~/b /c $CLAUDE_PROJECT_DIR $(mktemp -d)";
    let no_project = Site::new(None, Path::new("/home/me"), None, None);
    let expected = "Delete /home/me/a, Delete /home/me/b, Delete /c, Delete ?, Delete /tmp/tmp.XXXXXXXXXX";
    assert_eq!(describe(&effects(line, &no_project)), expected);
    assert_eq!(describe(&effects(line, &Site::default())), "Delete ?, Delete ?, Delete /c, Delete ?, Delete ?");
}

#[test]
fn one_analysis_can_be_shared_between_threads() {
    let effects = at_project("rm a");
    std::thread::scope(|scope| scope.spawn(|| assert_eq!(effects.files_of(0).len(), 1)).join().unwrap());
}

#[test]
fn a_large_or_deep_line_hides_no_delete() {
    let starts = [
        "ssh host ".repeat(100),
        "uv run ".repeat(100),
        "$x a/b ".repeat(100),
        "parallel ".repeat(100),
        "git -c alias.x=x x; ".to_owned(),
        "git status; ".repeat(10_000),
        format!("{}a{}; ", "eval \"$(".repeat(30), ")\"".repeat(30)),
        format!("for a in {}; do cat $a/$b $a; done; ", "$a ".repeat(5000)),
        format!("find {} {} -delete; ", "a ".repeat(3000), "-name b ".repeat(3000)),
        format!("cd {}; cat {}; ", "a/".repeat(2000), "b ".repeat(10_000)),
    ];
    let test = move || {
        for start in starts {
            let effects = at_project(&format!("{start}rm -r /target"));
            let may_be_target = |target: &Target| target.location().is_none_or(|path| path.to_string() == "/target");
            let is_listed =
                effects.files.iter().any(|file| file.access == Access::Delete && may_be_target(&file.target));
            assert!(is_listed || !effects.script.unknown.is_empty(), "{start:.40}");
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn random_lines_never_panic() {
    #[rustfmt::skip]
    let words = [
        "rm", "-rf", "é", "a", "/", "..", "~", "*", "''", "$x", "\"$x/é\"", "${x:?}$y", "$1", "x=é$y", "x=$(ls)", "$(pwd)",
        "`mktemp`", ";", "|", "&&", ">", "<<<", "cd", "-", "for x in", "; do", "; done", "read x", "find", "-exec", "{}",
        "é{}{}$x", "\\;", "-delete", "-name", "!", "xargs", "-I", "-I{}", "sh", "-c", "eval", "ssh", "docker", "uv run",
        "parallel", ":::", "git", "git-x", "alias.a=!a", "alias.a=a", "python", "'system(\"é'", "'rmtree(\"é\")'", "cp", "mv",
        "ln", "rsync", "--delete", "dd", "of=$x", "tar", "sed -i", "jq --arg", "parted", "echo", "grep -l",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..30_000 {
        let line: Vec<&str> = (0..random.usize(1..10)).map(|_| words[random.usize(..words.len())]).collect();
        let line = line.join(" ");
        assert!(std::panic::catch_unwind(|| at_project(&line)).is_ok(), "{line:?}");
    }
}
