//! A confined script has private folders for its temp files and caches. What it looks for there is not refused, but
//! missing. So a script that uses such a folder is hindered by each name that the user's own has, and that the sandbox
//! says it may have missed. Only a watched run shows all names; for any other, its text must do.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hookcell_sandbox::StandIn;
use memchr::memmem;

use crate::model::Hindrance;
use crate::os::{Places, files};

/// Each variable, and how code asks for its folder.
const FOLDERS: [(&str, &[&str]); 2] =
    [("TMPDIR", &["TMPDIR", "gettempdir(", "tmpdir("]), ("XDG_CACHE_HOME", &["XDG_CACHE_HOME"])];
/// Room for a default and a name. It keeps the search linear.
const NEAR: usize = 512;
/// It bounds the search of a crowded temp folder.
const MOST_LISTED: usize = 100_000;

/// What code joins to such a folder.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Joined<'a> {
    Name(&'a str),
    /// The `a-` of `a-$id`. It is empty if the text spells nothing.
    Start(&'a str),
}

/// Whether it joins a name to such a folder that the user's has, or one that its text does not spell.
pub fn may_look_for_a_users_file(code: &str, places: &Places) -> bool {
    FOLDERS.iter().any(|(variable, _)| {
        names_joined(code, variable).iter().any(|joined| match joined {
            Joined::Name(name) => users_folder(variable, places).join(name).exists(),
            Joined::Start(_) => true,
        })
    })
}

pub fn missed_by(code: &str, stand_ins: &[StandIn], places: &Places) -> Vec<Hindrance> {
    let mut missed = Vec::new();
    for stand_in in stand_ins {
        let joined = names_joined(code, stand_in.variable);
        // Tools look for their own names there.
        if joined.is_empty() {
            continue;
        }
        let folder = users_folder(stand_in.variable, places);
        let mut names: BTreeSet<OsString> = stand_in.names_looked_for().map(OsString::from).collect();
        let mut starts = Vec::new();
        for joined in joined {
            match joined {
                Joined::Name(name) => drop(names.insert(name.into())),
                Joined::Start(start) if !start.is_empty() && stand_in.may_have_sought_any() => starts.push(start),
                Joined::Start(_) => {}
            }
        }
        names.extend(names_with(&starts, &folder));
        for path in names.into_iter().filter(|name| stand_in.may_have_missed(name)).map(|name| folder.join(name)) {
            if path.exists() {
                missed.push(hindrance(&path, stand_in.variable, &folder, places));
            }
        }
    }
    missed
}

fn names_with(starts: &[&str], folder: &Path) -> Vec<OsString> {
    if starts.is_empty() {
        return Vec::new();
    }
    let names = folder.read_dir().into_iter().flatten().flatten().take(MOST_LISTED).map(|entry| entry.file_name());
    names.filter(|name| starts.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))).collect()
}

fn hindrance(path: &Path, variable: &str, folder: &Path, places: &Places) -> Hindrance {
    let own = serde_json::json!({ variable: folder.to_string_lossy() });
    let reason =
        format!("its ${variable} is a private folder; for yours, give its handler \"env\": {own}, and grant the path");
    Hindrance::closed(&path.to_string_lossy(), &reason, &places.spelling(path))
}

/// Whether the path lies directly in the user's temp or cache folder.
pub fn is_users_file(path: &Path, places: &Places) -> bool {
    FOLDERS.iter().any(|(variable, _)| path.parent() == Some(&users_folder(variable, places)))
}

/// What the code joins to each use of the variable.
fn names_joined<'a>(code: &'a str, variable: &str) -> BTreeSet<Joined<'a>> {
    let marks = FOLDERS.iter().filter(|(known, _)| *known == variable).flat_map(|(_, marks)| *marks);
    let ends = marks.flat_map(|mark| memmem::find_iter(code.as_bytes(), mark).map(|at| at + mark.len()));
    ends.map(|end| name_after(&code[end..code.floor_char_boundary(end + NEAR)])).collect()
}

/// The `a` of `:-/tmp}/a`, `"/a` or `), 'a')`.
fn name_after(code: &str) -> Joined<'_> {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let joint = if code.starts_with([':', '-']) { after_default(code).unwrap_or_default() } else { code };
    let rest = joint.trim_start_matches(|c| "}])\"'/,+ ".contains(c));
    let is_literal = joint[..joint.len() - rest.len()].ends_with(['/', '"', '\'']);
    let (name, after) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
    if !is_literal || !name.contains(char::is_alphanumeric) {
        return Joined::Start("");
    }
    let after = after.trim_start_matches(['"', '\'']);
    let goes_on = after.starts_with(['$', '{', '*']) || after.trim_start().starts_with(['+', '%']);
    if goes_on || name.ends_with(['-', '_', '.']) { Joined::Start(name) } else { Joined::Name(name) }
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
