//! Finds hooks that load but will not do what their author meant. Too slow to run at every event.

use std::path::Path;
use std::time::Duration;

use hookcell_protocol::{EventKind, Grant, NamePattern, PathGrant};
use hookcell_shell::Site;
use serde_json::Value;

use crate::agents;
use crate::backend::confine;
use crate::base::text;
use crate::model::event::tools;
use crate::model::{Builtin, CommandHandler, Diagnostic, Failure, Handler, Hook, Match, Matcher, OnFailure};
use crate::os::{Places, files};
use crate::pipeline::mistakes;
use crate::runtime::Runtime;
use crate::settings::scripts;
use crate::tools::authoring::component::Component;

/// Mistakes that show in the entry itself.
pub fn entry(hook: &Hook, places: &Places) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = matcher(hook).into_iter().chain(condition(hook)).collect();
    let mut warn = |message: String, fix: String| found.push(hook.origin.location.warning(message, fix));
    if hook.timeout >= Duration::from_secs(1000) {
        let seconds = hook.timeout.as_secs_f64();
        warn(
            format!("\"timeout\" is in seconds, so {seconds} is {:.0} minutes", seconds / 60.0),
            format!("if you meant milliseconds, write {}", seconds / 1000.0),
        );
    }
    if hook.background && hook.on_failure == OnFailure::Block {
        warn("an async hook cannot block, even when it fails".into(), "remove \"async\" from a guard".into());
    }
    if let Handler::Command(handler) = &hook.handler {
        command(hook, handler, places, &mut warn);
    }
    for grant in hook.capabilities().iter().flat_map(|granted| granted.grants()) {
        match grant {
            Grant::Read(place) | Grant::Write(place) => path_grant(place, places, &mut warn),
            Grant::Exec(program) if hook.handler.as_wasm().is_none() => warn(
                format!("\"exec\" does nothing on a command, which may run {} without it", text::excerpt(program)),
                "remove it".into(),
            ),
            Grant::Hide(_)
            | Grant::Env(_)
            | Grant::Net(_)
            | Grant::Exec(_)
            | Grant::Approve
            | Grant::Rewrite
            | Grant::Export(_) => {}
        }
    }
    if let Handler::Builtin(handler) = &hook.handler
        && let Err(failure) = crate::backend::builtin::check(handler, &hook.event)
    {
        found.push(
            hook.origin.location.error(failure.cause, failure.fix.as_deref().unwrap_or("see docs/reference/guards.md")),
        );
    }
    found
}

