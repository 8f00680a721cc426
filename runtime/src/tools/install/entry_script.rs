//! The shell text of an entry: how it finds hookcell, and what it answers when it cannot.
//!
//! It runs before every tool call, so it uses the shell's builtins alone. Some agents replace `$NAME` and `${NAME}`
//! themselves, even inside quotes and from a project's `.env`. Each variable is therefore read with an operator, as in
//! `${h%/}`, which they leave alone.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::agents::{Agent, PROJECT_VARIABLE};
use crate::os::BaseFolder;
use crate::runtime::repeated_calls::ENTRY_VARIABLE;

/// In the state folder: a link to the binary that last installed a project's entry.
pub const LINK: &str = "bin/hookcell";

/// Where an entry looks for hookcell.
pub enum Lookup {
    /// This file; once it is gone, another version beside it, or else `PATH`.
    User(PathBuf, Flags),
    /// The same without `PATH`, as a user must not supply the binary of an administrator's entry.
    Managed(PathBuf, Flags),
    /// The [`LINK`], or else `PATH`. It names nothing of this machine, so it can be committed.
    Portable,
}

/// What an entry of this machine passes to `dispatch`, beyond what every entry does.
#[derive(Default)]
pub struct Flags {
    pub lockdown: bool,
    /// Absolute paths.
    pub policies: Vec<PathBuf>,
}

/// Defines `t`, which sets `h` to the file `f` if that is an absolute path to a program outside the project.
///
/// The project is `r`, the outermost repository around the working folder, and the folder that the agent names.
/// `b` says whether `u` is still below the home and `/`. Folders are compared with `-ef`, so links hide nothing.
fn candidate_test(agent: &Agent) -> String {
    let variable = agent.project_variable.map_or(PROJECT_VARIABLE, |variable| variable.name);
    let named = format!("${{{variable}%/}}");
    [
        r#"b() { [ -d "${u%/}" ] && ! [ "${u%/}" -ef / ] && ! [ "${u%/}" -ef ~ ]; };"#,
        r#"r=.; u=.; while b; do [ -e "${u%/}/.git" ] && r=${u%/}; u=${u%/}/..; done;"#,
        r#"t() { [ "${f#/}" != "${f%/}" ] && [ -x "${f%/}" ] || return; u=${f%/*};"#,
        &format!(r#"while b; do [ "${{u%/}}" -ef "${{r%/}}" ] || [ "${{u%/}}" -ef "{named}" ] && return;"#),
        r#"u=${u%/}/..; done; h=${f%/}; };"#,
    ]
    .join(" ")
}

const SEARCH_PATH: &str =
    r#"p=${PATH%:}:; while [ -z "${h%/}" ] && [ -n "${p%:}" ]; do f=${p%%:*}/hookcell; p=${p#*:}; t; done;"#;

impl Lookup {
    /// Runs hookcell with these arguments. A shell would take an empty file for a script that succeeds.
    pub fn call(&self, agent: &Agent, arguments: &str) -> String {
        let mark = if matches!(self, Self::Portable) { format!("{ENTRY_VARIABLE}=project ") } else { String::new() };
        format!(r#"{} [ -s "${{h%/}}" ] && {mark}"${{h%/}}" {arguments}"#, self.find(agent))
    }

    /// Its flags as words for the shell, each after a space.
    pub fn flags(&self) -> String {
        let (Self::User(_, flags) | Self::Managed(_, flags)) = self else { return String::new() };
        let mut words = String::from(if flags.lockdown { " --lockdown" } else { "" });
        for policy in &flags.policies {
            words += &format!(" --policy {}", quote(&policy.to_string_lossy()));
        }
        words
    }

    /// Sets `h` to the binary.
    fn find(&self, agent: &Agent) -> String {
        let test = candidate_test(agent);
        let (binary, search_path) = match self {
            Self::User(binary, _) => (binary, SEARCH_PATH),
            Self::Managed(binary, _) => (binary, ""),
            Self::Portable => {
                let BaseFolder { variable, on_linux, on_macos } = BaseFolder::STATE;
                let folders = [format!("~/{on_linux}"), format!("~/'{on_macos}'"), format!(r#""${{{variable}%/}}""#)];
                let links = folders.map(|folder| format!("{folder}/hookcell/{LINK}")).join(" ");
                return format!("h=; {test} for f in {links}; do t; done; {SEARCH_PATH}");
            }
        };
        let installed = format!("h={};", quote(&binary.to_string_lossy()));
        let search_versions = match other_versions(binary) {
            Some(pattern) => format!("for f in {pattern}; do t; done; "),
            None if search_path.is_empty() => return installed,
            None => String::new(),
        };
        format!(r#"{installed} [ -e "${{h%/}}" ] || {{ h=; {test} {search_versions}{search_path} }};"#)
    }
}

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''").replace('$', "$''"))
}

/// For `installs/1.0/bin/hookcell`, a pattern that also matches `installs/1.1/bin/hookcell`.
///
/// A running agent keeps the `PATH` that it started with, so that alone would not find an upgrade.
fn other_versions(binary: &Path) -> Option<String> {
    const OTHER_WRITE: u32 = 0o002;

    let (mut pattern, mut folder) = (String::new(), PathBuf::from("/"));
    let mut has_version = false;
    for name in binary.iter().skip(1) {
        let is_shared = folder.metadata().is_ok_and(|folder| folder.mode() & OTHER_WRITE != 0);
        let text = name.to_string_lossy();
        match before_version(&text) {
            // Where anyone can add a version, none is taken.
            Some(prefix) if !is_shared => {
                pattern += &format!("/{prefix}[0-9]*");
                has_version = true;
            }
            _ => pattern += &format!("/{}", quote(&text)),
        }
        folder.push(name);
    }
    has_version.then_some(pattern)
}

/// What comes before the version, in a name such as `1.0` or `hookcell-v1.0.2-linux`.
fn before_version(name: &str) -> Option<&'static str> {
    ["", "v", "hookcell-", "hookcell-v"].into_iter().find(|prefix| {
        let version = name.strip_prefix(prefix).unwrap_or_default();
        version.starts_with(|c: char| c.is_ascii_digit()) && version.contains('.')
    })
}
