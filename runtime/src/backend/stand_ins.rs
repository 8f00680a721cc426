//! A confined script has private folders for its temp files and caches. What it looks for there is not refused, but
//! missing. So a name that its text joins to such a folder hinders it, if the user's own folder has that name.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookcell_protocol::{Grant, PathGrant};

use crate::model::{CommandHandler, Hindrance, Hook};
use crate::os::{Places, files};

/// Each variable, and how code asks for its folder.
const FOLDERS: [(&str, &[&str]); 2] =
    [("TMPDIR", &["TMPDIR", "gettempdir(", "tmpdir("]), ("XDG_CACHE_HOME", &["XDG_CACHE_HOME"])];

pub fn missed_by(code: &str, hook: &Hook, handler: &CommandHandler, places: &Places) -> Vec<Hindrance> {
    let (mut missed, mut seen) = (Vec::new(), BTreeSet::new());
    for (variable, marks) in FOLDERS {
        // Most scripts name neither folder, and resolving one takes system calls.
        let folder = LazyCell::new(|| users_folder(variable, places));
        for (at, mark) in marks.iter().flat_map(|mark| code.match_indices(mark)) {
            let Some(name) = name_after(&code[at + mark.len()..]) else { continue };
            let path = folder.join(name);
            // What a script makes before it looks is its own scratch, whatever else has that name.
            let is_looked_for = seen.insert(path.clone()) && !is_being_made(&code[..at]);
            if is_looked_for
                && path.exists()
                && !handler.env.contains_key(variable)
                && !has_users_folder(variable, &folder, hook, places)
            {
                let reason = format!("its ${variable} is a private folder, unless the handler's \"env\" sets that");
                missed.push(Hindrance::closed(&path.to_string_lossy(), &reason, &places.spelling(&path)));
            }
        }
    }
    missed
}

/// Whether the shell command or the call that leads up to a path writes it anew.
fn is_being_made(before: &str) -> bool {
    let statement = before.rsplit(['\n', ';', '&', '|']).next().unwrap_or_default();
    if ["writeFile", "mkdtemp", "mktemp", "makedirs", "mkdirSync"].iter().any(|call| statement.contains(call)) {
        return true;
    }
    let command = before.rsplit(['\n', ';', '&', '|', '(']).next().unwrap_or_default().trim_start();
    let lead = command.trim_end_matches(['$', '{', '"', ' ']);
    (lead.ends_with('>') && !lead.ends_with(">>")) || lead == "mkdir -p" || (command.starts_with("cp ") && lead != "cp")
}

/// The `a` of `:-/tmp}/a`, `"/a` or `), 'a')`.
fn name_after(code: &str) -> Option<&str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let rest = if code.starts_with([':', '-']) { after_default(code)? } else { code };
    let rest = rest.trim_start_matches(|c| "}])\"'/,+ ".contains(c));
    let name = &rest[..rest.find(|c| !is_in_name(c)).unwrap_or(rest.len())];
    name.contains(char::is_alphanumeric).then_some(name)
}

/// What follows the brace that closes `:-${HOME}/.cache}`.
fn after_default(code: &str) -> Option<&str> {
    let mut depth = 0;
    for (at, c) in code.char_indices().take(200) {
        match c {
            '{' => depth += 1,
            '}' if depth == 0 => return Some(&code[at..]),
            '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn users_folder(variable: &str, places: &Places) -> PathBuf {
    let folder = match places.caller.path_variable(variable) {
        Some(folder) => folder.to_owned(),
        None if variable == "TMPDIR" => places.caller.temp_folder().to_owned(),
        None => places.home.join(".cache"),
    };
    files::resolve(&folder)
}

/// The variable's grant and a write grant of the folder give a hook the user's temp folder.
fn has_users_folder(variable: &str, folder: &Path, hook: &Hook, places: &Places) -> bool {
    let Some(granted) = hook.capabilities().filter(|_| variable == "TMPDIR") else { return false };
    let is_of_folder = |grant: &Grant| {
        let Grant::Write(PathGrant::Path(path)) = grant else { return false };
        files::resolve(&files::absolute(path, &places.root, &places.home)) == folder
    };
    granted.has(&Grant::Env(variable.into())) && granted.grants().iter().any(is_of_folder)
}
