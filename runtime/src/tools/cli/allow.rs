//! `hookcell allow`.

use std::io::Write;
use std::process::ExitCode;

use hookcell_protocol::Decision;

use super::scope::Scope;
use super::{Result, terminal, time};
use crate::audit::reader::{self, LogReader};
use crate::audit::record::{HookRecord, Record};
use crate::base::text;
use crate::model::{Mode, Source};
use crate::runtime::Runtime;
use crate::store::Stores;
use crate::trust::Exceptions;

/// Fewer digits could name another record by a slip of the hand.
const SHORTEST_ID: usize = 8;

/// Let a call that a hook stopped pass once, within ten minutes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell allow 3f9a1c07b2e4")]
pub struct Allow {
    /// The id in the block's message, or in `hookcell log`
    id: String,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Allow {
    pub fn run(self, scope: &Scope) -> Result {
        let runtime = scope.load()?;
        let (stores, id) = (runtime.stores(), text::excerpt(&self.id));
        let stopped = find(&self.id, stores)?.ok_or_else(|| {
            format!("no record has the id {id:?}; `hookcell log --decision block` shows the ids of blocked calls")
        })?;
        let is_objector = |hook: &&HookRecord| hook.mode == Mode::Enforce && hook.decision >= Decision::Ask;
        let objectors: Vec<&HookRecord> = stopped.hooks.iter().filter(is_objector).collect();
        let Some(call) = stopped.call.filter(|_| !objectors.is_empty()) else {
            return Err(
                format!("no hook stopped a call or a prompt in record {id}, so there is nothing to allow").into()
            );
        };
        if let Some(firm) = objectors.iter().find(|hook| is_firm(hook, &runtime)) {
            let name = text::excerpt(&firm.name);
            return Err(
                format!("{name:?} belongs to a policy without \"allowExceptions\"; ask your administrator").into()
            );
        }

        let mut out = terminal::stdout();
        for line in describe(&stopped, &objectors) {
            writeln!(out, "{}", text::visible(&line))?;
        }
        terminal::confirm("Let that exact call pass once?", self.yes, "--yes")?;
        let record = Record {
            project: stopped.project.clone(),
            tool: stopped.tool.clone(),
            exception: Some(stopped.id.clone()),
            ..Record::new("Allow", &stores.places.root, &[], false)
        };
        // First, so that no exception goes unlogged.
        let logged = runtime.log().append(&record, stores);
        logged.map_err(|error| format!("cannot log the exception, so nothing was allowed: {error}"))?;
        let until = Exceptions::grant(&stopped.id, call, stores)?;
        writeln!(out, "It may pass once until {}. Have the agent try it again, unchanged.", time::local(until))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The record whose id starts so, from the newest file that has one.
fn find(id: &str, stores: &Stores) -> Result<Option<Record>> {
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

/// This only spares the user an exception that cannot work. The dispatch decides, under the policies of that time.
fn is_firm(objector: &HookRecord, runtime: &Runtime) -> bool {
    let is_same = |hook: &&crate::model::Hook| hook.origin.source == Source::Policy && hook.name == objector.name;
    let mut hooks = runtime.settings().hooks.iter().filter(is_same);
    objector.source == Source::Policy && !hooks.any(|hook| runtime.allows_exceptions_to(hook))
}

fn describe(stopped: &Record, objectors: &[&HookRecord]) -> Vec<String> {
    let subject = stopped.tool.as_ref().map_or("a prompt".to_owned(), |tool| format!("a call of {tool}"));
    let mut lines = vec![format!("At {}, {subject} in {:?}", time::local(stopped.time), stopped.project)];
    for hook in objectors {
        let rule = hook.rule.as_ref().map(|rule| format!(", under the rule {rule}")).unwrap_or_default();
        lines.push(format!("    was stopped by {}{rule}", hook.name));
        lines.extend(hook.reason.iter().map(|reason| format!("    {reason}")));
    }
    lines
}
