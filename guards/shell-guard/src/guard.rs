//! Takes each command of a line to the rules. What could not be checked ends in a question, never in a pass.

use std::cell::Cell;

use guard_common::{Facts, Level, Look, Rule};
use hookcell_sdk::shell::{Access, Command, Effects, FileEffect, Location, Machine, Script, Site};

use crate::config::Config;
use crate::custom::CustomRule;
use crate::finding::Finding;
use crate::loss::{self, Disk};
use crate::{databases, deletes, disks, downloads, failures, git, remote, system, tools, unseen};

/// Following a command's input takes time in the number of commands, so that number is bounded.
const MAX_COMMANDS: usize = 2000;

/// The most text that the rules read for one line. It bounds how often a large input is read again.
const MAX_TEXT: usize = 32 << 20;

type Check = fn(Call<'_>) -> Option<Finding>;

const CHECKS: &[Check] = &[
    disks::check,
    deletes::check,
    git::check,
    databases::check,
    tools::check,
    system::check,
    remote::check,
    downloads::check,
    unseen::check,
];

/// A container's files are disposable, but its database may not be, and it may be handed a download.
const CHECKS_IN_CONTAINERS: &[Check] = &[databases::check, tools::check, downloads::check];

/// What the rules share while they judge one line.
pub struct Guard<'a> {
    pub facts: Facts<'a>,
    pub disk: &'a Disk<'a>,
    effects: &'a Effects,
    config: &'a Config,
    deletable: Vec<Location>,
    text_read: Cell<usize>,
}

/// One run of a program, as the rules see it.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub guard: &'a Guard<'a>,
    pub index: usize,
    pub command: &'a Command,
    /// The program's file name, or else the empty string.
    pub name: &'a str,
}

pub fn judge(facts: Facts<'_>, config: &Config, effects: &Effects, look: &dyn Look) -> Option<Finding> {
    let disk = Disk::new(look);
    let judge = |effects: &Effects| {
        let deletable = config.deletable.iter().flat_map(|path| effects.site.all_configured(path)).collect();
        Guard { facts, disk: &disk, effects, config, deletable, text_read: Cell::new(0) }.judge()
    };
    judge(effects).or_else(|| Finding::worst(config, failures::check(facts, effects, look, judge)))
}

impl Guard<'_> {
    fn judge(&self) -> Option<Finding> {
        let script = &self.effects.script;
        let mut findings = Vec::from_iter(loss::check_file_tool(self));
        for index in 0..script.commands.len().min(MAX_COMMANDS) {
            findings.extend(self.call(index).judge());
            if findings.last().is_some_and(|finding: &Finding| finding.level == Level::Block) {
                break;
            }
        }
        findings.extend(unseen::unreadable(script));
        if script.commands.len() > MAX_COMMANDS || self.text_read.get() > MAX_TEXT {
            findings.push(unseen::too_long());
        }
        Finding::worst(self.config, findings)
    }

    fn call(&self, index: usize) -> Call<'_> {
        let command = &self.effects.script.commands[index];
        Call { guard: self, index, command, name: command.likely_name().unwrap_or_default() }
    }

    /// Whether the config allows it to be deleted. A path in the project counts only under a listed folder that is
    /// itself below the project's root, so that listing a folder above the project does not open up the project.
    pub fn is_deletable(&self, location: &Location) -> bool {
        let site = &self.effects.site;
        let is_below_root = |folder: &Location| site.in_project(folder).is_some_and(|names| !names.is_empty());
        let covers = |folder: &Location| {
            location.below(folder).is_some() && (site.in_project(location).is_none() || is_below_root(folder))
        };
        self.deletable.iter().any(covers)
    }

    /// Whether it is in the project, and neither deletable nor inside a `.git`, which has a rule of its own.
    pub fn is_watched(&self, location: &Location) -> bool {
        let is_inside_git = |names: &[String]| names.iter().rev().skip(1).any(|name| name == ".git");
        self.effects.site.in_project(location).is_some_and(|names| !is_inside_git(names))
            && !self.is_deletable(location)
    }
}

