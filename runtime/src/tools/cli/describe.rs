//! What a hook does and may do, in plain words.

use hookcell_protocol::{Capabilities, Grant, Manifest, PathGrant};

use crate::base::text::{excerpt, visible};
use crate::model::{Handler, Hook, Mode, OnFailure, Pin, Pinned, Seals, jsonc};

/// How a hook's grants are shown.
#[derive(Clone, Copy, PartialEq)]
enum Grants {
    Listed,
    AsAbove,
    Elsewhere,
}

/// Nothing is cut short or left out: this is what people approve.
pub fn hook(hook: &Hook, files: &Seals) -> String {
    match hook.origin.pinned.as_deref().filter(|pinned| pinned.folders.is_none()) {
        Some(pinned) => package(pinned),
        None => described(hook, files, Grants::Listed),
    }
}

/// A hook of a plugin, after the one `above`. Grants that they share are not listed again.
pub fn in_plugin(hook: &Hook, files: &Seals, above: &Hook) -> String {
    let is_confined = |hook: &Hook| matches!(hook.handler, Handler::Command(_)) && hook.capabilities().is_some();
    let has_same_grants =
        hook.capabilities() == above.capabilities() && hook.rules.without.entries() == above.rules.without.entries();
    let is_shared = is_confined(hook) && is_confined(above) && has_same_grants;
    described(hook, files, if is_shared { Grants::AsAbove } else { Grants::Listed })
}

/// A hook of a package, whose grants are shown once for all.
pub fn member(hook: &Hook) -> String {
    described(hook, &Seals::new(), Grants::Elsewhere)
}

fn package(pinned: &Pinned) -> String {
    let mut lines = pin(&pinned.pin);
    lines.push("its hooks run only in a sandbox, and share these grants:".into());
    lines.extend(capabilities(&pinned.sandbox.capabilities));
    lines.extend(pinned.without.entries().iter().map(|entry| without(None, entry)));
    for (hook, own) in &pinned.own_without {
        lines.extend(own.entries().iter().map(|entry| without(Some(hook), entry)));
    }
    let lines: String = lines.iter().map(|line| format!("    {}\n", visible(line))).collect();
    format!("the package {}\n{lines}", visible(&pinned.name))
}

pub fn pin(pin: &Pin) -> Vec<String> {
    let mut lines = vec![format!("from {}", pin.address)];
    lines.extend(pin.listed.iter().map(|(marketplace, plugin)| format!("listed as {plugin} by {marketplace}")));
    lines.extend(pin.commit.iter().map(|commit| format!("commit {commit}")));
    lines.push(format!("sha256 {}", pin.sha256));
    lines
}

/// `hook` names the one that it is about, among several.
pub fn without(hook: Option<&str>, entry: &str) -> String {
    let subject = hook.map(|name| format!("{name} ")).unwrap_or_default();
    format!("{subject}does without {entry}: its answer counts although it is refused that")
}

fn described(hook: &Hook, files: &Seals, grants: Grants) -> String {
    let with_grants = grants == Grants::Listed;
    let condition = hook.condition.as_ref().map(|condition| format!(", if {}", condition.source));
    let mut lines =
        vec![format!("{} on {} ({}{})", hook.name, hook.event, hook.matcher, condition.unwrap_or_default())];
    let mut add = |line: String| lines.push(format!("    {line}"));
    match &hook.handler {
        Handler::Command(handler) => {
            if let Some(granted) = hook.capabilities().filter(|_| with_grants) {
                add(match crate::backend::confine::obstacle() {
                    None => {
                        "sandboxed command: it can run the system's programs, and read its own script's folder".into()
                    }
                    Some(_) => "command that does not run here, as this machine cannot confine it".into(),
                });
                capabilities(granted).into_iter().for_each(&mut add);
            } else if grants == Grants::AsAbove {
                add("command with the same sandbox and grants as the one above".into());
            } else if with_grants {
                add("UNSANDBOXED command: it can do anything that you can".into());
            }
            handler.line().split('\n').for_each(|line| add(format!("$ {line}")));
            handler.env.iter().for_each(|(name, value)| add(format!("with {name}={value}")));
        }
        Handler::Wasm(handler) => {
            add(format!("sandboxed component, with {} MiB of memory", handler.memory_mb));
            hook.capabilities().filter(|_| with_grants).into_iter().flat_map(capabilities).for_each(&mut add);
            if handler.config != "{}" {
                add(format!("config {}", handler.config));
            }
            handler.module.pin.iter().for_each(|pin| add(format!("pinned to {pin}")));
        }
        Handler::Builtin(handler) => {
            add("built-in guard: it changes no file, and uses no network".into());
            if hook.lacks(&Grant::Rewrite).is_none() {
                add("hides secrets in what tools return".into());
            }
            if handler.config != "{}" {
                add(format!("config {}", handler.config));
            }
        }
        Handler::Invalid(invalid) => {
            add(format!("does not run: {}", invalid.problem.message));
            add(format!("is written as {}", jsonc::compact(&hook.origin.location)));
        }
    }
    for entry in hook.rules.without.entries().iter().filter(|_| with_grants) {
        add(without(None, entry));
    }
    for (name, seal) in files {
        add(match seal {
            Some(seal) => {
                format!("file {name}{}, sha256 {}", if seal.executable { " (executable)" } else { "" }, seal.sha256)
            }
            None => format!("file {name}, which is missing"),
        });
    }
    if let Some(agent) = hook.agent {
        add(format!("only for the agent {agent}, in its folder and with its variables"));
    }
    let manner = [
        (hook.on_failure == OnFailure::Block, "; blocks if it fails"),
        (hook.is_lenient_guard(), "; lets the call pass if its sandbox hinders it"),
        (hook.background, "; runs in the background"),
        (hook.parallel, "; runs beside its neighbours"),
        (hook.mode == Mode::Monitor, "; only monitors"),
    ];
    let manner: String = manner.iter().filter(|part| part.0).map(|part| part.1).collect();
    add(format!("up to {} s{manner}", hook.timeout.as_secs_f64()));
    lines.iter().map(|line| format!("{}\n", visible(line))).collect()
}

