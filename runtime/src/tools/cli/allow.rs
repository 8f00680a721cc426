//! `hookcell allow`.

use std::io::Write;

use hookcell_protocol::Decision;
use indexmap::IndexSet;

use super::destination::SettingsFile;
use super::scope::Scope;
use super::terminal::{self, BOLD};
use super::{Result, time};
use crate::agents::Agent;
use crate::audit::reader::{self, LogReader};
use crate::audit::record::{HookRecord, Record};
use crate::base::text;
use crate::model::{Mode, Source, Status};
use crate::runtime::{Runtime, Starter};
use crate::settings::rules_off;
use crate::store::Stores;
use crate::trust::Exceptions;
use crate::trust::exception::{Objector, Waiver};
use crate::trust::stopped::{Objection, StoppedCall};

/// Fewer digits could name another record by a slip of the hand.
const SHORTEST_ID: usize = 8;

/// Let a call that a hook stopped pass once, or switch its rules off in this project
///
/// In an agent, type `! hookcell allow`. That asks nothing more.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell allow --always")]
pub struct Allow {
    /// The id in the block's message, or in `hookcell log`. By default, the last call stopped in this project
    id: Option<String>,
    /// Switch the rules off for good, in this project alone
    #[arg(long)]
    always: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

/// A stop as the log has it, with its call if that is still kept.
struct Stop {
    record: Record,
    call: Option<String>,
    objections: Vec<Objection>,
}

impl Allow {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let runtime = scope.load()?;
        let stores = runtime.stores();
        let stop = Stop::find(self.id.as_deref(), stores)?;
        let Some(call) = stop.record.call.filter(|_| !stop.objections.is_empty()) else {
            let id = Record::short_id(&stop.record.id);
            return Err(
                format!("no hook stopped a call or a prompt in record {id}, so there is nothing to allow").into()
            );
        };
        let is_settled = is_typed_in_agent("allow", &stop.record, scope)? || self.yes;
        stop.describe(&mut terminal::stdout())?;
        if self.always {
            return switch_off(&stop, is_settled, &runtime);
        }
        if let Some(firm) = stop.objections.iter().find(|objection| is_firm(&objection.hook, &runtime)) {
            let name = text::excerpt(&firm.hook.name);
            return Err(
                format!("{name:?} belongs to a policy without \"allowExceptions\"; ask your administrator").into()
            );
        }
        terminal::confirm("Let that exact call pass once?", is_settled, "--yes")?;
        log("Allow", &stop.record, &runtime)?;
        let hooks = stop.call.is_some().then(|| stop.objections.into_iter().map(|objection| objection.hook).collect());
        Exceptions::grant(Waiver { record: stop.record.id, hooks }, call, stores)?;
        writeln!(terminal::stdout(), "Allowed once, for ten minutes. The agent can try it again, unchanged.")?;
        Ok(())
    }
}

impl Stop {
    fn find(id: Option<&str>, stores: &Stores) -> Result<Self> {
        let Some(id) = id else {
            return Self::last(stores)?.ok_or_else(|| {
                let root = &stores.places.root;
                let fix = "have the agent try again, or give an id from `hookcell log --decision block`";
                format!("no stopped call of the last ten minutes is kept for {root:?}; {fix}").into()
            });
        };
        let record = find_record(id, stores)?.ok_or_else(|| {
            let id = text::excerpt(id);
            format!("no record has the id {id:?}; `hookcell log --decision block` shows the ids of blocked calls")
        })?;
        if let Some(kept) = StoppedCall::all(stores).into_iter().find(|kept| kept.id() == record.id) {
            return Ok(Self { record, call: Some(kept.call), objections: kept.objections });
        }
        let objectors = record.hooks.iter().filter(|hook| hook.mode == Mode::Enforce && hook.decision >= Decision::Ask);
        let objections = objectors.map(logged_objection).collect();
        Ok(Self { record, call: None, objections })
    }

    fn last(stores: &Stores) -> Result<Option<Self>> {
        let Some(kept) = StoppedCall::last(stores) else { return Ok(None) };
        let record = find_record(&kept.id(), stores)?;
        Ok(record.map(|record| Self { record, call: Some(kept.call), objections: kept.objections }))
    }

    fn describe(&self, out: &mut impl Write) -> std::io::Result<()> {
        let Record { tool, time, project, hooks, .. } = &self.record;
        let subject = text::visible(tool.as_deref().unwrap_or("A prompt"));
        writeln!(out, "{BOLD}{subject}{BOLD:#}, stopped at {} in {project:?}", time::local(*time))?;
        for line in self.call.as_deref().unwrap_or("(its text is not kept)").split_terminator('\n') {
            writeln!(out, "    {}", text::visible(line))?;
        }
        for objection in &self.objections {
            writeln!(out, "{}", text::visible(&objection.for_the_user()))?;
        }
        for unheard in hooks.iter().filter(|hook| self.call.is_none() && hook.status == Status::Skipped) {
            writeln!(out, "{}: did not run, and could not stop it either", text::visible(&unheard.name))?;
        }
        Ok(())
    }
}