impl<'a> Call<'a> {
    fn judge(self) -> Option<Finding> {
        let checks = if self.command.machine() == Machine::Container { CHECKS_IN_CONTAINERS } else { CHECKS };
        let finding = self.worst(checks.iter().filter_map(|check| check(self)));
        // The disk is looked at only for what no other rule stops.
        let finding = finding.or_else(|| loss::check(self))?;
        let finding = if self.command.is_guess() { finding.into_question() } else { finding };
        self.worst([finding.about(&self.as_written().text())])
    }

    /// The command or, for a guess, the one from which it was guessed.
    fn as_written(self) -> &'a Command {
        std::iter::once(self.command)
            .chain(self.ancestors())
            .find(|command| !command.is_guess())
            .unwrap_or(self.command)
    }

    /// The wrappers and shells that run it, the nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = &'a Command> {
        guard_common::ancestors(self.script(), self.command)
    }

    pub fn disk(self) -> &'a Disk<'a> {
        self.guard.disk
    }

    pub fn custom_rules(self) -> &'a [CustomRule] {
        &self.guard.config.custom
    }

    /// What the commands before it do to files. Each call counts as [reading](Self::may_read) them.
    pub fn earlier_files(self) -> Option<&'a [FileEffect]> {
        let files = &self.guard.effects.files;
        let earlier = &files[..files.partition_point(|file| file.command < self.index)];
        self.may_read(size_of_val(earlier)).then_some(earlier)
    }

    /// Whether one of those passes `test`.
    pub fn any_earlier_file(self, test: impl Fn(&FileEffect) -> bool) -> bool {
        self.earlier_files().is_some_and(|files| files.iter().any(test))
    }

    pub fn effects(self) -> &'a Effects {
        self.guard.effects
    }

    pub fn script(self) -> &'a Script {
        &self.guard.effects.script
    }

    pub fn site(self) -> &'a Site {
        &self.guard.effects.site
    }

    /// The commands that come before it.
    pub fn earlier(self) -> &'a [Command] {
        &self.script().commands[..self.index]
    }

    /// What it does to files.
    pub fn files(self) -> &'a [FileEffect] {
        self.guard.effects.files_of(self.index)
    }

    /// The command at another index of the same line.
    pub fn at(self, index: usize) -> Self {
        self.guard.call(index)
    }

    /// Whether it runs only if the command at `index` has succeeded.
    pub fn follows_success_of(self, index: usize) -> bool {
        let parent = self.at(index).command.parent;
        self.command.requires(index) && (parent.is_none() || parent == self.command.parent)
    }

    /// Whether it runs only if a `mkdir` has made `folder`.
    pub fn made_folder(self, folder: &Location) -> bool {
        self.any_earlier_file(|file| {
            file.access == Access::Adjust
                && self.at(file.command).name == "mkdir"
                && file.target.location().is_some_and(|made| made.below(folder).is_some())
                && self.follows_success_of(file.command)
        })
    }

    pub fn is_agents_own(self, location: &Location) -> bool {
        guard_common::is_agents_own(location, self.site(), self.guard.facts.transcript_path)
    }

    pub fn is_on(self, rule: &Rule) -> bool {
        self.guard.config.level_of(rule.id) != Some(Level::Off)
    }

    pub fn worst(self, findings: impl IntoIterator<Item = Finding>) -> Option<Finding> {
        Finding::worst(self.guard.config, findings)
    }

    /// Counts `bytes` as read. Once it answers no, the line ends in a question.
    pub fn may_read(self, bytes: usize) -> bool {
        self.guard.text_read.update(|read| read.saturating_add(bytes));
        self.guard.text_read.get() <= MAX_TEXT
    }
}
