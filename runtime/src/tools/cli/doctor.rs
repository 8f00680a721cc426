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
use crate::audit::record::Record;
use crate::audit::syslog;
use crate::backend::confine;
use crate::base::{Digest, text};
use crate::os::account;
use crate::runtime::Runtime;
use crate::tools::install::{doctor, entry, protection, repair};
use crate::tools::inventory::{Inventory, Loaded, Scan, State};

/// Check that your agents call hookcell and that a block gets through; exits 1 if it finds a problem
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell doctor claude")]
pub struct Doctor {
    /// Check only this agent, instead of each that has settings in your home
    #[arg(value_parser = agent_parser())]
    agent: Option<&'static Agent>,
    /// Print {"protected", "gaps", "host", "version", "policy", "lockedDown", "hooksOutside", "findings": [{"subject", "severity", "message"}]}
    #[arg(long)]
    json: bool,
    /// Also log this machine's state as a Heartbeat record; exits 1 if the record is lost
    #[arg(long)]
    report: bool,
    /// Exit 1 unless the system's policy has this SHA-256 digest
    #[arg(long, value_name = "SHA256")]
    expect_policy: Option<Digest>,
    /// Instead, mend the state and cache folders, damaged receipts and a change that was killed
    #[arg(long, conflicts_with_all = ["agent", "json", "report", "expect_policy"])]
    repair: bool,
    /// After `setup`, its agents. It then exits 0 while one only awaits the user's next step, such as approving its new hooks.
    #[arg(skip)]
    set_up: Option<Vec<&'static Agent>>,
}

impl Doctor {
    pub fn after_setup(agents: Vec<&'static Agent>) -> Self {
        Self { agent: None, json: false, report: false, expect_policy: None, repair: false, set_up: Some(agents) }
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
        let agents = self.agent.map(|agent| vec![agent]).or(self.set_up.clone());
        for agent in agents.unwrap_or_else(|| crate::agents::ALL.to_vec()) {
            let findings = block_on(doctor::examine(agent, &inventory, &scan, &binary, self.agent.is_some()))?;
            // An agent may read a file that hookcell cannot, and find hooks in it.
            if findings.is_none() {
                let (_, unreadable) = agent.read_files(&runtime.stores().places);
                sections[0].1.extend(unreadable.iter().map(|cause| Finding::new(Severity::Problem, cause.to_string())));
            }
            sections.extend(findings.map(|findings| (agent.name, findings)));
        }
        if let [(_, own)] = &mut sections[..] {
            own.push(Finding::new(Severity::Problem, "no agent calls hookcell; run `hookcell install AGENT`"));
        }
        let policy = runtime.policies().system_digest();
        if let Some(expected) = self.expect_policy.filter(|expected| Some(*expected) != policy) {
            let found = policy.map_or("there is none".into(), |digest| format!("it is {digest}"));
            let message =
                format!("the system's policy should be {expected}, but {found}; run `hookcell policy install`");
            sections[0].1.push(Finding::new(Severity::Problem, message));
        }
        let findings =
            || sections.iter().flat_map(|(subject, findings)| findings.iter().map(move |finding| (subject, finding)));
        let problems = findings().filter(|(_, finding)| finding.severity == Severity::Problem).count();
        let outside = self.count_outside(&scan);
        let mut gaps = protection::gaps(&inventory);
        gaps.extend((outside > 0).then(|| format!("hookcell does not govern {}", count(outside, "hook"))));
        if !self.json {
            print(&sections, problems, &gaps)?;
        }
        let first_problem = findings().find(|(_, finding)| finding.severity == Severity::Problem);
        gaps.extend(first_problem.map(|(_, first)| format!("{}: {}", count(problems, "problem"), first.message)));
        let locked_down = inventory.locked_down();
        if self.json {
            let findings = findings().map(
                |(subject, found)| json!({"subject": subject, "severity": found.severity, "message": found.message}),
            );
            terminal::print_json(&json!({
                "protected": gaps.is_empty(), "gaps": gaps, "host": account::host_name(),
                "version": env!("CARGO_PKG_VERSION"), "policy": policy, "lockedDown": locked_down,
                "hooksOutside": outside, "findings": findings.collect::<Vec<_>>(),
            }))?;
        }
        if self.report {
            log_heartbeat(&runtime, locked_down, gaps)?;
        }
        let expected = findings().filter(|(_, finding)| self.set_up.is_some() && finding.awaits_next_step).count();
        Ok(ExitCode::from(u8::from(problems > expected)))
    }

