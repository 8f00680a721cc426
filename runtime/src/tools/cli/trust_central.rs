//! The part of `hookcell trust` that is about policies: what they have decided already, and `--into`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use hookcell_protocol::{Capabilities, Grant, PathGrant};
use serde_json::{Map, Value, json};

use super::terminal::{self, BOLD};
use super::{Result, scope::Scope};
use crate::base::{Digest, json, text};
use crate::model::{Handler, Hook, Source};
use crate::os::files;
use crate::runtime::Runtime;
use crate::settings::central::{self, Central, Standing};
use crate::settings::{Settings, Withheld};
use crate::tools::change::{Change, Lock};
use crate::tools::edit::Editor;
use crate::tools::inventory::Approvable;
use crate::trust::central::origin_of;
use crate::trust::{Approval, FileProposal, Policies, Proposal};

/// Takes out of the review what is not the user's to approve. Returns a message for each that may not run.
pub fn leave_to_policy(
    out: &mut impl Write,
    own: &mut Option<Proposal>,
    hosted: &mut Approvable,
    central: &Central,
) -> Result<Vec<String>> {
    let mut approved = Vec::new();
    let mut refused = Vec::new();
    let mut is_open = |name: &str, standing| {
        match standing {
            Standing::Open => return true,
            Standing::Approved => approved.push(name.to_owned()),
            Standing::Refused(why) => refused.push(format!("{name} cannot be approved: {why}")),
        }
        false
    };
    hosted.plugins.retain(|plugin| {
        plugin.hosted.hooks.is_empty() || is_open(&plugin.hosted.plugin.id, central.standing(Some(plugin.digest())))
    });
    for proposal in own.iter_mut().chain(&mut hosted.projects) {
        proposal.files.retain(|file| is_open(&file.path.to_string_lossy(), standing_of(file, central)));
        for file in &mut proposal.files {
            // The user has not seen it.
            file.before
                .take_if(|(before, _)| before.by_policy && file.now.as_ref().is_some_and(|now| now.0.id == before.id));
        }
    }
    approved.iter().try_for_each(|name| writeln!(out, "The policy approves {} as it is.\n", text::visible(name)))?;
    Ok(refused)
}

fn standing_of(file: &FileProposal, central: &Central) -> Standing {
    let Some((now, hooks)) = file.now.as_ref().filter(|(_, hooks)| !hooks.is_empty()) else { return Standing::Open };
    let has_built_in = hooks.iter().any(|hook| matches!(hook.handler, Handler::Builtin(_)));
    match central.standing(Some(now.reviewed().digest)) {
        // Loading has not adopted it, so it is approved for other repositories.
        Standing::Approved if !file.is_unchanged() => Standing::Open,
        Standing::Refused(Withheld::Unapproved) if has_built_in => Standing::Open,
        standing => standing,
    }
}

/// Adds all that is approved here, as it runs now, to the policy. `states` are the project's that were just reviewed.
pub fn record(policy: &Path, states: &[Approval], is_settled: bool, scope: &Scope) -> Result<()> {
    let policy = scope.caller.absolute(policy)?;
    let runtime = scope.load()?;
    let mut out = terminal::stdout();
    let mut entries = entries_of(&runtime, states, &policy);
    if entries.is_empty() {
        return Err("there is nothing to record: no plugin, package or project's file has hooks here. \
                    A plugin counts only on a machine that is locked down"
            .into());
    }
    let known = Editor::open(&policy)?.value();
    for (digest, entry) in &mut entries {
        let mut revoked = known["revokedDigests"].as_array().into_iter().flatten();
        if revoked.any(|revoked| revoked.as_str().and_then(|text| text.parse().ok()) == Some(*digest)) {
            return Err(format!("{policy:?} revokes {}, which is {digest}; remove or update it", entry["name"]).into());
        }
        keep_repositories(entry, &known[central::KEY][digest.to_string()]);
        writeln!(out, "{BOLD}{digest}{BOLD:#}\n    {}", json::terminal_safe(&entry.to_string()))?;
    }
    terminal::confirm(&format!("Let these run for everyone under {policy:?}?"), is_settled, "--yes")?;

    let lock = Lock::take(&[&policy], runtime.stores())?;
    let mut editor = Editor::open(&policy)?;
    // One line for each entry keeps a policy of hundreds quick to read.
    let stand_in = |digest: &Digest| json!(format!("the entry of {digest}"));
    entries.keys().for_each(|digest| editor.set_at(&format!("/{}/{digest}", central::KEY), &stand_in(digest)));
    let fill_in =
        |text: String, (digest, entry): (_, &Value)| text.replace(&stand_in(digest).to_string(), &entry.to_string());
    editor.replace_all(Some(entries.iter().fold(editor.text(), fill_in)));

    let mut read = Settings::default();
    Policies::of_candidate(editor.document(), runtime.stores(), &mut read);
    if let Some(fault) = read.faults.first() {
        return Err(format!("{fault}. Nothing was recorded").into());
    }
    let mut change = Change::default();
    change.push(editor.step());
    change.apply(&lock, |_| Ok(()))?;
    Ok(writeln!(out, "Recorded {} in {policy:?}.", terminal::count(entries.len(), "approval"))?)
}

/// Approving a state in one more repository takes it from none.
fn keep_repositories(entry: &mut Value, before: &Value) {
    let Some(fields) = entry.as_object_mut().filter(|fields| before.is_object() || fields.contains_key("repositories"))
    else {
        return;
    };
    let listed = |entry: Option<&Value>| entry.and_then(Value::as_array).cloned().unwrap_or_default();
    let mut all = listed(before.get("repositories"));
    let added: Vec<Value> = listed(fields.get("repositories")).into_iter().filter(|new| !all.contains(new)).collect();
    all.extend(added);
    if !all.is_empty() {
        fields.insert("repositories".into(), all.into());
    }
}