/// The log has a reason only if it records text.
fn logged_objection(hook: &HookRecord) -> Objection {
    let unrecorded = || match &hook.rule {
        Some(rule) => format!("[{rule}] {} stopped it.", hook.name),
        None => "stopped it".to_owned(),
    };
    Objection {
        hook: Objector::new(&hook.name, hook.package.as_deref(), hook.source),
        rule: hook.rule.clone(),
        reason: hook.reason.clone().unwrap_or_else(unrecorded),
    }
}

/// The record whose id starts so, from the newest file that has one.
fn find_record(id: &str, stores: &Stores) -> Result<Option<Record>> {
    if id.len() < SHORTEST_ID {
        return Ok(None);
    }
    for file in reader::open_all(stores.state().map_err(Clone::clone)?)?.into_iter().rev() {
        let mut reader = LogReader::new(file);
        while let Some((record, _)) = reader.next()? {
            if record.id.starts_with(id) {
                return Ok(Some(record));
            }
        }
    }
    Ok(None)
}

/// Whether the user typed this command into the session that was stopped. It is an error if the model may have run it.
fn is_typed_in_agent(subcommand: &str, stopped: &Record, scope: &Scope) -> Result<bool> {
    let Some(agent) = stopped.agent.as_deref().and_then(Agent::named) else { return Ok(false) };
    match Starter::find(subcommand, agent, stopped.session.as_deref(), &scope.caller) {
        Starter::Outside => Ok(false),
        Starter::UserInAgent => Ok(true),
        Starter::Hidden => Err(format!(
            "a script or a program inside {} ran `hookcell {subcommand}`, so nothing was changed; only the user may \
             run it, typed out in the agent or in a terminal of their own",
            agent.title
        )
        .into()),
    }
}

/// For another way past the last stop: see [`is_typed_in_agent`].
pub fn is_typed_after_stop(subcommand: &str, scope: &Scope, stores: &Stores) -> Result<bool> {
    Stop::last(stores)?.map_or(Ok(false), |stop| is_typed_in_agent(subcommand, &stop.record, scope))
}

/// This only spares the user an exception that cannot work. The dispatch decides, under the policies of that time.
fn is_firm(objector: &Objector, runtime: &Runtime) -> bool {
    let mut hooks = runtime.settings().hooks.iter().filter(|hook| objector.is(hook));
    objector.source == Source::Policy && !hooks.any(|hook| runtime.allows_exceptions_to(hook))
}

/// It comes first, so that nothing is allowed unlogged.
fn log(event: &str, stopped: &Record, runtime: &Runtime) -> Result<()> {
    let stores = runtime.stores();
    let record = Record {
        project: stopped.project.clone(),
        tool: stopped.tool.clone(),
        exception: Some(stopped.id.clone()),
        ..Record::new(event, &stores.places.root, &[], false)
    };
    let logged = runtime.log().append(&record, stores);
    Ok(logged.map_err(|error| format!("cannot log the exception, so nothing was allowed: {error}"))?)
}

fn switch_off(stop: &Stop, is_settled: bool, runtime: &Runtime) -> Result<()> {
    let mut rules = IndexSet::new();
    for Objection { hook, rule, .. } in &stop.objections {
        let obstacle = match (hook.source, rule) {
            (Source::Policy, _) => "belongs to a policy; ask your administrator",
            (Source::Settings, _) => "is in a file given with --settings; change its config there",
            (_, None) => "named no rule of a built-in guard; leave out --always, or use `hookcell pause`",
            (_, Some(rule)) => {
                rules.insert(rule.as_str());
                continue;
            }
        };
        return Err(format!("nothing was switched off, as {:?} {obstacle}", text::excerpt(&hook.name)).into());
    }
    let names = Vec::from_iter(rules.clone()).join(", ");
    terminal::confirm(&format!("Switch off {names} in this project?"), is_settled, "--yes")?;

    let file = SettingsFile::of_user(runtime.stores());
    file.change(|target| {
        let project = &stop.record.project;
        let before = rules_off::read(&target.editor.document(), project.as_ref())?;
        let all: IndexSet<&str> = before.iter().map(String::as_str).chain(rules).collect();
        let pointer = format!("/{}/{}", rules_off::KEY, project.replace('~', "~0").replace('/', "~1"));
        target.editor.set_at(&pointer, &all.into_iter().collect());
        log("AllowAlways", &stop.record, runtime)?;
        Ok(target.change())
    })?;
    let mut out = terminal::stdout();
    writeln!(out, "Switched off in this project: {}. The agent can try it again.", text::visible(&names))?;
    writeln!(out, "To undo that, edit \"{}\" in {:?}.", rules_off::KEY, file.path)?;
    Ok(())
}