    /// The hooks that agents run by themselves. Some read another's files, and a hook there counts once.
    fn count_outside(&self, scan: &Scan) -> usize {
        let is_asked_for = |name: &str| self.agent.is_none_or(|agent| agent.name == name);
        let outside = scan.run_by_agents().filter(|hook| is_asked_for(hook.agent));
        outside.map(|hook| (&hook.file, &hook.event, &hook.command)).collect::<HashSet<_>>().len()
    }
}

fn log_heartbeat(runtime: &Runtime, locked_down: Vec<String>, gaps: Vec<String>) -> Result<()> {
    let (log, stores) = (runtime.log(), runtime.stores());
    let record = Record {
        protected: Some(gaps.is_empty()),
        locked_down: Some(locked_down),
        gaps,
        ..Record::new("Heartbeat", &stores.places.root, &[], false)
    };
    let refusal = log.audit.syslog.then(syslog::check).and_then(std::io::Result::err);
    log.append(&record, stores).map_err(|error| format!("cannot log the heartbeat: {error}; mend the state folder"))?;
    match refusal {
        Some(error) => Err(format!("the heartbeat did not reach {}: {error}; start its daemon", syslog::SOCKET).into()),
        None => Ok(()),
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
    let mut findings = Vec::new();
    let mut note = |severity, message: &str| findings.push(Finding::new(severity, message));
    if !settings.faults.is_empty() {
        note(Severity::Warning, "every tool call is blocked until the settings are mended");
    } else if inventory.can_stop_anything() {
        note(Severity::Ok, &format!("{} in force here", count(inventory.running().count(), "hook")));
    } else if inventory.has_broken_settings() {
        // The problem says what to do.
    } else if inventory.in_force().next().is_none() {
        note(Severity::Warning, "no hooks are in force here; add one with `hookcell add`");
    } else {
        note(Severity::Warning, "no hook here can stop a call: each is paused, cannot run, or only looks on");
    }
    for error in inventory.all_mistakes().await.iter().filter(|diagnostic| diagnostic.is_error) {
        note(Severity::Problem, &error.to_string());
    }
    match confine::obstacle() {
        None => note(Severity::Ok, "commands with \"capabilities\" can be confined"),
        Some(error) => note(Severity::Warning, &format!("a command with \"capabilities\" does not run: {error}")),
    }
    for Loaded { hook, state, .. } in &inventory.hooks {
        if let State::Paused(until) = *state {
            note(Severity::Warning, &format!("hook \"{}\" is paused until {}", hook.name, time::local(until)));
        }
    }
    for package in inventory.unconfined_packages() {
        note(Severity::Warning, &format!("the hooks of {package} are set to run unconfined: they are UNSANDBOXED"));
    }
    for notice in &settings.notices {
        note(Severity::Warning, notice);
    }
    for refusal in [stores.cache(), stores.state()].into_iter().filter_map(std::result::Result::err) {
        note(Severity::Warning, &refusal.to_string());
    }
    findings.extend(doctor::examine_state(stores));
    findings
}

fn print(sections: &[(&str, Vec<Finding>)], problems: usize, gaps: &[String]) -> std::io::Result<()> {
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
    writeln!(out, "\n{}", count(problems, "problem"))?;
    gaps.iter().try_for_each(|gap| writeln!(out, "Not protected: {}.", text::visible(gap)))
}
