//! An administrator's policy. Nothing that comes after it can loosen it, not even another policy.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookcell_protocol::{Capabilities, Capability, Grant, PathGrant};
use jsonc_parser::ast::Object;

use super::policy_places::for_policy;
use crate::base::{Digest, text};
use crate::model::{Diagnostic, Document, Handler, Hook, Hosted, Module, Sandbox, Source, jsonc};
use crate::os::{files, users};
use crate::settings::capabilities::default_grants;
use crate::settings::central::{Leeway, Rulings};
use crate::settings::hosted::grants;
use crate::settings::keys::{PolicyKeys, appears_twice};
use crate::settings::{AuditKeys, Settings, Withheld, file};
use crate::store::{Stores, fingerprint};

pub const SYSTEM_FILE: &str = "/etc/hookcell/policy.json";
/// The folder beside it in which `hookcell policy install` keeps the components that it pins.
pub const MODULES: &str = "modules";

/// In order of rank. Each binds the hooks of those after it, and all hooks that are no policy's.
#[derive(Debug, Default)]
pub struct Policies {
    all: Vec<Policy>,
    system_digest: Option<Digest>,
}

#[derive(Debug)]
struct Policy {
    document: Arc<Document>,
    keys: PolicyKeys,
}

impl Policies {
    /// Adds the policies' own hooks to `settings`. A policy that cannot be trusted or read is a fault there.
    pub fn read(added: &[PathBuf], stores: &Stores, settings: &mut Settings) -> Self {
        let mut policies = Self::default();
        let added = added.iter().map(|path| jsonc::read_named(path, &stores.places.caller));
        for document in policies.open_system_file().into_iter().chain(added) {
            policies.add(document, stores, settings);
        }
        policies
    }

    /// One that is not in force, by itself and with all of its mistakes.
    pub fn of_candidate(document: Arc<Document>, stores: &Stores, settings: &mut Settings) -> Self {
        let mut policies = Self::default();
        policies.add(Ok(document), stores, settings);
        check_approved(settings);
        policies
    }

    fn add(&mut self, document: Result<Arc<Document>, Diagnostic>, stores: &Stores, settings: &mut Settings) {
        match document.and_then(|document| Policy::read(document, stores, settings)) {
            Ok(policy) => self.all.push(policy),
            Err(fault) => settings.fault(fault),
        }
    }

    fn open_system_file(&mut self) -> Option<Result<Arc<Document>, Diagnostic>> {
        let path = Path::new(SYSTEM_FILE);
        if path.parent()?.symlink_metadata().is_err_and(|error| files::is_absent(&error)) {
            return None;
        }
        let bytes = jsonc::bytes_if_present(path);
        self.system_digest = bytes.as_ref().and_then(|bytes| bytes.as_ref().ok()).map(Digest::of);
        match check_owners(path) {
            Ok(()) => bytes.map(|bytes| jsonc::decode(path, bytes)),
            Err(fault) => Some(Err(fault)),
        }
    }

    /// Of the very bytes of the system's file, whether or not they make a policy.
    pub fn system_digest(&self) -> Option<Digest> {
        self.system_digest
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// That of the highest policy which has one.
    pub fn audit(&self) -> Option<&AuditKeys> {
        self.all.iter().find_map(|policy| policy.keys.audit.as_ref())
    }

    pub fn require_sandbox(&self) -> bool {
        self.all.iter().any(|policy| policy.keys.require_sandbox == Some(true))
    }

    /// The highest policy that speaks of the hook decides.
    pub fn says_unconfined(&self, hosted: &Hosted) -> bool {
        self.all.iter().find_map(|policy| policy.keys.hosted.as_ref()?.unconfined(hosted)) == Some(true)
    }

    /// The key with which a policy keeps every hosted hook from running unconfined.
    pub fn key_against_unconfined(&self) -> Option<&'static str> {
        if self.require_sandbox() {
            return Some("requireSandbox");
        }
        self.all.iter().any(|policy| policy.keys.confine_commands == Some(true)).then_some("confineCommands")
    }

    /// A policy's hook can be excepted only if that policy says so.
    pub fn allow_exceptions_to(&self, hook: &Hook) -> bool {
        self.all.iter().filter(|policy| policy.declares(hook)).all(|policy| policy.keys.allow_exceptions == Some(true))
    }

    fn binding<'a>(&'a self, hook: &'a Hook) -> impl Iterator<Item = &'a Policy> {
        self.all.iter().take_while(|policy| !policy.declares(hook))
    }

    /// Asked again of the very bytes that are about to run.
    pub fn check_digest(&self, hook: &Hook, digest: Digest) -> Result<(), Withheld> {
        let own = self.all.iter().find(|policy| policy.declares(hook));
        let mut revocations = self.binding(hook).chain(own).filter_map(|policy| policy.keys.revoked.as_ref());
        if revocations.any(|revoked| revoked.contains(&digest)) {
            return Err(Withheld::Revoked);
        }
        let mut lists = self.binding(hook).filter_map(|policy| policy.keys.allowed.as_ref());
        if lists.all(|allowed| allowed.contains(&digest)) { Ok(()) } else { Err(Withheld::NotAllowed) }
    }

