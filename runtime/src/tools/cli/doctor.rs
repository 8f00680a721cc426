//! `hookcell doctor`.

use std::collections::HashSet;
use std::io::Write;
use std::process::ExitCode;

use serde_json::json;

use super::scope::Scope;
use super::terminal::{self, BOLD, GREEN, RED, YELLOW, count};
use super::{Result, agent_parser, block_on, time};
use crate::agents::Agent;
use crate::agents::inspection::{Finding, Severity};
use crate::backend::confine;
use crate::base::text;
use crate::tools::install::{doctor, entry, repair};
use crate::tools::inventory::{Inventory, Scan, State};

/// Check that your agents call hookcell and that a block gets through; exits 1 if it finds a problem
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell doctor claude")]
pub struct Doctor {
    /// Check only this agent, instead of each that has settings in your home
    #[arg(value_parser = agent_parser())]
    agent: Option<&'static Agent>,
    /// Print {"protected", "hooksOutside", "findings": [{"subject", "severity", "message"}]}
    #[arg(long)]
    json: bool,
    /// Instead, mend the state and cache folders, damaged receipts and a change that was killed
    #[arg(long, conflicts_with_all = ["agent", "json"])]
    repair: bool,
    /// Whether to exit 0 while an agent only awaits the user's next step, such as approving its new hooks.
    #[arg(skip)]
    is_after_setup: bool,
}

impl Doctor {
    pub fn after_setup() -> Self {
        Self { agent: None, json: false, repair: false, is_after_setup: true }
    }

    pub fn run(self, scope: &Scope) -> Result {
        if self.repair {
            return run_repair(scope);
        }
        let runtime = scope.load()?;
        let binary = entry::binary(&runtime.stores().places)?;
        let inventory = Inventory::of(&runtime);
        let scan = inventory.scan();
        let mut sections = vec![("hookcell", block_on(own_findings(&inventory))?)];
        for agent in self.agent.map_or(crate::agents::ALL.to_vec(), |agent| vec![agent]) {
            let findings = block_on(doctor::examine(agent, &inventory, &scan, &binary, self.agent.is_some()))?;
            // An agent may read a file that hookcell cannot, and find hooks in it.
            if findings.is_none() {
                let (_, unreadable) = agent.read_files(&runtime.stores().places);
                sections[0].1.extend(unreadable.iter().map(|cause| Finding::new(Severity::Problem, cause.to_string())));
            }
            sections.extend(findings.map(|findings| (agent.name, findings)));
        }
        if let [(_, own)] = &mut sections[..] {
            own.push(Finding::new(Severity::Problem, "no agent calls hookcell; run `hookcell install AGENT`".into()));
        }
        let findings =
            || sections.iter().flat_map(|(subject, findings)| findings.iter().map(move |finding| (subject, finding)));
        let problems = findings().filter(|(_, finding)| finding.severity == Severity::Problem).count();
        let outside = self.count_outside(&scan);
        let stopped = inventory.count_stopped();
        let is_protected = problems == 0 && outside == 0 && stopped == 0 && inventory.can_stop_anything();
        if self.json {
            let findings = findings().map(
                |(subject, found)| json!({"subject": subject, "severity": found.severity, "message": found.message}),
            );
            terminal::print_json(
                &json!({"protected": is_protected, "hooksOutside": outside, "findings": findings.collect::<Vec<_>>()}),
            )?;
        } else {
            print(&sections, problems)?;
            if problems == 0 && !is_protected {
                let cause = match outside {
                    0 if !inventory.can_stop_anything() => "no hook is in force that can stop a call".into(),
                    0 => format!(
                        "{} paused",
                        if stopped == 1 { "1 hook is".into() } else { format!("{stopped} hooks are") }
                    ),
                    _ => format!("hookcell does not govern {}", count(outside, "hook")),
                };
                writeln!(terminal::stdout(), "Not protected: {cause}.")?;
            }
        }
        let expected = findings().filter(|(_, finding)| self.is_after_setup && finding.awaits_next_step).count();
        Ok(ExitCode::from(u8::from(problems > expected)))
    }

    /// The hooks that agents run by themselves. Some read another's files, and a hook there counts once.
    fn count_outside(&self, scan: &Scan) -> usize {
        let is_asked_for = |name: &str| self.agent.is_none_or(|agent| agent.name == name);
        let outside = scan.run_by_agents().filter(|hook| is_asked_for(hook.agent));
        outside.map(|hook| (&hook.file, &hook.event, &hook.command)).collect::<HashSet<_>>().len()
    }
}

fn run_repair(scope: &Scope) -> Result {
    let mut done = Vec::new();
    let repaired = repair::repair(&scope.options().stores()?, &mut done);
    let mut out = terminal::stdout();
    for line in &done {
        writeln!(out, "{line}")?;
    }
    repaired?;
    let summary = if done.is_empty() { "There is nothing to repair." } else { "Check it with `hookcell doctor`." };
    writeln!(out, "{summary}")?;
    Ok(ExitCode::SUCCESS)
}

async fn own_findings(inventory: &Inventory<'_>) -> Vec<Finding> {
    let (settings, stores) = (inventory.runtime.settings(), inventory.runtime.stores());
    let mut findings = vec![if inventory.in_force().next().is_none() {
        (Severity::Warning, "no hooks are in force here; add one with `hookcell add`".into())
    } else if inventory.can_stop_anything() {
        (Severity::Ok, format!("{} in force here", count(inventory.running().count(), "hook")))
    } else {
        (Severity::Warning, "no hook here can stop a call: each is paused, cannot run, or only looks on".into())
    }];
    let errors = inventory.all_mistakes().await.into_iter().filter(|diagnostic| diagnostic.is_error);
    findings.extend(errors.map(|error| (Severity::Problem, error.to_string())));
    findings.push(match confine::obstacle() {
        None => (Severity::Ok, "commands with \"capabilities\" can be confined".into()),
        Some(error) => (Severity::Warning, format!("a command with \"capabilities\" does not run: {error}")),
    });
    for loaded in &inventory.hooks {
        if let State::Paused(until) = loaded.state {
            findings.push((
                Severity::Warning,
                format!("hook \"{}\" is paused until {}", loaded.hook.name, time::local(until)),
            ));
        }
    }
    for package in inventory.unconfined_packages() {
        findings.push((
            Severity::Warning,
            format!("the hooks of {package} are set to run unconfined: they are UNSANDBOXED"),
        ));
    }
    findings.extend(settings.notices.iter().map(|notice| (Severity::Warning, notice.clone())));
    findings.extend(
        [stores.cache(), stores.state()]
            .into_iter()
            .filter_map(|folder| Some((Severity::Warning, folder.err()?.to_string()))),
    );
    let findings = findings.into_iter().map(|(severity, message)| Finding::new(severity, message));
    findings.chain(doctor::examine_state(stores)).collect()
}

fn print(sections: &[(&str, Vec<Finding>)], problems: usize) -> std::io::Result<()> {
    let mut out = terminal::stdout();
    for (subject, findings) in sections {
        writeln!(out, "{BOLD}{subject}{BOLD:#}")?;
        for Finding { severity, message, .. } in findings {
            let (style, label) = match severity {
                Severity::Ok => (GREEN, "ok"),
                Severity::Warning => (YELLOW, "warning"),
                Severity::Problem => (RED, "problem"),
            };
            writeln!(out, "  {style}{label:8}{style:#}{}", text::visible(message))?;
        }
    }
    writeln!(out, "\n{}", count(problems, "problem"))
}