fn entries_of(runtime: &Runtime, states: &[Approval], policy: &Path) -> BTreeMap<Digest, Value> {
    let (mut of_states, mut of_packages) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    // Local settings are one person's.
    for hook in
        runtime.settings().declared().filter(|hook| !matches!(hook.origin.source, Source::Policy | Source::Local))
    {
        if let Some(reviewed) = hook.origin.reviewed {
            of_states.entry(reviewed.digest).or_default().push(hook);
        }
        if let Some(pinned) = hook.origin.pinned.as_ref().filter(|pinned| pinned.folders.is_some()) {
            of_packages.entry(pinned.pin.sha256).or_default().push(hook);
        }
    }
    let packages = of_packages.iter().map(|(digest, hooks)| (*digest, entry(about_package(hooks[0], policy), hooks)));
    let others = of_states.iter().map(|(digest, hooks)| {
        let state = states.iter().find(|state| state.reviewed().digest == *digest);
        let hosted: Vec<&Hook> = hooks.iter().copied().filter(|hook| hook.origin.hosted.is_some()).collect();
        (*digest, entry(about_state(hooks, state), &hosted))
    });
    packages.chain(others).collect()
}

fn about_package(hook: &Hook, policy: &Path) -> Value {
    let Some(pinned) = &hook.origin.pinned else { return json!({}) };
    let address = &pinned.pin.address;
    let local = pinned.base.join(&address.source);
    let source = if local.exists() { local_source(&files::resolve(&local), policy) } else { address.source.clone() };
    json!({
        "name": pinned.name, "source": source, "path": address.path, "ref": address.reference, "commit": pinned.pin.commit,
    })
}

/// Of this machine's folders, only the policy's own reaches the others.
fn local_source(folder: &Path, policy: &Path) -> String {
    if let Ok(inside) = folder.strip_prefix(files::resolve(policy.parent().unwrap_or(policy))) {
        return format!("./{}", inside.to_string_lossy());
    }
    terminal::warn(&format!(
        "`hookcell policy install` will fail on a machine without {folder:?}; \
         copy that folder beside the policy, and correct the entry's \"source\""
    ));
    folder.to_string_lossy().into()
}

fn about_state(hooks: &[&Hook], state: Option<&Approval>) -> Value {
    let origin = &hooks[0].origin;
    let Some(root) = origin.root.as_deref().filter(|_| origin.source != Source::Plugin) else {
        return json!({"name": origin.hosted.as_ref().map(|hosted| &hosted.origin)});
    };
    let file = origin.entry().file();
    let name = file.strip_prefix(root.parent().unwrap_or(root)).unwrap_or(file).to_string_lossy();
    let has_commands = hooks.iter().any(|hook| matches!(hook.handler, Handler::Command(_)));
    let repository = origin_of(root).filter(|_| has_commands);
    if has_commands && repository.is_none() {
        terminal::warn(&format!(
            "{root:?} has no remote \"origin\", so the commands of {name} will run in any project that has a copy"
        ));
    }
    let unpinned: Vec<_> =
        state.iter().flat_map(|state| &state.unpinned).map(|left| [&left.file, &left.command]).collect();
    json!({
        "name": name, "repositories": repository.map(|repository| [repository]),
        "unpinned": (!unpinned.is_empty()).then_some(unpinned),
    })
}

/// What the first hook has stands for all, and each other hook gets the keys in which it differs.
fn entry(about: Value, hooks: &[&Hook]) -> Value {
    let mut fields = if let Value::Object(fields) = about { fields } else { Map::new() };
    if let Some(first) = hooks.iter().find(|hook| hook.rules.sandbox.is_some()).or(hooks.first()) {
        let shared = grants_of(first);
        let mut own = Map::new();
        for hook in hooks {
            let mut differing = grants_of(hook);
            differing.retain(|key, value| shared.get(key) != Some(value));
            own.extend(
                central::key_of(hook).filter(|_| !differing.is_empty()).map(|key| (key.into(), differing.into())),
            );
        }
        fields.extend(shared.into_iter().filter(|(_, value)| says_something(value)));
        fields.insert("hooks".into(), json!((!own.is_empty()).then_some(own)));
    }
    fields.retain(|_, value| !value.is_null());
    fields.into()
}

fn says_something(value: &Value) -> bool {
    *value != json!([]) && *value != json!(false)
}

fn grants_of(hook: &Hook) -> Map<String, Value> {
    let mut keys = Map::new();
    let is_command = matches!(hook.handler, Handler::Command(_));
    if let Some(granted) = hook.capabilities().filter(|_| !matches!(hook.handler, Handler::Builtin(_))) {
        // A confined command of a plugin or a package has its state anyway.
        let given = granted.grants().iter().filter(|grant| !is_command || **grant != Grant::Write(PathGrant::State));
        let mut granted = json!(given.cloned().collect::<Capabilities>());
        granted.as_object_mut().into_iter().for_each(|kinds| kinds.retain(|_, value| says_something(value)));
        keys.insert("capabilities".into(), granted);
    }
    keys.insert("without".into(), json!(hook.rules.without.entries().iter().collect::<BTreeSet<_>>()));
    if is_command {
        keys.insert("unconfined".into(), hook.rules.sandbox.is_none().into());
    }
    keys
}
