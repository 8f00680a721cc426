//! Decides which of a project's hooks run: the files as they are if that state is approved, else the last approved copy.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use super::{Approvals, Project, ProjectFolder, approval, check_scripts};
use crate::base::text;
use crate::model::{Diagnostic, Hook, Source};
use crate::settings::{Settings, Withheld};

/// Far more than real settings hold.
const QUICK_BYTES: u64 = 64 * 1024;

/// How much work a file is worth that nobody has approved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Its hooks and mistakes are to be listed.
    Whole,
    /// It only earns a notice, so a large one is not parsed.
    Quick,
}

/// A settings file as it is on disk.
enum OnDisk {
    Missing,
    Unread,
    Hooks(Vec<Hook>),
}

struct ProjectFile<'a> {
    source: Source,
    path: &'a Path,
    folder: &'a ProjectFolder,
    /// How to approve it.
    trust: &'a str,
}

pub fn add_project(settings: &mut Settings, project: &mut Project, reading: Reading) {
    let folder = &project.folder;
    if project.is_vouched_for {
        for (source, path) in folder.files() {
            settings.add(folder.read_if_present(&path, source));
        }
        return;
    }
    let root = text::visible(&folder.root().to_string_lossy()).into_owned();
    let trust =
        if project.is_nearest { "run `hookcell trust`".into() } else { format!("run `hookcell trust` in {root}") };
    if project.replaces_another {
        let message = format!(
            "The hooks that were approved for {root} belong to a repository that is no longer there, and do not run"
        );
        settings.notices.push(format!("{message}; {trust}"));
        settings.diagnostics.push(Diagnostic::about_file(folder.root(), message, &trust));
    }
    for (source, path) in folder.files() {
        let approvals = project.approvals.as_mut().filter(|approvals| approvals.of(source).next().is_some());
        ProjectFile { source, path: &path, folder, trust: &trust }.add(settings, approvals, reading);
    }
    if let Some(Err(error)) = project.approvals.as_ref().map(Approvals::save_checkout) {
        settings.notices.push(format!("hookcell cannot note which approved hooks are in force: {error}"));
    }
}

impl ProjectFile<'_> {
    fn add(&self, settings: &mut Settings, approvals: Option<&mut Approvals>, reading: Reading) {
        let on_disk = self.read(settings, if approvals.is_some() { Reading::Whole } else { reading });
        let Some(approvals) = approvals else {
            return self.withhold(settings, on_disk, &[]);
        };
        let matching = match &on_disk {
            OnDisk::Hooks(hooks) => approvals.matching(hooks, self.source),
            OnDisk::Missing | OnDisk::Unread => None,
        };
        let Some(state) = matching.or(approvals.in_force(self.source)) else {
            return self.withhold(settings, on_disk, &[]);
        };
        let hooks = match on_disk {
            OnDisk::Hooks(hooks) if matching.is_some() => approvals.sealed(hooks, state),
            changed => {
                let kept = self.or_fault(approvals.hooks_of(state, self.path), settings);
                self.withhold(settings, changed, &kept);
                kept
            }
        };
        let newer = self.or_fault(approvals.newer_guards(state, &hooks, self.path), settings);
        settings.hooks.extend(hooks);
        self.add_newer_guards(settings, newer);
        approvals.set_in_force(self.source, Some(state.id));
    }

    fn read(&self, settings: &mut Settings, reading: Reading) -> OnDisk {
        if reading == Reading::Quick && self.path.metadata().is_ok_and(|file| file.len() > QUICK_BYTES) {
            return OnDisk::Unread;
        }
        match self.folder.read_if_present(self.path, self.source) {
            Ok(None) => OnDisk::Missing,
            Ok(Some(declared)) => {
                settings.diagnostics.extend(declared.diagnostics);
                OnDisk::Hooks(declared.hooks)
            }
            Err(fault) => {
                settings.diagnostics.push(fault);
                OnDisk::Unread
            }
        }
    }

    fn or_fault(&self, approved: io::Result<Vec<Hook>>, settings: &mut Settings) -> Vec<Hook> {
        approved.unwrap_or_else(|error| {
            settings.fault(Diagnostic::about_file(self.path, format!("the file has changed, and {error}"), self.trust));
            Vec::new()
        })
    }

    /// Says that the file is not approved as it is, and lists its hooks that wait. `kept` runs in its place.
    fn withhold(&self, settings: &mut Settings, on_disk: OnDisk, kept: &[Hook]) {
        let is_unread = matches!(on_disk, OnDisk::Unread);
        let waiting = if let OnDisk::Hooks(hooks) = on_disk { hooks } else { Vec::new() };
        let (path, trust) = (self.path.to_string_lossy(), self.trust);
        let shown = text::visible(&path);
        if !kept.is_empty() {
            settings.notices.push(format!(
                "The hooks in {shown} or their files have changed, so the last approved copy stays in force; \
                 {trust} to review the change"
            ));
        } else if is_unread || !waiting.is_empty() {
            settings
                .notices
                .push(format!("The hooks in {shown} are not trusted yet and do not run; {trust} to review them"));
        }
        let in_force: HashSet<String> = kept.iter().map(|hook| approval::meaning(hook).to_string()).collect();
        for hook in waiting {
            if in_force.is_empty() || !in_force.contains(&approval::meaning(&hook).to_string()) {
                settings.withheld.push((hook, Withheld::Untrusted));
            }
        }
    }

    /// A guard whose script is on another branch cannot run, and must not keep anyone from working on this one.
    fn add_newer_guards(&self, settings: &mut Settings, guards: Vec<Hook>) {
        for hook in guards {
            let message = format!("hook \"{}\" is not in this file now, but is in its newest approval", hook.name);
            let fix = format!("it stays in force; to drop it, {}", self.trust);
            settings.diagnostics.push(hook.origin.location.warning(message, fix));
            if check_scripts(&hook, &self.folder.stores).is_ok() {
                settings.hooks.push(hook);
            } else {
                settings.withheld.push((hook, Withheld::ScriptElsewhere));
            }
        }
    }
}
