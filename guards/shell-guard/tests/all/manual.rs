//! The manual and `cases.json` cannot drift from the rules.

use hookcell_sdk::{Value, json, serde_json};

use crate::scratch::{describe, judge_blind};

/// These need a look at the disk, so their cases are in `losses.rs`.
const ONLY_BUILT_IN: [&str; 2] = ["deletes.unsaved", "deletes.overwrite"];

#[test]
fn the_manual_lists_exactly_the_rules_of_all_guards() {
    let manual = include_str!("../../../../docs/reference/guards.md");
    let is_rule =
        |line: &&str| line.starts_with("| `") && (line.contains("` | block | ") || line.contains("` | ask | "));
    let listed: Vec<&str> = manual.lines().filter(is_rule).collect();
    let rules = [shell_guard::RULES, protect_paths::RULES, secret_scan::RULES].concat();
    let rows: Vec<String> = rules.iter().map(ToString::to_string).collect();
    assert!(listed == rows, "docs/reference/guards.md should have these rows:\n{}", rows.join("\n"));
}

#[test]
fn the_library_passes_the_components_cases_and_they_cover_each_rule() {
    let lines: Vec<&str> =
        include_str!("../../cases.json").lines().filter(|line| !line.trim().starts_with("//")).collect();
    let file: Value = serde_json::from_str(&lines.join("\n")).unwrap();
    let mut uncovered: Vec<&str> = shell_guard::RULES.iter().map(|rule| rule.id).collect();
    let mut failures = Vec::new();
    for case in file["cases"].as_array().unwrap() {
        let Some(line) = case["command"].as_str() else { continue };
        let objection = judge_blind("Bash", line, &json!({})).unwrap();
        uncovered.retain(|id| objection.as_ref().is_none_or(|found| found.rule != *id));
        let expected = &case["expect"];
        let (decision, reason) = (expected.as_str().or(expected["decision"].as_str()), expected["reason"].as_str());
        let answer = describe(objection);
        if !answer.starts_with(decision.unwrap()) || !answer.contains(reason.unwrap_or_default()) {
            failures.push(format!("{line}: {answer}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    assert_eq!(uncovered, ONLY_BUILT_IN);
}
