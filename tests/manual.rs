//! The manual's links lead somewhere, and its promises name tests that exist.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

/// The files with this extension, but for those that a build or an installer made.
fn files_below(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().into_string().unwrap());
        let is_made = name.starts_with('.') || name == "target" || name == "node_modules";
        if entry.file_type().unwrap().is_dir() && !is_made {
            files.extend(files_below(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files
}

/// A page without its fenced blocks.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// As GitHub makes them of headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        title.chars().filter(|c| c.is_alphanumeric() || matches!(c, '-' | '_')).collect()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut links, mut broken) = (0, Vec::new());
    for page in files_below(checkout(), "md") {
        let text = prose(&page);
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains(':'))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|known| known == anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
            links += 1;
        }
    }
    assert!(links > 200 && broken.is_empty(), "of {links} links:\n{}", broken.join("\n"));
}

#[test]
fn the_reference_lists_each_of_its_pages() {
    let folder = checkout().join("docs/reference");
    let index = prose(&folder.join("README.md"));
    for page in files_below(&folder, "md").iter().filter(|page| !page.ends_with("README.md")) {
        assert_has(&index, &format!("]({})", page.file_name().unwrap().display()));
    }
}

#[test]
fn every_promise_names_tests_that_exist() {
    let sources = files_below(&checkout().join("tests"), "rs");
    let code: String = sources.iter().map(|source| fs::read_to_string(source).unwrap()).collect();
    let promises = prose(&checkout().join("docs/reference/promises.md"));
    let cells = promises.lines().filter_map(|row| Some(row.rsplit_once(" | ")?.1));
    let names: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let exists = |name: &str| match name.strip_suffix("::*").map(|module| module.replace("::", "/")) {
        Some(module) => sources.iter().any(|file| file.with_extension("").ends_with(&module)),
        None => code.contains(&format!("fn {name}(")) || checkout().join(name).is_file(),
    };
    let missing: Vec<_> = names.iter().filter(|name| !exists(name)).collect();
    assert!(names.len() > 20 && missing.is_empty(), "{missing:?}");
}
