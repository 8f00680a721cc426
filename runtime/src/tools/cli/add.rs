//! `hookcell add`.

use std::io::Write;
use std::path::PathBuf;

use hookcell_protocol::{EventKind, Manifest};
use serde_json::Value;

use super::destination::{self, Destination};
use super::packages::adding::{self, Within};
use super::scope::Scope;
use super::terminal::{self, BOLD};
use super::{Result, block_on, describe};
use crate::model::Builtin;
use crate::runtime::Runtime;
use crate::tools::authoring::addition::Target;
use crate::tools::authoring::builtin::Overrides;
use crate::tools::authoring::component::Component;
use crate::tools::authoring::trial::Trial;
use crate::tools::edit::Entry;
use crate::tools::lint;

/// Add a built-in guard to your settings, or show what a package or a component asks for and pin it there
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hookcell add shell-guard\n  hookcell add https://example.com/acme/hooks.git#v2 --plugin tally\n  hookcell add my-guard.wasm --project"
)]
pub struct Add {
    /// shell-guard, protect-paths or secret-scan; a package's URL[#REF] or folder; or the file of a component
    #[arg(value_name = "SOURCE")]
    pub file: PathBuf,
    #[command(flatten)]
    pub within: Within,
    /// Do not ask; a package gets only the grants that are harmless
    #[arg(long, short, default_value_if("accept_all", "true", "true"))]
    pub yes: bool,
    /// Give a package all that it asks for, and ask only about secrets; for one that you have read
    #[arg(long)]
    pub accept_all: bool,
    /// Run a package's scripts with no sandbox; asks, and only on a terminal
    #[arg(long, conflicts_with_all = ["yes", "accept_all"])]
    pub unconfined: bool,
    /// The name of the hook or the package, in place of its manifest's
    #[arg(long)]
    pub name: Option<String>,
    /// An event to run on, in place of its manifest's; repeat to add more
    #[arg(long, value_parser = EventKind::ALL.map(EventKind::name), hide_possible_values = true)]
    event: Vec<String>,
    /// What to run on, in place of its manifest's
    #[arg(long)]
    matcher: Option<String>,
    /// The hook's config
    #[arg(long, value_name = "JSON", value_parser = |text: &str| text.parse::<Value>())]
    config: Option<Value>,
    #[command(flatten)]
    pub destination: Destination,
}

