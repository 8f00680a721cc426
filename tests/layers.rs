//! The shape of `runtime/src`, as `docs/architecture.md` describes it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use fancy_regex::Regex;

use crate::support::*;

/// The modules of `lib.rs`, from the bottom up.
fn layers() -> Vec<String> {
    let root = fs::read_to_string(checkout().join("runtime/src/lib.rs")).unwrap();
    root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).map(String::from).collect()
}

/// Each file of a layer, by its path under `runtime/src`, without its comments.
fn sources() -> Vec<(PathBuf, String)> {
    let top = checkout().join("runtime/src");
    let files = files_under(&top).into_iter().filter(|file| file.parent() != Some(&top));
    let code_of = |file: PathBuf| {
        let text = fs::read_to_string(&file).unwrap();
        let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        (file.strip_prefix(&top).unwrap().to_owned(), code.join("\n"))
    };
    files.map(code_of).collect()
}

/// The first name of each path that starts at the crate's root. `depth` is that of the file's module.
fn names_from_root(code: &str, depth: usize) -> Vec<String> {
    let start = format!(r"(?<![\w:])(?:crate::|(?:super::){{{depth},}})");
    let paths = Regex::new(&format!(r"{start}(\w+|\*|\{{(?:[^{{}}]|\{{[^{{}}]*\}})*\}})")).unwrap();
    let nested = Regex::new(r"::\{[^{}]*\}").unwrap();
    let mut names = Vec::new();
    for found in paths.captures_iter(code) {
        let list = nested.replace_all(found.unwrap().get(1).unwrap().as_str(), "").into_owned();
        for path in list.trim_matches(['{', '}']).split(',').map(str::trim).filter(|path| !path.is_empty()) {
            names.push(path.split("::").next().unwrap().to_owned());
        }
    }
    names
}

#[test]
fn every_way_to_spell_an_import_is_found() {
    let code = "use crate::{a::{X, Y}, b}; crate::c::f(); use super::super::d::Z; use super::near; use crate::*;";
    assert_eq!(names_from_root(code, 2), ["a", "b", "c", "d", "*"]);
}

#[test]
fn no_import_points_up_the_layers() {
    let (layers, mut imports) = (layers(), 0);
    for (file, code) in sources() {
        let layer = file.iter().next().unwrap().to_str().unwrap();
        let allowed = &layers[..=layers.iter().position(|name| name == layer).unwrap()];
        let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
        // An inline module of tests is one level deeper.
        let (code, tests) = code.split_once("mod tests {").unwrap_or((&code, ""));
        // The root's own exports would hide which layer an item is from, so they are not allowed either.
        for name in [names_from_root(code, depth), names_from_root(tests, depth + 1)].concat() {
            assert!(allowed.contains(&name), "{file:?} uses crate::{name}, but may use only {allowed:?}");
            imports += 1;
        }
    }
    assert!(imports > 200, "only {imports} imports were found");
}

#[test]
fn the_manual_lists_the_layers_in_order() {
    let manual = fs::read_to_string(checkout().join("docs/architecture.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let rows = section.lines().filter_map(|line| line.strip_prefix("| `")?.split_once('`'));
    assert_eq!(rows.map(|(name, _)| name).collect::<Vec<_>>(), layers());
}

/// The folders of `agents/known`, and the names of the agents in them.
fn agents() -> Vec<String> {
    let list = fs::read_to_string(checkout().join("runtime/src/agents/known/list.rs")).unwrap();
    list.lines().filter_map(|line| line.strip_prefix("    ")).map(String::from).collect()
}

/// The agent that a text in this code names, in any letter case and as part of any path or variable.
fn agent_named_in(code: &str) -> Option<String> {
    let texts = Regex::new(r##"(?s)//[^\n]*|'\\?"'|(r#".*?"#|"(?:[^"\\]|\\.)*")"##).unwrap();
    let name = Regex::new(&format!("(?i)(?<![a-z])({})(?![a-z])", agents().join("|"))).unwrap();
    let mut texts = texts.captures_iter(code).filter_map(|found| found.unwrap().get(1)).map(|text| text.as_str());
    // The examples in `--help` need some agent.
    texts.find_map(|text| Some(name.find(text).unwrap().filter(|_| !text.contains("Example:"))?.as_str().to_owned()))
}

#[test]
fn every_way_to_spell_an_agent_is_found() {
    for code in [r#"["a", ".claude/plans"]"#, r#"'"'; "CODEX_HOME""#, r##"r#"{"x": "Gemini.md"}"#"##] {
        assert!(agent_named_in(code).is_some(), "{code}");
    }
    assert_eq!(agent_named_in(r#"let cursor = "precursor"; // "claude""#), None);
}

#[test]
fn only_an_agents_own_folder_names_it() {
    let exempt = [
        // A profile is hookcell's own set of files, named after the agent that embeds it.
        "runtime/src/model/profile.rs",
        // The variables that hookcell itself gives every command, whichever agent calls.
        "shell/src/effects/site.rs",
        // A cursor there is that of a paged list.
        "guards/secret-scan/src/names.rs",
    ];
    let known = checkout().join("runtime/src/agents/known");
    let guards = fs::read_dir(checkout().join("guards")).unwrap().map(|guard| guard.unwrap().path());
    let crates = ["runtime", "sandbox", "sdk", "shell", "wit"].map(|name| checkout().join(name));
    let mut checked = 0;
    for file in crates.into_iter().chain(guards).flat_map(|folder| files_under(&folder.join("src"))) {
        let is_test = file.ends_with("tests.rs") || file.parent().unwrap().ends_with("tests");
        if is_test || file.starts_with(&known) || exempt.iter().any(|name| file.ends_with(name)) {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        assert_eq!(agent_named_in(text.split("#[cfg(test)]").next().unwrap()), None, "{file:?}");
        checked += 1;
    }
    assert!(checked > 300, "only {checked} files were checked");
}

#[test]
fn each_agent_is_one_folder_and_one_line() {
    let known = fs::read_dir(checkout().join("runtime/src/agents/known")).unwrap().map(|entry| entry.unwrap().path());
    let folders: BTreeSet<PathBuf> = known.filter(|path| path.is_dir()).collect();
    assert!(folders.len() >= 11);
    for folder in &folders {
        assert!(agent_named_in(&fs::read_to_string(folder.join("mod.rs")).unwrap()).is_some(), "{folder:?}");
    }
    let names: BTreeSet<String> =
        folders.iter().map(|path| path.file_name().unwrap().to_str().unwrap().into()).collect();
    assert_eq!(names, BTreeSet::from_iter(agents()));
}

#[test]
fn the_cli_feature_is_one_folder() {
    for (file, code) in sources() {
        assert!(!code.contains("feature = \"cli\""), "{file:?} depends on the feature; move that part to tools/");
    }
}
