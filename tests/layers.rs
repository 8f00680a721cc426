//! The shape of `runtime/src`, as `docs/architecture.md` describes it.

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

#[test]
fn only_an_agents_own_files_name_it() {
    let name = Regex::new(r#""\.?(claude|codex|gemini|qwen|copilot|kimi|kimi-code|opencode|cursor|qoder|qoder-cn|lingma)"|"[A-Z]+_PROJECT_DIR""#).unwrap();
    // A profile is hookcell's own set of files, named after the agent that embeds it.
    let homes = ["agents", "tools/install/layouts", "model/profile.rs"];
    let mut named_at_home = 0;
    for (file, code) in sources() {
        let code = code.split("#[cfg(test)]").next().unwrap();
        let found = name.find(code).unwrap();
        if homes.iter().any(|home| file.starts_with(home)) {
            named_at_home += usize::from(found.is_some());
        } else {
            assert!(found.is_none(), "{file:?} names {}", found.unwrap().as_str());
        }
    }
    assert!(named_at_home >= 5);
}

#[test]
fn the_cli_feature_is_one_folder() {
    for (file, code) in sources() {
        assert!(!code.contains("feature = \"cli\""), "{file:?} depends on the feature; move that part to tools/");
    }
}