/// What a component's manifest asks for.
pub fn request(manifest: &Manifest) -> String {
    let mut lines = vec![format!("{} {}", manifest.name, manifest.version).trim_end().to_owned()];
    let mut add = |line: String| lines.push(format!("    {line}"));
    if !manifest.description.is_empty() {
        add(format!("says of itself: {}", excerpt(&manifest.description)));
    }
    let matcher = manifest.matcher.as_deref().unwrap_or("*");
    manifest.events.iter().for_each(|event| add(format!("asks to run on {event} ({matcher})")));
    if manifest.guard {
        add("is a guard: if it fails, the call is blocked".into());
    }
    if !manifest.config.is_empty() {
        add(format!("takes a config with the keys {}", excerpt(&manifest.config.join(", "))));
    }
    capabilities(&manifest.capabilities).into_iter().for_each(add);
    lines.iter().map(|line| format!("{}\n", visible(line))).collect()
}

/// One line for each grant.
fn capabilities(granted: &Capabilities) -> Vec<String> {
    let mut lines: Vec<String> = granted.grants().iter().map(grant).collect();
    lines.extend(remark_on(granted).map(String::from));
    lines
}

/// What the grants come to, if their lines do not say so.
pub fn remark_on(granted: &Capabilities) -> Option<&'static str> {
    if granted.has(&Grant::Approve) && granted.has(&Grant::Rewrite) {
        return Some("may rewrite tool calls and approve them without asking you: it can run ANYTHING");
    }
    granted.grants().is_empty().then_some("may only block, ask and add text: no files, variables or network")
}

pub fn grant(grant: &Grant) -> String {
    match grant {
        Grant::Read(grant) => format!("may read {}", place(grant)),
        Grant::Write(grant) => format!("may read and write {}", place(grant)),
        Grant::Hide(glob) => format!("cannot see {glob}"),
        Grant::Env(name) => format!("may read the variable {name}"),
        Grant::Net(host) => format!("may connect to {host}, and send it whatever it can read"),
        Grant::Exec(program) => format!("may run {program}, and what that starts, within these same grants"),
        Grant::Export(name) => format!("may set the variable {name} for the agent's shell commands"),
        Grant::Approve => "may approve tool calls without asking you".into(),
        Grant::Rewrite => "may rewrite tool calls and their results".into(),
    }
}

fn place(grant: &PathGrant) -> String {
    match grant {
        PathGrant::Path(path) if path == "." => "the whole project (.)".into(),
        PathGrant::Path(path) if path.starts_with(['/', '~']) => format!("{path} (not confined to the project)"),
        PathGrant::Path(path) => format!("{path} in the project"),
        PathGrant::Touched => "the project files that a tool call names (@touched)".into(),
        PathGrant::Transcript => "the whole conversation (@transcript)".into(),
        PathGrant::Git => "the repository's whole history, and your git settings (@git)".into(),
        PathGrant::State => "a private folder of its own (@state)".into(),
    }
}
