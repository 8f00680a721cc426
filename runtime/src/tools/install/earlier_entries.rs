//! The entries that earlier releases wrote, to the letter. They still work, and the next `install` replaces them.

use std::path::Path;

use hookcell_protocol::EventKind;

use super::entry;
use super::entry_script::quote;
use crate::agents::{Agent, PROJECT_VARIABLE};

/// How version 0.2.0 began a project's entry.
const PORTABLE_START: &str = concat!(
    r#"h=; b() { [ -d "${u%/}" ] && ! [ "${u%/}" -ef / ] && ! [ "${u%/}" -ef ~ ]; }; r=.; u=.; while b; do "#,
    r#"[ -e "${u%/}/.git" ] && r=${u%/}; u=${u%/}/..; done; t() { [ "${f#/}" != "${f%/}" ] && [ -x "${f%/}" ] || "#,
    r#"return; u=${f%/*}; while b; do [ "${u%/}" -ef "${r%/}" ] || [ "${u%/}" -ef "${PROJECT%/}" ] && return; "#,
    r#"u=${u%/}/..; done; h=${f%/}; }; for f in ~/.local/state/hookcell/bin/hookcell "#,
    r#"~/'Library/Application Support'/hookcell/bin/hookcell "${XDG_STATE_HOME%/}"/hookcell/bin/hookcell; do t; done; "#,
    r#"p=${PATH%:}:; while [ -z "${h%/}" ] && [ -n "${p%:}" ]; do f=${p%%:*}/hookcell; p=${p#*:}; t; done; "#,
    r#"[ -s "${h%/}" ] && HOOKCELL_ENTRY=project "${h%/}""#,
);
/// In every entry of both releases, and in none since.
const ADVICE: &str = "Install it again, or remove this hook.";

/// Whether it seems to be one. That vouches for nothing.
pub fn is_earlier(command: &str) -> bool {
    command.contains(ADVICE)
}

/// Version 0.1.0 named the binary in every entry.
pub fn with_fixed_path(agent: &Agent, event: EventKind, binary: &Path) -> String {
    format!("{} {}", quote(&binary.to_string_lossy()), rest(agent, event, false))
}

/// A project's entry of version 0.2.0.
pub fn portable(agent: &Agent, event: EventKind) -> String {
    let variable = agent.project_variable.map_or(PROJECT_VARIABLE, |variable| variable.name);
    let start = PORTABLE_START.replace("PROJECT", variable);
    format!("{start} {}", rest(agent, event, agent.habits.takes_notices_on_stderr))
}

fn rest(agent: &Agent, event: EventKind, passes_notices: bool) -> String {
    let (effect, status) = if event.is_tool_gate() { ("tool calls are blocked", 2) } else { ("no hooks ran", 1) };
    let message = format!("hookcell is missing or has crashed, so {effect}. {ADVICE}");
    let json = agent.refusal_json(event, &message).filter(|_| event.is_tool_gate());
    let json = json.map(|json| format!("echo '{json}'; ")).unwrap_or_default();
    let (flag, arm) = if passes_notices { (" --notice-status 3", "3) exit 1;; ") } else { ("", "") };
    let arguments = entry::arguments(agent, event, "");
    format!("{arguments}{flag} || case $? in 2) exit 2;; {arm}*) {json}echo '{message}' >&2; exit {status};; esac")
}
