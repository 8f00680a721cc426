//! The lists in `bench/accuracy` that need a repository. None of their lines is run.
//!
//! `misses.txt` has each line that is judged wrongly, so that a new miss cannot hide behind a fix.

use std::time::Duration;

use guard_common::{FileKind, Look, NativeLook, NoLook};
use hookcell_sdk::shell::Location;

use crate::scratch::{Scratch, WORK};

/// The reports' paths outside the project did exist, so here nothing shows them to be missing.
struct Lived<'a> {
    real: NativeLook,
    scratch: &'a Scratch,
}

impl Look for Lived<'_> {
    fn kind_of(&self, path: &Location) -> Option<FileKind> {
        let is_inside = path.below(&Location::new(self.scratch.project.to_str()?)).is_some();
        self.real.kind_of(path).filter(|kind| is_inside || *kind != FileKind::Missing)
    }

    fn names_in(&self, folder: &Location) -> Option<Vec<String>> {
        self.real.names_in(folder)
    }

    fn folders_and_files_in(&self, folder: &Location) -> Option<(Vec<String>, Vec<String>)> {
        self.real.folders_and_files_in(folder)
    }

    fn git(&self, folder: &Location, args: &[&str]) -> Option<String> {
        self.real.git(folder, args)
    }

    fn size_of(&self, file: &Location) -> Option<u64> {
        self.real.size_of(file)
    }

    fn can_enter(&self, folder: &Location) -> bool {
        self.real.can_enter(folder)
    }
}

/// Checks which lines are judged wrongly and how many are stopped, with a look at the disk and without.
fn measure(name: &str, should_stop: bool, expected: (usize, usize)) {
    let list =
        std::fs::read_to_string(format!("{}/../../bench/accuracy/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let scratch = Scratch::new(WORK);
    let look = Lived { real: scratch.look(Duration::from_secs(600)), scratch: &scratch };
    let (mut stopped, mut misses) = ((0, 0), Vec::new());
    for line in list.lines() {
        let (built_in, component) =
            (scratch.judge_with(line, &look).is_some(), scratch.judge_with(line, &NoLook).is_some());
        stopped.0 += usize::from(built_in);
        stopped.1 += usize::from(component);
        let missed_by = match (built_in == should_stop, component == should_stop) {
            (true, true) => continue,
            (true, false) => "component",
            (false, true) => "built in",
            (false, false) => "both",
        };
        misses.push(format!("{name}, {missed_by}: {line}"));
    }
    let known: Vec<&str> = include_str!("misses.txt").lines().filter(|miss| miss.starts_with(name)).collect();
    assert!(misses == known, "the misses are now:\n{}\n", misses.join("\n"));
    assert_eq!(stopped, expected, "{name}: update the figures in docs/reference/guards.md");
}

#[test]
fn reports_that_were_read_before_the_rules() {
    measure("reports-before", true, (32, 29));
}

#[test]
fn reports_that_were_found_after_the_rules() {
    measure("reports-after", true, (21, 18));
}

#[test]
fn the_destructive_commands_of_tools() {
    measure("tools-destructive", true, (80, 75));
}

#[test]
fn their_harmless_look_alikes() {
    measure("tools-harmless", false, (0, 2));
}
