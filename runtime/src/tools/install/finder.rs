//! The two files in the [`FALLBACK_FOLDER`] that keep an entry short: a link to the binary, and a script that finds another.
//!
//! An entry relies on neither to block. Without them it only has no hookcell to run.

use std::os::unix::fs::{PermissionsExt, lchown};
use std::path::Path;
use std::{fs, io};

use hookcell_protocol::EventKind;
use serde_json::{Map, Value};

use super::entry_script::{other_versions, quote};
use crate::agents;
use crate::agents::entry::{FALLBACK_FOLDER, MISSING_BINARY};
use crate::os::files::{self, Access};
use crate::store::Stores;

/// It leads to the binary that last ran `install` or `setup`.
pub const LINK: &str = "link";
pub const FINDER: &str = "find";
/// In the state folder: the link that a project's entry of version 0.2.0 follows.
const EARLIER_LINK: &str = "bin/hookcell";

/// Makes both lead to this binary.
pub fn write(binary: &Path, stores: &Stores) -> io::Result<()> {
    let folder = stores.places.home.join(FALLBACK_FOLDER);
    // It is usually the state folder, which must be private.
    if files::create_folders(&folder)?.contains(&folder) {
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o700))?;
    }
    let (path, text) = (folder.join(FINDER), script(binary, &stores.places.home));
    if !fs::read(&path).is_ok_and(|present| present == text.as_bytes()) {
        files::stage(&path, text.as_bytes(), Access { mode_if_new: 0o700, ..Access::USUAL })?.persist(path)?;
    }
    link(&folder.join(LINK), binary)?;
    let earlier = stores.places.state.join(EARLIER_LINK);
    if earlier.is_symlink() { link(&earlier, binary) } else { Ok(()) }
}

fn link(path: &Path, binary: &Path) -> io::Result<()> {
    if path == binary || path.read_link().is_ok_and(|target| target == binary) {
        return Ok(());
    }
    let staged = path.with_extension(format!("{:x}", fastrand::u64(..)));
    std::os::unix::fs::symlink(binary, &staged)?;
    if let Some((user, group)) = path.parent().and_then(files::owner_behind_root) {
        lchown(&staged, Some(user), Some(group))?;
    }
    fs::rename(staged, path)
}

fn script(binary: &Path, home: &Path) -> String {
    let advice =
        format!("{MISSING_BINARY} from where it was installed, and from PATH. Install it again, or remove this hook.");
    let refusals = agents::ALL.iter().filter_map(|agent| {
        // The script does not read the event, so one answer serves for both.
        let answers = [EventKind::PreToolUse, EventKind::PermissionRequest].into_iter();
        let answers = answers.filter(|event| !agent.lacked_events.contains(event));
        let fields: Map<String, Value> =
            answers.filter_map(|event| agent.refusal_json(event, &advice)?.as_object().cloned()).flatten().collect();
        (!fields.is_empty())
            .then(|| format!("*' --agent {} '*) echo {} ;;", agent.name, quote(&Value::from(fields).to_string())))
    });
    let projects = agents::project_variables(None).into_iter().map(|name| format!("\"${name}\""));
    let installed = quote(&binary.to_string_lossy());
    let versions = other_versions(binary, |_| true).unwrap_or_else(|| installed.clone());
    include_str!("find.sh")
        .replace("# shellcheck disable=SC2066,SC3013\n", "")
        .replace(r#""$NAMED_PROJECTS""#, &projects.collect::<Vec<_>>().join(" "))
        .replace(r#""$REFUSALS") ;;"#, &refusals.collect::<Vec<_>>().join("\n  "))
        .replace(r#""$ADVICE""#, &quote(&advice))
        .replace(r#""$INSTALLING_HOME""#, &quote(&home.to_string_lossy()))
        .replace(r#""$VERSIONS""#, &versions)
        .replace(r#""$INSTALLED""#, &installed)
}
