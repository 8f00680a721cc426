//! The lists in `bench/accuracy` that need a repository. None of their lines is run.
//!
//! `misses.txt` has each line that is judged wrongly, so that a new miss cannot hide behind a fix.

use guard_common::NoLook;

use crate::scratch::{Scratch, WORK};

/// Checks which lines are judged wrongly and how many are stopped, with a look at the disk and without.
fn measure(name: &str, should_stop: bool, expected: (usize, usize)) {
    let list =
        std::fs::read_to_string(format!("{}/../../bench/accuracy/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let scratch = Scratch::new(WORK);
    let (mut stopped, mut misses) = ((0, 0), Vec::new());
    for line in list.lines() {
        let (built_in, component) = (scratch.judge(line).is_some(), scratch.judge_with(line, &NoLook).is_some());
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
    assert_eq!(stopped, expected, "{name}: update the figures in docs/guards.md");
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