impl Add {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let builtin = self.file.to_str().and_then(Builtin::named);
        if builtin.is_none() && self.within.means_package(&self.file) {
            if !self.event.is_empty() || self.matcher.is_some() || self.config.is_some() {
                return Err("a package says when its hooks run; leave out --event, --matcher and --config".into());
            }
            return adding::run(&self, scope);
        }
        if self.unconfined {
            return Err("only a package's scripts can run unconfined; leave out --unconfined".into());
        }
        match builtin {
            Some(guard) => self.add_builtin(guard, scope),
            None => self.add_component(scope),
        }
    }

    fn add_component(&self, scope: &Scope) -> Result<()> {
        let options = self.destination.in_project.options(scope);
        let component = Component::read(&self.file)?;
        let request = self.request(&component);
        let file = self.destination.file(scope)?;
        let mut draft = file.open()?;
        let old = draft.previous_build(&request.name)?;
        let shown = self.edit(&mut draft, &request, &component)?;
        terminal::stdout().write_all(&shown)?;
        terminal::confirm("Add it?", self.yes, "--yes")?;

        let components = options.components();
        let compiled = terminal::wait_for("Compiling", components.prepare(component.bytes.clone(), &file.stores))?;
        compiled.map_err(|error| error.about(&self.file))?;
        let trial = Trial { target: &draft, name: &request.name, options: &options };
        if let Some(warning) = block_on(trial.run(&component, old.as_ref()))?? {
            terminal::warn(&warning);
        }
        if Runtime::load(options.clone())?.settings().central.is_required() {
            terminal::warn(&format!("{} runs only where the policy approves it (requireApproval)", request.name));
        }

        file.change(|target| {
            destination::check_still_as_shown(&shown, &self.edit(target, &request, &component)?, !self.yes)?;
            Ok(target.saving(&request.name, &component)?)
        })?;
        say_added(&request.name)
    }

    fn add_builtin(&self, guard: Builtin, scope: &Scope) -> Result<()> {
        let name = guard.name();
        if self.name.as_ref().is_some_and(|other| other != name) {
            return Err(format!("the name of {name} says which built-in guard runs; leave out --name").into());
        }
        let file = self.destination.file(scope)?;
        let overrides =
            Overrides { events: &self.event, matcher: self.matcher.as_deref(), config: self.config.as_ref() };
        let edit = |target: &mut Target<'_>| -> Result<Vec<u8>> {
            let mut shown = Vec::new();
            if !target.entries_named(name).is_empty() {
                writeln!(shown, "{BOLD}It replaces this:{BOLD:#}")?;
                describe_entries(&mut shown, target, name)?;
            }
            target.add_builtin(guard, &overrides)?;
            show_entries(&mut shown, target, name)?;
            Ok(shown)
        };
        let mut draft = file.open()?;
        let shown = edit(&mut draft)?;
        if !draft.editor.is_changed() {
            writeln!(terminal::stdout(), "{:?} has {name} already.", file.path)?;
            return Ok(());
        }
        terminal::stdout().write_all(&shown)?;
        terminal::confirm("Add it?", self.yes, "--yes")?;

        file.change(|target| {
            destination::check_still_as_shown(&shown, &edit(target)?, !self.yes)?;
            Ok(target.change())
        })?;
        if let Ok(runtime) = Runtime::load(self.destination.in_project.options(scope)) {
            for caveat in lint::added_guard(guard, self.config.as_ref(), &file.path, &runtime) {
                terminal::warn(&caveat);
            }
        }
        say_added(name)
    }

    /// Edits the entries without saving them, and returns the text that shows the result.
    fn edit(&self, target: &mut Target<'_>, request: &Manifest, component: &Component) -> Result<Vec<u8>> {
        let previous =
            target.previous_request(&request.name)?.map(|previous| self.comparable(previous, request, target));
        if request.events.is_empty() && previous.is_none() {
            return Err(format!("{:?} has no manifest that names its events; give them with --event", self.file).into());
        }
        target.add(request, previous.as_ref(), component.digest, self.config.as_ref())?;

        let mut out = Vec::new();
        writeln!(out, "{}", describe::request(request))?;
        if let Some(previous) = &previous {
            writeln!(out, "{BOLD}It replaces a hook of that name. How the requests differ:{BOLD:#}")?;
            terminal::diff(&mut out, &describe::request(previous), &describe::request(request))?;
        }
        show_entries(&mut out, target, &request.name)?;
        Ok(out)
    }

    /// The manifest, with the flags in place of what they name.
    fn request(&self, component: &Component) -> Manifest {
        let mut request = component.manifest.clone().unwrap_or_default();
        if component.manifest.is_none() {
            request.name = self.file.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        request.name = self.name.clone().unwrap_or(request.name);
        request.matcher = self.matcher.clone().or(request.matcher);
        if !self.event.is_empty() {
            request.events = self.event.clone();
        }
        request
    }

    /// Under the same name. A flag asks anew even for what the earlier manifest named.
    fn comparable(&self, mut previous: Manifest, request: &Manifest, target: &Target<'_>) -> Manifest {
        previous.name.clone_from(&request.name);
        previous.events.retain(|event| !self.event.contains(event));
        if self.matcher.is_some() {
            previous.matcher = target.entries_named(&request.name).iter().find_map(Entry::matcher);
        }
        previous
    }
}

fn show_entries(out: &mut Vec<u8>, target: &Target<'_>, name: &str) -> Result<()> {
    writeln!(out, "{BOLD}In {:?}:{BOLD:#}", target.editor.path)?;
    describe_entries(out, target, name)
}

fn describe_entries(out: &mut Vec<u8>, target: &Target<'_>, name: &str) -> Result<()> {
    for hook in &target.hooks_named(name)? {
        writeln!(out, "{}", describe::hook(hook, &Default::default()))?;
    }
    Ok(())
}

fn say_added(name: &str) -> Result<()> {
    writeln!(terminal::stdout(), "Added {name}. `hookcell remove {name}` takes it out.")?;
    Ok(())
}