    /// Gives a hook that is approved its grants, and says why one that is revoked or lacks approval does not run.
    fn apply_central(&self, hook: &mut Hook, settings: &mut Settings, stores: &Stores) -> Result<(), Withheld> {
        let rank = self.binding(hook).count();
        let binding = settings.central.above(rank);
        match hook.handler {
            Handler::Builtin(_) => return Ok(()),
            // It is a mistake in the user's own settings, which may hide a built-in guard.
            Handler::Invalid(_) if hook.origin.reviewed.is_none() && hook.origin.pinned.is_none() => return Ok(()),
            _ if settings.central.above(rank + 1).revokes(hook) => return Err(Withheld::Revoked),
            _ => {}
        }
        let Some(digest) = binding.approving(hook) else {
            return if binding.is_required() { Err(Withheld::Unapproved) } else { Ok(()) };
        };
        // A project's approved state holds the grants of its packages.
        let is_granted_already = hook.origin.pinned.as_ref().is_some_and(|pinned| pinned.pin.sha256 != digest);
        // Any clone can name a package, and its scripts may run that clone's code.
        let is_projects_package = hook.origin.pinned.is_some() && hook.origin.source.is_in_project();
        let is_untrusted = is_projects_package && hook.origin.reviewed.is_none();
        let leeway = Leeway {
            keeps_users_without: !binding.is_required() && !is_untrusted,
            may_be_unconfined: self.key_against_unconfined().is_none() && !is_projects_package,
        };
        if let Some(entry) = binding.entry(digest).filter(|_| !is_granted_already)
            && let Err(mistake) = entry.and_then(|(entry, at)| entry.grant(hook, leeway, &at, &stores.places))
        {
            if settings.faults.iter().all(|known| known.location.span != mistake.location.span) {
                settings.fault(unkept(mistake));
            }
            return Err(Withheld::Unapproved);
        }
        Ok(())
    }

    /// Takes out the hooks and the capabilities that a policy forbids.
    pub fn enforce(&self, settings: &mut Settings, stores: &Stores) {
        if self.all.is_empty() {
            return;
        }
        let lists_digests =
            self.all.iter().any(|policy| policy.keys.allowed.is_some() || policy.keys.revoked.is_some());
        for mut hook in std::mem::take(&mut settings.hooks) {
            let centrally = self.apply_central(&mut hook, settings, stores);
            let confines = self.binding(&hook).any(|policy| policy.keys.confine_commands == Some(true));
            if confines && matches!(hook.handler, Handler::Command(_)) {
                hook.rules.sandbox.get_or_insert_with(|| Sandbox { capabilities: default_grants(), hidden: None });
                grants::add_state(&mut hook);
            }
            let needs_sandbox = self.binding(&hook).any(|policy| policy.keys.require_sandbox == Some(true));
            let verdict = match &hook.handler {
                Handler::Command(_) if needs_sandbox && hook.rules.sandbox.is_none() => Err(Withheld::Unsandboxed),
                Handler::Wasm(handler) if lists_digests => {
                    digest_of(&handler.module, stores).map_or(Ok(()), |digest| self.check_digest(&hook, digest))
                }
                _ => Ok(()),
            };
            if let Err(why) = centrally.and(verdict) {
                let message = format!("hook \"{}\" does not run: {why}", hook.name);
                let fix = "remove it, or ask your administrator";
                settings.diagnostics.push(hook.origin.location.warning(message, fix));
                settings.withheld.push((hook, why));
                continue;
            }
            // A built-in guard's one grant is its redaction, and to lose that would loosen things.
            if !matches!(hook.handler, Handler::Builtin(_)) {
                self.deny_capabilities(&mut hook, &mut settings.diagnostics);
            }
            settings.hooks.push(hook);
        }
    }

    fn deny_capabilities(&self, hook: &mut Hook, diagnostics: &mut Vec<Diagnostic>) {
        let denied: Vec<Capability> =
            self.binding(hook).flat_map(|policy| policy.keys.denied.iter().flatten().map(|key| key.0)).collect();
        for capability in denied {
            if strip(hook, capability) {
                let name = &hook.name;
                let message =
                    format!("hook \"{name}\" runs without \"{capability}\": the policy denies it (deniedCapabilities)");
                diagnostics.push(hook.origin.location.warning(message, "remove the grant, or ask your administrator"));
            }
            hook.rules.denied.push(capability);
        }
    }
}

impl Policy {
    /// Unlike in settings, every mistake is a fault: it may be a rule that is not being kept. The rest still counts.
    fn read(document: Arc<Document>, stores: &Stores, settings: &mut Settings) -> Result<Self, Diagnostic> {
        let (rulings, document) = Rulings::take_from(document);
        let root = jsonc::parse(&document)?;
        let mut mistakes = Vec::new();
        let mut keys = read_keys(&root, &document, &mut mistakes);
        let mut declared = file::read(&document, Source::Policy, &for_policy(stores))?;
        settings.central.push(rulings, &mut keys);
        if document.path == Path::new(SYSTEM_FILE) {
            declared.hooks.iter_mut().for_each(use_stored_module);
        }
        settings.hooks.extend(declared.hooks);
        for mistake in mistakes.into_iter().chain(declared.diagnostics) {
            settings.fault(unkept(mistake));
        }
        Ok(Self { document: Arc::clone(&document), keys })
    }

