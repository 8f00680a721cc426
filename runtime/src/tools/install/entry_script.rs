//! The shell text of an entry: how it finds hookcell.
//!
//! It runs before every tool call, so while the binary is in place it uses the shell's builtins alone. Some agents
//! replace `$NAME` and `${NAME}` themselves, even inside quotes and from a project's `.env`. For them, and in a project's
//! file, which several agents may read, each variable is read with an operator, as in `${h%/}`. They leave that alone.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::finder::{FINDER, LINK};
use crate::agents::Agent;
use crate::agents::controls::EnvFiles;
use crate::agents::entry::{FALLBACK_FOLDER, before_version};
use crate::runtime::repeated_calls::{ENTRY_VARIABLE, MANAGED_ENTRY};

const GROUP_WRITE: u32 = 0o020;
const OTHER_WRITE: u32 = 0o002;

/// Where an entry looks for hookcell.
pub enum Lookup {
    /// This file, and once it is gone, the [`FINDER`].
    User { binary: PathBuf, home: PathBuf, flags: Flags },
    /// This file, or another version beside it. A user must not supply the binary of an administrator's entry.
    Managed(PathBuf, Flags),
    /// The [`LINK`], or else the [`FINDER`]. It names nothing of this machine, so it can be committed.
    Portable,
}

/// What an entry of this machine passes to `dispatch`, beyond what every entry does.
#[derive(Default)]
pub struct Flags {
    pub lockdown: bool,
    /// Absolute paths.
    pub policies: Vec<PathBuf>,
}

impl Lookup {
    /// With no flags.
    pub fn of_user(binary: &Path, home: &Path) -> Self {
        Self::User { binary: binary.to_owned(), home: home.to_owned(), flags: Flags::default() }
    }

    /// Runs hookcell with these arguments. A shell would take an empty file for a script that succeeds.
    pub fn call(&self, agent: &Agent, arguments: &str, through_link: bool) -> String {
        let mark = match self {
            Self::Portable => format!("{ENTRY_VARIABLE}=repo "),
            Self::Managed(_, Flags { lockdown: false, .. }) => format!("{ENTRY_VARIABLE}={MANAGED_ENTRY} "),
            Self::Managed(..) | Self::User { .. } => String::new(),
        };
        let obeys_project = matches!(agent.controls.env_files, EnvFiles::Anywhere | EnvFiles::InItsFolders)
            && !agent.controls.variables.is_empty();
        let may_be_replaced = obeys_project || matches!(self, Self::Portable);
        let read = |name: &str| if may_be_replaced { format!("${{{name}%/}}") } else { format!("${name}") };
        let program = read("h");
        format!(r#"{} [ -s "{program}" ] && {mark}"{program}" {arguments}"#, self.find(agent, read, through_link))
    }

    /// Its flags as words for the shell, each after a space.
    pub fn flags(&self) -> String {
        let (Self::User { flags, .. } | Self::Managed(_, flags)) = self else { return String::new() };
        let mut words = String::from(if flags.lockdown { " --lockdown" } else { "" });
        for policy in &flags.policies {
            words += &format!(" --policy {}", quote(&policy.to_string_lossy()));
        }
        words
    }

    /// Sets `h` to the program. Without `HOME`, dash takes `~` for a name in the project, so only a project's entry has it.
    fn find(&self, agent: &Agent, read: impl Fn(&str) -> String, through_link: bool) -> String {
        let if_gone = format!(r#"[ -e "{}" ] ||"#, read("h"));
        // Where a settings file can set `HOME`, a project could make itself the home.
        let home_or = |spelled: String| if agent.controls.overrides_variables { spelled } else { read("HOME") };
        let linked = |home: &str| format!("h={home}/{FALLBACK_FOLDER}/{LINK}; {if_gone} h=${{h%/*}}/{FINDER};");
        // A managed entry cannot tell a project from an installation, so it searches only root's folders.
        let is_roots = |folder: &Metadata| folder.uid() == 0 && folder.mode() & GROUP_WRITE == 0;
        match self {
            Self::Portable => linked("~"),
            Self::User { home, .. } if through_link => linked(&home_or(word(home))),
            Self::User { binary, home, .. } => {
                let home = home_or(home_from(binary, home));
                format!("h={}; {if_gone} h={home}/{FALLBACK_FOLDER}/{FINDER};", word(binary))
            }
            Self::Managed(binary, _) => match other_versions(binary, is_roots) {
                Some(pattern) => format!("h={}; {if_gone} for h in {pattern}; do :; done;", word(binary)),
                None => format!("h={};", word(binary)),
            },
        }
    }
}

/// The home as a word, while `h` is the binary. If that lies in the home, `${h%/.cargo/*}` may be the shorter way.
fn home_from(binary: &Path, home: &Path) -> String {
    let mut names = binary.strip_prefix(home).ok().filter(|inside| inside.iter().count() > 1).into_iter().flatten();
    let first = names.next().filter(|first| names.all(|name| name != *first));
    let cut = first.map(|first| format!("${{h%/{}/*}}", word(first.as_ref())));
    cut.filter(|cut| cut.len() < word(home).len()).unwrap_or_else(|| word(home))
}

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''").replace('$', "$''"))
}

/// In quotes only if it needs them.
fn word(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-@".contains(c)) { text.into() } else { quote(&text) }
}

/// For `installs/1.0/bin/hookcell`, a pattern that also matches `installs/1.1/bin/hookcell`.
///
/// A running agent keeps the `PATH` that it started with, so that alone would not find an upgrade.
pub(super) fn other_versions(binary: &Path, may_search: impl Fn(&Metadata) -> bool) -> Option<String> {
    let (mut pattern, mut folder) = (String::new(), PathBuf::from("/"));
    let mut has_version = false;
    for name in binary.iter().skip(1) {
        // Where anyone can add a version, none is taken.
        let is_safe = folder.metadata().is_ok_and(|folder| folder.mode() & OTHER_WRITE == 0 && may_search(&folder));
        match before_version(&name.to_string_lossy()) {
            Some(prefix) if is_safe => {
                pattern += &format!("/{prefix}[0-9]*");
                has_version = true;
            }
            _ => pattern += &format!("/{}", word(name.as_ref())),
        }
        folder.push(name);
    }
    has_version.then_some(pattern)
}
