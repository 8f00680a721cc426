//! What a guard is told about an event.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use hookcell_sdk::shell::{Effects, Line, Site};
use hookcell_sdk::{Action, ActionKind, Event, NO_PROJECT, PreToolUse, Value};

/// The parts of an event that the guards judge. Its folders are in the [`Site`] of its effects.
#[derive(Clone, Copy, Default)]
pub struct Facts<'a> {
    /// What a tool is about to do.
    pub action: Option<&'a Action>,
    /// How the tool is called.
    pub tool: Option<Tool<'a>>,
    /// The files that a file tool replaces as a whole or deletes. A component is not told.
    pub replaced_files: &'a [PathBuf],
    /// What the user wrote.
    pub prompt: Option<&'a str>,
    /// The file that holds the conversation. It shows where the agent keeps its own files.
    pub transcript_path: Option<&'a Path>,
}

/// A tool's name, and what the guards read of its arguments.
#[derive(Clone, Copy)]
pub struct Tool<'a> {
    /// The `tool_name`.
    pub name: &'a str,
    /// The argument of that name, as it is spelled.
    pub file_path: Option<&'a str>,
    /// The argument of that name, which tells what a search prints.
    pub output_mode: Option<&'a str>,
    /// All of them. They may lack the text that is in the action.
    pub arguments: Arguments<'a>,
}

/// A tool's arguments, in the form that the caller has them in. A tree can take fifty times the room of its text.
#[derive(Clone, Copy)]
pub enum Arguments<'a> {
    /// As a component gets them.
    Parsed(&'a Value),
    /// As compact JSON.
    Text(&'a str),
}

impl<'a> Arguments<'a> {
    /// As compact JSON.
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Parsed(value) => value.to_string().into(),
            Self::Text(text) => text.into(),
        }
    }
}

impl<'a> From<&'a PreToolUse> for Facts<'a> {
    fn from(event: &'a PreToolUse) -> Self {
        let tool = Tool {
            name: &event.tool_name,
            file_path: event.tool_input["file_path"].as_str(),
            output_mode: event.tool_input["output_mode"].as_str(),
            arguments: Arguments::Parsed(&event.tool_input),
        };
        Self {
            action: Some(&event.action),
            tool: Some(tool),
            replaced_files: &[],
            prompt: None,
            transcript_path: event.transcript_path.as_deref(),
        }
    }
}

/// There are none of an event that cannot be stopped.
impl<'a> From<&'a Event> for Facts<'a> {
    fn from(event: &'a Event) -> Self {
        match event {
            Event::PreToolUse(call) => call.into(),
            Event::UserPromptSubmit(submit) => Self { prompt: Some(&submit.prompt), ..Self::default() },
            _ => Self::default(),
        }
    }
}

/// The variables that a guard is granted as a component.
#[derive(Default)]
pub struct Environment {
    home: Option<String>,
    tmpdir: Option<String>,
}

impl Environment {
    /// This process's `HOME` and `TMPDIR`.
    pub fn granted() -> Self {
        Self { home: std::env::var("HOME").ok(), tmpdir: std::env::var("TMPDIR").ok() }
    }

    /// What a tool call is about to do.
    pub fn effects_of(&self, call: &PreToolUse) -> Effects {
        effects_of(&call.tool_name, &call.action, &site_of(call, self.home.as_deref(), self.tmpdir.as_deref()))
    }

    /// The same for any event. Those of the others are empty, and only tell the site.
    pub fn effects_of_event(&self, event: &Event) -> Effects {
        if let Event::PreToolUse(call) = event {
            return self.effects_of(call);
        }
        let project = unless_none(event.project_dir());
        Effects::none(&Site::new(project, event.cwd(), self.home.as_deref(), self.tmpdir.as_deref()))
    }
}

fn unless_none(project: &Path) -> Option<&Path> {
    (project != Path::new(NO_PROJECT)).then_some(project)
}

/// The site of a tool call, given the values of `HOME` and `TMPDIR`.
pub fn site_of(event: &PreToolUse, home: Option<&str>, tmpdir: Option<&str>) -> Site {
    let mut site = Site::new(unless_none(&event.project_dir), &event.cwd, home, tmpdir);
    let others = event.extra.get("other_project_dirs").and_then(Value::as_array);
    for root in others.into_iter().flatten().filter_map(Value::as_str) {
        site = site.with_other_project(Path::new(root));
    }
    let links = event.extra.get("links").and_then(Value::as_object).into_iter().flatten();
    site.with_links(links.filter_map(|(path, text)| Some((path.clone(), text.as_str()?.to_owned()))).collect())
}

/// What a call of the tool `tool_name` does at `site`. It is empty for all but shell calls.
pub fn effects_of(tool_name: &str, action: &Action, site: &Site) -> Effects {
    match (action.kind, &action.command) {
        (ActionKind::Shell, Some(command)) => Line::of_tool(tool_name, command).effects(site),
        _ => Effects::none(site),
    }
}