    fn declares(&self, hook: &Hook) -> bool {
        Arc::ptr_eq(&self.document, &hook.origin.entry().document)
    }
}

fn unkept(mistake: Diagnostic) -> Diagnostic {
    let message = format!("the policy cannot be kept as written: {}", mistake.message);
    Diagnostic { is_error: true, message, ..mistake }
}

/// Makes a fault of each mistake in `approved`. A single event finds only those in the entries that it needs.
pub fn check_approved(settings: &mut Settings) {
    for mistake in settings.central.mistakes() {
        settings.fault(unkept(mistake));
    }
}

pub fn stored_module(digest: Digest) -> PathBuf {
    Path::new(SYSTEM_FILE).with_file_name(MODULES).join(format!("{digest}.wasm"))
}

fn use_stored_module(hook: &mut Hook) {
    if let Handler::Wasm(handler) = &mut hook.handler
        && let Some(stored) = handler.module.pin.map(stored_module).filter(|stored| stored.is_file())
    {
        Arc::make_mut(handler).module.path = stored;
    }
}

/// Says whether the hook lost anything.
fn strip(hook: &mut Hook, capability: Capability) -> bool {
    let Some(sandbox) = &mut hook.rules.sandbox else { return false };
    let granted = sandbox.capabilities.grants();
    let kept: Capabilities = granted.iter().filter(|grant| !falls_under(grant, capability)).cloned().collect();
    // Nobody gave a hosted hook its state, so there is no grant to remove.
    let was_given = |grant: &Grant| {
        (hook.origin.hosted.is_none() && hook.origin.pinned.is_none()) || *grant != Grant::Write(PathGrant::State)
    };
    let lost_some = granted.iter().any(|grant| falls_under(grant, capability) && was_given(grant));
    sandbox.capabilities = kept;
    lost_some
}

/// Whether denying the capability takes the grant away.
fn falls_under(grant: &Grant, denied: Capability) -> bool {
    match grant {
        // Writing includes reading, but a hook's own state shows it nothing new.
        Grant::Write(place) if denied == Capability::Read => *place != PathGrant::State,
        Grant::Hide(_) => false,
        Grant::Read(_)
        | Grant::Write(_)
        | Grant::Env(_)
        | Grant::Net(_)
        | Grant::Exec(_)
        | Grant::Approve
        | Grant::Rewrite
        | Grant::Export(_) => grant.capability() == denied,
    }
}

fn digest_of(module: &Module, stores: &Stores) -> Option<Digest> {
    module.required_digest().or_else(|| fingerprint::of_module(module.file()?, stores).ok())
}

fn read_keys(root: &Object<'_>, document: &Arc<Document>, mistakes: &mut Vec<Diagnostic>) -> PolicyKeys {
    let mut keys = PolicyKeys::default();
    for (at, property) in root.properties.iter().enumerate() {
        let key = property.name.as_str();
        let location = jsonc::locate(document, &property.name);
        if matches!(key, "hooks" | "packages" | "$schema") {
            continue;
        }
        if !PolicyKeys::NAMES.contains(&key) {
            let fix = format!("use only hooks, packages, {}", PolicyKeys::NAMES.join(", "));
            mistakes.push(location.error(format!("unknown key \"{}\"", text::excerpt(key)), fix));
        } else if root.properties[..at].iter().any(|earlier| earlier.name.as_str() == key) {
            mistakes.push(appears_twice(key, &location));
        } else if let Some(inner) = property.value.as_object().and_then(jsonc::repeated_key) {
            mistakes.push(appears_twice(inner.as_str(), &jsonc::locate(document, inner)));
        } else if let Err(bad) = keys.set(key, &property.value) {
            mistakes.push(bad.at(&jsonc::locate(document, &property.value), key));
        }
    }
    keys
}

/// Whoever can write a name on the way to the file can replace or delete it.
pub fn check_owners(path: &Path) -> Result<(), Diagnostic> {
    let Some(step) = exposed_step(path) else { return Ok(()) };
    let message = format!("someone other than root can write {step:?}, so the policy cannot be trusted");
    Err(Diagnostic::about_file(path, message, "an administrator must make it root's, and writable by root alone"))
}

/// A name on the way to `path` that someone other than root can change.
pub fn exposed_step(path: &Path) -> Option<PathBuf> {
    step_that_fails(path, |step, metadata| users::is_roots(metadata) || users::is_outsiders(step, metadata))
}

/// The last name on the way to `path` that fails the test.
pub(super) fn step_that_fails(path: &Path, is_safe: impl Fn(&Path, &Metadata) -> bool) -> Option<PathBuf> {
    let mut failed = None;
    files::resolve_noting(path, |step, _| {
        if step.symlink_metadata().is_ok_and(|metadata| !is_safe(step, &metadata)) {
            failed = Some(step.to_owned());
        }
    });
    failed
}
