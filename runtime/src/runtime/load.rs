//! Gathers the settings that are in force, from each place that they can come from.

use std::io;
use std::path::PathBuf;

use hookcell_protocol::Grant;

use super::{LoadError, Options, Purpose};
use crate::agents::hosting::Hosting;
use crate::model::{Diagnostic, Handler, Hook, Source, jsonc};
use crate::settings::{Settings, Withheld, file, rules_off};
use crate::store::Stores;
use crate::trust::hosting::{AgentSettings, unconfined};
use crate::trust::{self, Policies, Projects, Reading};

pub struct Gathered {
    pub stores: Stores,
    pub settings: Settings,
    pub policies: Policies,
    /// The folders whose project settings were read. In a monorepo there are several.
    pub project_roots: Vec<PathBuf>,
}

pub fn gather(options: &Options) -> Result<Gathered, LoadError> {
    let mut stores = options.stores()?;
    if options.reads_only {
        stores.forbid_writing();
    }
    let mut projects = Projects::around_start(&stores);
    if options.trust_project {
        projects.vouch(&stores);
    }
    if options.project.is_none() {
        let root = projects.nearest_root(&stores).map(PathBuf::from);
        stores = stores.moved_to(root.as_deref());
    } else {
        // Naming the project leaves out what waits above it, but not what has been approved there.
        projects.found.retain(|project| project.root() == stores.places.root || project.has_approvals());
    }

    let mut settings = Settings::default();
    let policies = Policies::read(&options.policies, &stores, &mut settings);
    let tries_candidate = options.purpose.scratch().is_some() && !options.settings.is_empty();
    if options.is_review || tries_candidate {
        settings.central = settings.central.for_review();
    } else if options.purpose != Purpose::OneEvent {
        trust::policy::check_approved(&mut settings);
    }
    let mut project_roots = Vec::new();
    if options.settings.is_empty() {
        let own = file::read_if_present(&stores.user_file(), Source::User, &stores);
        if let Ok(Some(own)) = &own {
            match rules_off::read(&own.document, &stores.places.root) {
                Ok(rules) => settings.rules_off = rules,
                Err(mistake) => settings.diagnostics.push(mistake),
            }
        }
        settings.add(own);
        if let Some(error) = projects.unreadable.filter(|_| !options.trust_project) {
            settings.fault(unreadable_approvals(&error, &stores));
        }
        let reading = if options.purpose == Purpose::OneEvent { Reading::Quick } else { Reading::Whole };
        for project in projects.found.iter_mut().rev() {
            trust::add_project(&mut settings, project, reading);
            project_roots.push(project.root().to_owned());
        }
        project_roots.extend(add_hosted_hooks(options, &stores, &mut settings, reading));
        unconfined::apply(&mut settings, &policies, &stores);
    }
    for path in &options.settings {
        let document = jsonc::read_named(path, &stores.places.caller);
        settings.add(document.and_then(|document| file::read(&document, Source::Settings, &stores)).map(Some));
    }
    trust::packages::open(&mut settings, &stores, options.purpose.scratch());
    policies.enforce(&mut settings, &stores);
    if !options.purpose.allows_side_effects() {
        let is_unconfined =
            |hook: &mut Hook| matches!(hook.handler, Handler::Command(_)) && hook.rules.sandbox.is_none();
        let commands = settings.hooks.extract_if(.., is_unconfined);
        settings.withheld.extend(commands.map(|hook| (hook, Withheld::Rehearsal)));
        for sandbox in settings.hooks.iter_mut().filter_map(|hook| hook.rules.sandbox.as_mut()) {
            let harmless = sandbox.capabilities.grants().iter().filter(|grant| !reaches_out(grant));
            sandbox.capabilities = harmless.cloned().collect();
        }
        // Their answers change nothing.
        settings.hooks.retain(|hook| !hook.background);
    }
    if let Some(scratch) = options.purpose.scratch() {
        stores.use_scratch_state(scratch);
    }
    Ok(Gathered { stores, settings, policies, project_roots })
}

/// Whether the grant can have an effect that the file rules do not see.
fn reaches_out(grant: &Grant) -> bool {
    match grant {
        Grant::Net(_) | Grant::Exec(_) => true,
        Grant::Read(_)
        | Grant::Write(_)
        | Grant::Hide(_)
        | Grant::Env(_)
        | Grant::Approve
        | Grant::Rewrite
        | Grant::Export(_) => false,
    }
}

/// Adds the hooks of the agents that are locked down, and returns the folders whose project settings were read.
fn add_hosted_hooks(options: &Options, stores: &Stores, settings: &mut Settings, reading: Reading) -> Vec<PathBuf> {
    settings.notices.extend(options.own_folders().into_iter().flat_map(|own| own.notices));
    let mut roots = Vec::new();
    for agent in options.hosted_agents.iter().filter_map(|name| Hosting::of(name)) {
        let found = match options.agent {
            Some(_) => AgentSettings::of_session(agent, options.session.as_deref(), stores),
            None => AgentSettings::in_repository(agent, stores),
        };
        roots.extend(found.host(settings, reading));
    }
    roots
}

fn unreadable_approvals(error: &io::Error, stores: &Stores) -> Diagnostic {
    let fix = match error.kind() {
        io::ErrorKind::InvalidData => "run `hookcell trust` to write them anew",
        io::ErrorKind::Unsupported => "or delete them, and run `hookcell trust`",
        _ => "make the folder yours and private, as `hookcell doctor --repair` does",
    };
    Diagnostic::about_file(&stores.places.state, format!("cannot read the project's approvals: {error}"), fix)
}