/// What `add` says of a built-in guard that it has put in `file`, where its config will not do what it seems to.
pub fn added_guard(guard: Builtin, config: Option<&Value>, file: &Path, runtime: &Runtime) -> Vec<String> {
    let name = guard.name();
    let places = &runtime.stores().places;
    let is_same_guard = |hook: &&Hook| matches!(&hook.handler, Handler::Builtin(handler) if handler.guard == guard);
    let mut others: Vec<&Path> =
        runtime.settings().hooks.iter().filter(is_same_guard).map(|hook| hook.origin.location.file()).collect();
    others.retain(|other| config.is_some() && files::resolve(other) != files::resolve(file));
    others.dedup();
    let mut caveats = Vec::from_iter(others.iter().map(|other| {
        format!("{other:?} has {name} too, and both run, so this config lets nothing through that the other stops; to relax a rule, change it there too")
    }));
    let project = places.project().map_or_else(|| places.start.join("project"), Path::to_owned);
    let site = Site::new(Some(&project), &project, places.home.to_str(), None);
    let folders = config
        .filter(|_| guard == Builtin::ProtectPaths)
        .and_then(|config| serde_json::from_value(config.clone()).ok());
    if folders.is_some_and(|folders| protect_paths::leaves_out_project(&folders, &site)) {
        caveats.push(r#""allow" replaces the default, so the project itself is not writable; list "." too, and "@temp" for the temp folders"#.into());
    }
    caveats
}

fn path_grant(place: &PathGrant, places: &Places, warn: &mut impl FnMut(String, String)) {
    let PathGrant::Path(path) = place else { return };
    let shown = text::excerpt(path);
    let is_relative = !path.starts_with(['/', '~']);
    if is_relative && !files::resolve(&places.root.join(path)).starts_with(&places.root) {
        warn(
            format!("the grant \"{shown}\" leaves the project, so it gives nothing"),
            "write an absolute or ~/ path".into(),
        );
    } else if path.contains('$') || NamePattern::split(path).map_or(path.as_str(), |(folder, _)| folder).contains('*') {
        warn(
            format!("the grant \"{shown}\" is taken literally"),
            "name a folder or a file; only the last name may hold a *".into(),
        );
    }
}

/// A command that is to be confined, on a machine that cannot do it.
pub fn confinement(hook: &Hook) -> Option<Diagnostic> {
    let is_confined = matches!(hook.handler, Handler::Command(_)) && hook.rules.sandbox.is_some();
    let failure = Failure::from(is_confined.then(confine::obstacle)??);
    let message = format!("hook \"{}\" fails: {}", hook.name, failure.cause);
    Some(hook.origin.location.error(message, failure.fix.as_deref().unwrap_or("try again")))
}

/// Mistakes in the scripts that the entry names.
pub fn scripts(hook: &Hook, places: &Places) -> Vec<Diagnostic> {
    let Handler::Command(handler) = &hook.handler else {
        return Vec::new();
    };
    let faults = scripts::faults(handler, places).into_iter();
    faults.map(|fault| hook.origin.location.error(fault.cause, fault.fix)).collect()
}

fn matcher(hook: &Hook) -> Option<Diagnostic> {
    let event = EventKind::from_name(&hook.event)?;
    let source = hook.matcher.to_string();
    let shown = text::excerpt(&source);
    let warning = |message: String, fix: String| Some(hook.origin.location.warning(message, fix));
    if event.matcher_field().is_none() && !matches!(hook.matcher, Matcher::Everything) {
        return warning(
            format!("the matcher \"{shown}\" is ignored, as {event} has nothing to match"),
            "remove it".into(),
        );
    }
    let mistake = mistakes::in_matcher(hook).into_iter().find(|mistake| !mistake.is_made_up_for_by(&hook.matcher));
    if let Match::Broken(cause) = hook.matcher.test(&["Bash"]) {
        let message = format!("the matcher \"{shown}\" is not a valid regex: {}", text::excerpt(cause));
        let fix = match shown.split_once('(').filter(|(tool, _)| !tools::aliases(tool).is_empty()) {
            Some((tool, _)) => format!("write \"matcher\": \"{tool}\", and \"if\": \"{shown}\" on the handler"),
            None => "list names as in \"Write|Edit\", or write a regex such as \"mcp__.*\"".into(),
        };
        return Some(hook.origin.location.error(message, fix));
    }
    if let Some(mistake) = mistake {
        return Some(hook.origin.location.error(mistake.message, mistake.fix));
    }
    // An agent may send a value that hookcell has not heard of.
    let values = mistakes::fixed_values(event);
    let is_unknown = match &hook.matcher {
        Matcher::Everything => false,
        Matcher::Names(names) => names.iter().any(|name| !values.contains(&name.as_str())),
        Matcher::Pattern(_) => source.contains(mistakes::is_stray),
    };
    if is_unknown && !values.is_empty() {
        let message = format!("the matcher \"{shown}\" names something that no known agent sends");
        return warning(message, format!("use one of {}", values.join(", ")));
    }
    None
}

fn condition(hook: &Hook) -> Option<Diagnostic> {
    let condition = hook.condition.as_ref()?;
    let shown = text::excerpt(&condition.source);
    let event = EventKind::from_name(&hook.event).filter(|event| event.is_tool_event());
    let (message, fix) = match (event, &condition.rules) {
        (None, _) => ("is ignored on an event without a tool", "remove it"),
        (_, None) => ("is not understood, so the hook always runs", "write Tool or Tool(glob)"),
        (Some(_), Some(_)) => {
            let mistake = mistakes::in_condition(hook).into_iter().next()?;
            return Some(hook.origin.location.error(mistake.message, mistake.fix));
        }
    };
    Some(hook.origin.location.warning(format!("\"if\": \"{shown}\" {message}"), fix))
}

/// Warns if the component asks for tools that none of its entries for this event selects.
pub fn narrowness(hook: &Hook, all: &[&Hook]) -> Option<Diagnostic> {
    let module = &hook.handler.as_wasm()?.module;
    EventKind::from_name(&hook.event).filter(|event| event.is_tool_event())?;
    let asked = Component::read(module.file()?).ok()?.manifest?.matcher?;
    let selects = |matcher: &Matcher, tool: &str| matcher.test(&tools::matcher_names(tool)) != Match::No;
    let is_same_hook = |other: &Hook| {
        other.event == hook.event && other.handler.as_wasm().is_some_and(|other| other.module.path == module.path)
    };
    let wanted = Matcher::new(&asked);
    let missed: Vec<&str> = tools::all_names()
        .filter(|tool| tools::aliases(tool).first() == Some(tool) && selects(&wanted, tool))
        .filter(|tool| !selects(&hook.matcher, tool))
        .filter(|tool| !all.iter().any(|other| is_same_hook(other) && selects(&other.matcher, tool)))
        .collect();
    let message =
        format!("the matcher is narrower than the component's manifest, so it never sees {}", missed.join(", "));
    (!missed.is_empty())
        .then(|| hook.origin.location.warning(message, format!("write \"matcher\": \"{}\"", text::excerpt(&asked))))
}

fn command(hook: &Hook, handler: &CommandHandler, places: &Places, warn: &mut impl FnMut(String, String)) {
    if handler.args.is_some() {
        return;
    }
    let is_drive_path =
        |word: &str| matches!(word.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic());
    if handler.command.split([' ', '"', '\'']).any(is_drive_path) {
        warn(
            "the command has a Windows path, but it runs under bash, which drops unquoted backslashes".into(),
            "use a path of this system".into(),
        );
    }
    let mut reported = Vec::new();
    for variable in scripts::parse(handler, places).variables {
        let name = variable.name.as_str();
        let (message, fix) = if agents::is_exported_variable(name) {
            if variable.quoted {
                continue;
            }
            (
                format!("${name} is unquoted, so it splits at a space in the project's path"),
                format!("write \"${name}\""),
            )
        } else if is_withheld(name, hook, handler, places) {
            (
                format!("${name} does not reach a sandboxed command"),
                format!("add \"env\": [\"{name}\"] to its capabilities"),
            )
        } else if is_set(name, handler, places) || variable.has_default || confine::sets(name, hook) {
            continue;
        } else {
            (
                format!("${name} is not set here, and hookcell does not set it"),
                "read the event from stdin; the project is in $HOOKCELL_PROJECT_DIR".into(),
            )
        };
        if !reported.contains(&variable.name) {
            reported.push(variable.name);
            warn(message, fix);
        }
    }
}

fn is_withheld(name: &str, hook: &Hook, handler: &CommandHandler, places: &Places) -> bool {
    hook.capabilities().is_some_and(|granted| !granted.shows_variable(name))
        && places.caller.variable(name).is_some()
        && !handler.env.contains_key(name)
        && !confine::sets(name, hook)
}

fn is_set(name: &str, handler: &CommandHandler, places: &Places) -> bool {
    const SET_BY_BASH: &[&str] = &[
        "PWD",
        "OLDPWD",
        "PPID",
        "UID",
        "EUID",
        "RANDOM",
        "SECONDS",
        "LINENO",
        "IFS",
        "OSTYPE",
        "HOSTNAME",
        "PIPESTATUS",
        "REPLY",
    ];
    handler.env.contains_key(name)
        || places.caller.variable(name).is_some()
        || name.starts_with("BASH")
        || SET_BY_BASH.contains(&name)
}
