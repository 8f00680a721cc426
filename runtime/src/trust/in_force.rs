//! Decides which of a project's hooks run: the files as they are if that state is approved, else the last approved copy.

use std::io;
use std::path::Path;

use hookcell_protocol::EventKind;

use super::central::{ASK_ADMINISTRATOR, Committed, RUN_TRUST};
use super::{Approval, Approvals, Project, ProjectFolder, approval, check_scripts, packages};
use crate::base::{Digest, text};
use crate::model::{Diagnostic, Handler, Hook, Mode, Reviewed, Source};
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
            let first = settings.hooks.len();
            settings.add(folder.read_if_present(&path, source));
            if source == Source::Project && !settings.central.is_silent() {
                let hooks = &mut settings.hooks[first..];
                let digest = Committed::read(hooks, folder).map(|state| state.digest(&settings.central));
                mark(hooks, digest);
            }
        }
        return;
    }
    let root = text::visible(&folder.root().to_string_lossy()).into_owned();
    let trust = match (settings.central.is_required(), project.is_nearest) {
        (true, _) => ASK_ADMINISTRATOR.into(),
        (false, true) => RUN_TRUST.into(),
        (false, false) => format!("{RUN_TRUST} in {root}"),
    };
    if let Some(approvals) = &mut project.approvals {
        approvals.keep_upheld(&settings.central);
    }
    if project.replaces_another {
        let message = format!(
            "The hooks that were approved for {root} belong to a repository that is no longer there, and do not run"
        );
        settings.notices.push(format!("{message}; {trust}"));
        settings.diagnostics.push(Diagnostic::about_file(folder.root(), message, &trust));
    }
    for (source, path) in folder.files() {
        ProjectFile { source, path: &path, folder, trust: &trust }.add(settings, &mut project.approvals, reading);
    }
    if let Some(Err(error)) = project.approvals.as_ref().map(Approvals::save_checkout) {
        settings.notices.push(format!("hookcell cannot note which approved hooks are in force: {error}"));
    }
}

/// Whether it checks its scripts at each run, and the user hears what it finds.
fn is_heard(hook: &Hook) -> bool {
    let kind = EventKind::from_name(&hook.event);
    let is_answer_shown = !matches!(kind, None | Some(EventKind::SessionEnd | EventKind::Notification));
    matches!(hook.handler, Handler::Command(_)) && hook.mode == Mode::Enforce && !hook.background && is_answer_shown
}

/// For hooks that run with no stored approval.
fn mark(hooks: &mut [Hook], digest: Option<Digest>) {
    for hook in hooks {
        hook.origin.reviewed = digest.map(|digest| Reviewed { digest, by_policy: false });
    }
}

impl ProjectFile<'_> {
    fn add(&self, settings: &mut Settings, approvals: &mut Option<Approvals>, reading: Reading) {
        let has_states = approvals.as_ref().is_some_and(|approvals| approvals.of(self.source).next().is_some());
        let mut on_disk = self.read(settings, if has_states { Reading::Whole } else { reading });
        let mut matching = None;
        if let OnDisk::Hooks(hooks) = &mut on_disk {
            let find = |approvals: &Option<Approvals>| {
                approvals.as_ref()?.matching(hooks, self.source).map(|state| (state.id, state.reviewed()))
            };
            matching = find(approvals);
            if matching.is_none_or(|(_, state)| !settings.central.upholds(state))
                && let Some(digest) = self.adopt(hooks, approvals, settings)
            {
                if self.folder.stores.reads_only {
                    mark(hooks, Some(digest));
                    return settings.hooks.append(hooks);
                }
                matching = find(approvals);
            }
        }
        let Some(approvals) = approvals else {
            return self.withhold(settings, on_disk, &[]);
        };
        let matching = matching.and_then(|(id, _)| approvals.of(self.source).find(|state| state.id == id));
        let Some(state) = matching.or(approvals.in_force(self.source)) else {
            return self.withhold(settings, on_disk, &[]);
        };
        let hooks = match on_disk {
            OnDisk::Hooks(hooks) if matching.is_some() => approvals.sealed(hooks, state),
            OnDisk::Hooks(hooks) if self.has_only_edited_scripts(&hooks, state) => {
                for hook in state.with_changed_files(&hooks, &self.folder.stores) {
                    let notice =
                        format!("A script of hook \"{}\" has changed since it was approved; {}", hook.name, self.trust);
                    settings.notices.push(notice.clone());
                    settings.left_to_hooks.push(notice);
                }
                approvals.sealed(hooks, state)
            }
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

    /// Each such hook says so itself when it is due, so the file needs no notice of its own.
    fn has_only_edited_scripts(&self, hooks: &[Hook], state: &Approval) -> bool {
        Approval::of_entries([state], hooks).next().is_some()
            && state.with_changed_files(hooks, &self.folder.stores).all(is_heard)
    }

    /// Adds the file's state to `approvals`, and returns its digest, if a policy approves it.
    fn adopt(&self, hooks: &[Hook], approvals: &mut Option<Approvals>, settings: &mut Settings) -> Option<Digest> {
        if self.source != Source::Project || !settings.central.approves_any() {
            return None;
        }
        let adopted = Committed::read(hooks, self.folder)?.adopt(&settings.central).transpose()?;
        match adopted.and_then(|digest| Ok((digest, Approvals::read(self.folder)?))) {
            Ok((digest, read)) => {
                approvals.insert(read).keep_upheld(&settings.central);
                Some(digest)
            }
            Err(error) => {
                let message = format!("cannot keep the state that the policy approves: {error}");
                settings.fault(Diagnostic::about_file(self.path, message, "run `hookcell doctor`"));
                None
            }
        }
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
        let mut waiting = if let OnDisk::Hooks(hooks) = on_disk { hooks } else { Vec::new() };
        let mut ready = Vec::new();
        waiting.retain(|hook| {
            let is_ready =
                packages::needs_no_trust(hook, kept.iter().chain(&ready), &settings.central, &self.folder.stores);
            ready.extend(is_ready.then(|| hook.clone()));
            !is_ready
        });
        settings.hooks.extend(ready);
        let path = self.path.to_string_lossy();
        let trust = self.trust;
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
        settings
            .withheld
            .extend(approval::other_than(kept, waiting).into_iter().map(|hook| (hook, Withheld::Untrusted)));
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
