//! A file that a hook replaces is whole after a kill, a full disk, or a second writer.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;

use super::*;

/// Each turns the `old` lines of `src/a` into `new` ones.
const EDITS: [&str; 4] = [
    "sed -i s/old/new/ src/a",
    "sed s/old/new/ src/a >$TMPDIR/x && mv $TMPDIR/x src/a",
    "perl -i -pe s/old/new/ src/a",
    "python3 -c 'import os, tempfile; fd, name = tempfile.mkstemp(dir=\"src\"); \
     os.write(fd, open(\"src/a\", \"rb\").read().replace(b\"old\", b\"new\")); os.replace(name, \"src/a\")'",
];

fn lines(word: &str) -> String {
    format!("{word}\n").repeat(10_000)
}

/// Perl renames through a handle to its working folder.
fn editing(line: &str) -> Value {
    confined(line, json!({"read": ["."], "write": ["@touched"]}))
}

fn rewriting(word: &str) -> Value {
    with(probe(json!([["write", "src/a", lines(word)]])), json!({"capabilities": {"write": ["@touched"]}}))
}

/// A project, and a temp folder on another disk.
struct Disks {
    world: World,
    temp: tempfile::TempDir,
}

impl Disks {
    fn new() -> Self {
        let disks = Self { world: World::new(), temp: tempfile::tempdir_in("/dev/shm").unwrap() };
        let file = disks.world.write("src/a", lines("old"));
        assert_ne!(file.metadata().unwrap().dev(), disks.temp.path().metadata().unwrap().dev());
        disks
    }

    /// `command` ends with the words that come before the binary.
    fn dispatch(&self, command: &mut Command) -> Ran {
        command.args([BINARY, "dispatch", "--json"]).env("TMPDIR", self.temp.path());
        run(command, tool_call("Edit", json!({"file_path": "src/a"})).to_string())
    }

    fn outcome(&self) -> Value {
        self.dispatch(&mut self.world.program("env")).json()
    }

    fn is(&self, word: &str) -> bool {
        self.world.read("src/a") == lines(word)
    }

    fn assert_no_leftovers(&self) {
        assert_eq!(files_under(&self.world.path("src")), [self.world.path("src/a")]);
        assert_eq!(fs::read_dir(self.temp.path()).unwrap().count(), 0);
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_and_owner() {
    for handler in EDITS.map(editing).into_iter().chain([rewriting("new")]) {
        let disks = Disks::new();
        let file = disks.world.path("src/a");
        fs::set_permissions(&file, fs::Permissions::from_mode(0o751)).unwrap();
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(&file, Some(1234), Some(5678)).unwrap();
        }
        let before = file.metadata().unwrap();
        disks.world.user_settings(&before_tools([handler]));
        let outcome = disks.outcome();
        assert!(disks.is("new"), "{outcome:#}");
        let after = file.metadata().unwrap();
        assert_eq!((after.mode(), after.uid(), after.gid()), (before.mode(), before.uid(), before.gid()));
        assert_ne!(after.ino(), before.ino());
        disks.assert_no_leftovers();
    }
}

#[test]
fn a_kill_at_any_step_leaves_the_file_whole() {
    let of_a_move = ["copy_file_range", "utimensat", "fchmod", "linkat", "/^renameat", "unlinkat"];
    let of_a_rewrite = ["pwrite64", "fchmod", "linkat", "/^renameat"];
    for (handler, calls) in [(editing(EDITS[0]), &of_a_move[..]), (rewriting("new"), &of_a_rewrite[..])] {
        let disks = Disks::new();
        disks.world.user_settings(&before_tools([handler])).run(&["check"]).success();
        disks.outcome();
        let mut was_staged = false;
        for (call, nth) in calls.iter().flat_map(|call| [(call, 1), (call, 2)]) {
            disks.world.write("src/a", lines("old"));
            let injection = format!("inject={call}:signal=KILL:when={nth}");
            disks.dispatch(disks.world.program("strace").args(["-f", "-o", "/dev/null", "-e", &injection]));
            assert!(disks.is("old") || disks.is("new"), "{injection}");
            was_staged |= files_under(&disks.world.path("src")).len() > 1;
        }
        assert!(was_staged, "no kill came just before the last step");
        disks.outcome();
        assert!(disks.is("new"));
        disks.assert_no_leftovers();
    }
}

#[test]
fn a_full_disk_leaves_the_file_whole() {
    let scene = r#"cp src/a before && mount -t tmpfs -o size=$1 none src && cp before src/a && shift && "$@"
                   cp src/a after; ls -A src >names"#;
    for handler in EDITS.map(editing).into_iter().chain([rewriting("new")]) {
        let disks = Disks::new();
        disks.world.user_settings(&before_tools([handler]));
        for (size, expected) in [("64k", "old"), ("256k", "new")] {
            let mut private = disks.world.program("unshare");
            let ran = disks.dispatch(private.args(["--map-root-user", "--mount", "sh", "-c", scene, "sh", size]));
            assert!(disks.world.read("after") == lines(expected), "{size}: {ran:?}");
            assert_eq!(disks.world.read("names"), "a\n");
        }
    }
}

#[test]
fn a_file_that_is_renamed_onto_itself_through_another_mount_stays() {
    let scene = r#"mkdir -p twin && mount --bind src twin && "$@""#;
    let disks = Disks::new();
    for name in ["a", "b"] {
        let line = format!("perl -e 'rename q(src/a), q(twin/{name})'");
        disks.world.user_settings(&before_tools([confined(&line, json!({"write": ["."]}))]));
        let mut private = disks.world.program("unshare");
        let ran = disks.dispatch(private.args(["--map-root-user", "--mount", "sh", "-c", scene, "sh"]));
        assert!(disks.world.read(&format!("src/{name}")) == lines("old"), "{name}: {ran:?}");
    }
}

#[test]
fn two_writers_never_show_a_mixed_file() {
    let disks = Disks::new();
    let replacing = |word: &str| {
        disks.world.write(word, lines(word));
        let line = format!("for _ in $(seq 50); do cp {word} $TMPDIR/x && mv $TMPDIR/x src/a || exit 2; done");
        confined(&line, json!({"read": [word], "write": ["@touched"]}))
    };
    let settings = [replacing("one"), replacing("another"), rewriting("third")].map(|hook| before_tools([hook]));
    let wholes = ["old", "one", "another", "third"].map(lines);
    std::thread::scope(|scope| {
        let writers = settings.iter().enumerate().map(|(index, settings)| {
            let (disks, file) = (&disks, disks.world.write(&format!("~/{index}.json"), settings.to_string()));
            let mut shell = disks.world.program("sh");
            shell.args(["-c", r#"exec "$@" --settings "$0""#]).arg(file);
            scope.spawn(move || disks.dispatch(&mut shell).json())
        });
        let writers: Vec<_> = writers.collect();
        while !writers.iter().all(|writer| writer.is_finished()) {
            assert!(wholes.contains(&disks.world.read("src/a")));
        }
        writers.into_iter().for_each(|writer| assert_eq!(statuses(&writer.join().unwrap()), "ok"));
    });
    assert!(wholes[1..].contains(&disks.world.read("src/a")));
    disks.assert_no_leftovers();
}
