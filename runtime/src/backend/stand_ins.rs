//! A confined script has private folders for its temp files and caches. What it looks for there is not refused, but
//! missing. So a name that its text joins to such a folder hinders it, if the user's own folder has that name, and the
//! sandbox says that the script may have missed it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hookcell_sandbox::StandIn;
use memchr::memmem;

use crate::model::Hindrance;
use crate::os::{Places, files};

/// Each variable, and how code asks for its folder.
const FOLDERS: [(&str, &[&str]); 2] =
    [("TMPDIR", &["TMPDIR", "gettempdir(", "tmpdir("]), ("XDG_CACHE_HOME", &["XDG_CACHE_HOME"])];
/// Room for a default and a name. It keeps the search linear.
const NEAR: usize = 512;

pub fn names_a_users_file(code: &str, places: &Places) -> bool {
    FOLDERS.iter().any(|(variable, _)| !users_files(code, variable, places).is_empty())
}

pub fn missed_by(code: &str, stand_ins: &[StandIn], places: &Places) -> Vec<Hindrance> {
    let mut missed = Vec::new();
    for stand_in in stand_ins {
        for path in users_files(code, stand_in.variable, places) {
            if stand_in.may_have_missed(path.file_name().unwrap_or_default()) {
                let variable = stand_in.variable;
                let reason = format!("its ${variable} is a private folder, unless the handler's \"env\" sets that");
                missed.push(Hindrance::closed(&path.to_string_lossy(), &reason, &places.spelling(&path)));
            }
        }
    }
    missed
}

/// What the user's folder has of the names that the code joins to the variable.
fn users_files(code: &str, variable: &str, places: &Places) -> Vec<PathBuf> {
    let marks = FOLDERS.iter().filter(|(known, _)| *known == variable).flat_map(|(_, marks)| *marks);
    let ends = marks.flat_map(|mark| memmem::find_iter(code.as_bytes(), mark).map(|at| at + mark.len()));
    let names: BTreeSet<&str> =
        ends.filter_map(|end| name_after(&code[end..code.floor_char_boundary(end + NEAR)])).collect();
    names.into_iter().map(|name| users_folder(variable, places).join(name)).filter(|path| path.exists()).collect()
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
