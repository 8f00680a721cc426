//! A program reads settings without their credentials. That hinders it if it reads them for their text, or to print them.

use std::path::Path;

use super::super::invocation::{Invocation, helpers_naming, mentions, name_of};
use super::{Call, TEXT_TOOLS, is_one_of};
use crate::View;

/// Beside `config`, each of these has a tool print more than one setting.
const LISTING: [&str; 7] = ["-l", "--list", "list", "ls", "--show", "--get-regexp", "--get-urlmatch"];
/// With one of these, git prints the URLs of its settings, or those in a reflog.
const PRINTING_URLS: [&str; 5] = ["remote", "--get-url", "reflog", "-g", "--walk-reflogs"];

/// `lost_names` are those of the entries that lost a part, in lower case.
pub(super) fn may_be_looked_for(call: &Call<'_>, settings: &Path, lost_names: &[String], view: &View) -> bool {
    // wget notices that a copy is not the file that it named, and goes on without any of its settings.
    if is_one_of(call, TEXT_TOOLS) || is_one_of(call, &["wget"]) {
        return true;
    }
    let invocation = Invocation::of(call);
    let has_any = |words: &[&str]| words.iter().any(|word| invocation.has(word));
    let is_lost = |word: &String| lost_names.iter().any(|name| word.to_lowercase().ends_with(name));
    if has_any(&["config", "var"]) && (has_any(&LISTING) || invocation.words.iter().any(is_lost)) {
        return true;
    }
    if is_one_of(call, &["git"]) {
        // git takes a copy that is shorter than its file for damage, and then shows no changes at all.
        if view.rules.is_in_work_tree(settings) {
            return true;
        }
        let is_log = settings.iter().any(|name| name == "logs");
        return has_any(&PRINTING_URLS) && (is_log || lost_names.iter().any(|name| name.contains("url")));
    }
    // A scanner reads all of the project. Elsewhere, a tool finds its own settings without being told of them.
    view.workspace().is_in_project(settings)
        || mentions(&(invocation.text() + &helpers_naming(call, settings)), name_of(settings))
}
