//! A plugin's hooks, and their approvals.
//!
//! An approval names the hooks as they are spelled, and their scripts by their path in the plugin. So it outlasts an
//! update that changes neither, though each version has a folder of its own.

use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::agents::hosting::{Hosting, Plugin};
use crate::base::{Digest, text};
use crate::model::{CommandHandler, Diagnostic, Handler, Hook, Package, PluginFolders, Seal, Seals, Source};
use crate::os::files;
use crate::settings::hosted;
use crate::settings::{Settings, Withheld, executed_files};
use crate::store::{Stores, fingerprint, versioned};
use crate::trust::approval::{self, Approval};
use crate::trust::record::{ApprovalList, LOCK, is_damage, read_record};

const VERSION: u32 = 1;
const FOLDER: &str = "trust/plugins";

/// A plugin that is switched on, with the hooks that it declares now.
pub struct HostedPlugin {
    pub agent: &'static Hosting,
    pub plugin: Plugin,
    /// As they are spelled, with the plugin's variables not filled in.
    pub hooks: Vec<Hook>,
    record: String,
}

impl HostedPlugin {
    /// `None` if it has no hooks. A file that cannot be read is noted in `problems`.
    pub fn read(
        agent: &'static Hosting,
        plugin: Plugin,
        stores: &Stores,
        problems: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let mut hooks = Vec::new();
        for declared in &plugin.hooks {
            let read = |document| hosted::read(&document, Source::Plugin, agent, stores);
            match declared.open().and_then(|document| document.map(read).transpose()) {
                Ok(declared) => hooks.extend(declared.into_iter().flat_map(|declared| declared.hooks)),
                Err(problem) => problems.push(problem),
            }
        }
        // A project can bring a plugin of any name, which must not inherit its namesake's approval or grants.
        let is_in_project = stores.places.project().is_some_and(|project| plugin.root.starts_with(project));
        let origin = if is_in_project { plugin.root.to_string_lossy().into() } else { plugin.id.clone() };
        let folders = PluginFolders { root: plugin.root.clone(), data: plugin.data.clone() };
        for hook in &mut hooks {
            hook.origin.root = Some(plugin.root.clone());
            let Some(hosted) = &mut hook.origin.hosted else { continue };
            let hosted = Arc::make_mut(hosted);
            hosted.origin = origin.clone();
            hosted.plugin = Some(folders.clone());
        }
        let record = format!("{FOLDER}/{}.json", Digest::of_parts([agent.agent.name.as_bytes(), origin.as_bytes()]));
        (!hooks.is_empty()).then_some(Self { agent, plugin, hooks, record })
    }

    fn approvals(&self, stores: &Stores) -> io::Result<Vec<Approval>> {
        if files::is_missing(&stores.places.state.join(&self.record))? {
            return Ok(Vec::new());
        }
        Ok(read_record::<ApprovalList>(&self.record, VERSION, stores)?.unwrap_or_default().approvals)
    }

    /// Adds its hooks as ones that run if they are approved, and else as ones that wait.
    pub fn add_to(self, settings: &mut Settings, stores: &Stores) {
        let name = text::excerpt(&self.plugin.id);
        let approvals = self.approvals(stores).unwrap_or_else(|error| {
            let message = format!("cannot read the approvals of the plugin {name}: {error}");
            settings.fault(Diagnostic::about_file(&stores.places.state, message, "run `hookcell trust`"));
            Vec::new()
        });
        let Some(approval) = Approval::find(approvals.iter().rev(), &self.hooks, &stores.at(&self.plugin.root)) else {
            let state = if approvals.is_empty() { "are not trusted yet" } else { "or their scripts have changed," };
            let notice =
                format!("The hooks of the plugin {name} {state} and do not run; run `hookcell trust` to review them");
            settings.notices.push(notice);
            let waiting = self.hooks.iter().map(|hook| (self.bound(hook), Withheld::Untrusted));
            return settings.withheld.extend(waiting);
        };
        if !stores.reads_only {
            // A hook that needs the folder fails, and says so.
            let _ = std::fs::create_dir_all(&self.plugin.data);
        }
        let in_place = |name: &str| files::normalize(&self.plugin.root.join(name)).to_string_lossy().into_owned();
        for (hook, seals) in self.hooks.iter().zip(&approval.files) {
            let package = Package::sealed(seals.iter().map(|(name, seal)| (in_place(name), *seal)).collect());
            settings.hooks.push(Hook { package, ..self.bound(hook) });
        }
    }

    /// The hook as it runs from this version's folder.
    fn bound(&self, hook: &Hook) -> Hook {
        let mut hook = Hook { package: Package::default(), ..hook.clone() };
        if let Handler::Command(handler) = &mut hook.handler {
            self.fill_in_variables(handler);
        }
        hook
    }

    fn fill_in_variables(&self, handler: &mut CommandHandler) {
        let (names, plugin) = (&self.agent.plugins, &self.plugin);
        let has_shell = handler.args.is_none();
        let mut fill_in = |placeholder: String, value: &str| {
            for word in std::iter::once(&mut handler.command).chain(handler.args.iter_mut().flatten()) {
                *word = word.replace(&placeholder, value);
            }
        };
        let mut variables = Vec::new();
        for (names, folder) in [(names.root_variables, &plugin.root), (names.data_variables, &plugin.data)] {
            let folder = folder.to_string_lossy();
            // A shell would take any other character for its own, so there it reads the variable itself.
            let is_plain = folder.chars().all(|c| c.is_alphanumeric() || "/._-@+".contains(c));
            for name in names {
                if is_plain || !has_shell {
                    fill_in(format!("${{{name}}}"), &folder);
                }
                variables.push((name.to_string(), folder.to_string()));
            }
        }
        for (key, value) in &plugin.options {
            if !has_shell {
                fill_in(format!("${{user_config.{key}}}"), value);
            }
            let name = key.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            variables.push((format!("{}{name}", names.option_prefix), value.clone()));
        }
        handler.env.extend(variables);
    }

    /// Reads its scripts, for the user to review.
    pub fn propose(self, stores: &Stores) -> io::Result<PluginProposal> {
        let files = self.hooks.iter().map(|hook| self.seal_scripts(hook, stores)).collect::<io::Result<_>>()?;
        let now = Approval::new(Source::Plugin, &self.hooks, files, approval::entries(&self.hooks));
        // What is damaged starts afresh, as nothing else could mend it.
        let earlier = match self.approvals(stores) {
            Err(error) if is_damage(&error) => Vec::new(),
            earlier => earlier?,
        };
        Ok(PluginProposal { hosted: self, now, earlier })
    }

    fn seal_scripts(&self, hook: &Hook, stores: &Stores) -> io::Result<Seals> {
        let mut seals = Seals::new();
        let Handler::Command(handler) = self.bound(hook).handler else { return Ok(seals) };
        // The second look finds a script that is reached by way of `cd`, or of a variable with a default.
        let in_plugin = stores.at(&self.plugin.root);
        let mut scripts = executed_files(&handler, &stores.places);
        scripts.extend(executed_files(&handler, &in_plugin.places).into_iter().filter(|script| script.is_file()));
        for script in scripts {
            let script = files::normalize(&script);
            if let Ok(inside) = script.strip_prefix(&self.plugin.root) {
                seals.insert(format!("./{}", inside.to_string_lossy()), seal_of(&script)?);
            }
        }
        Ok(seals)
    }
}

fn seal_of(script: &Path) -> io::Result<Option<Seal>> {
    match files::open_regular(script) {
        Ok((file, metadata)) => Ok(Some(Seal::new(fingerprint::digest(&file, &metadata, None)?, &metadata, true))),
        Err(error) if files::is_absent(&error) => Ok(None),
        Err(error) => Err(io::Error::new(error.kind(), format!("cannot read {script:?}: {error}"))),
    }
}

/// A plugin's hooks and scripts as they are now.
pub struct PluginProposal {
    pub hosted: HostedPlugin,
    pub now: Approval,
    earlier: Vec<Approval>,
}

impl PluginProposal {
    pub fn is_approved(&self) -> bool {
        self.earlier.iter().any(|approval| approval.id == self.now.id)
    }

    pub fn last_approved(&self) -> Option<&Approval> {
        self.earlier.last()
    }

    pub fn approve(mut self, stores: &Stores) -> io::Result<()> {
        if self.is_approved() {
            return Ok(());
        }
        let state = stores.state()?;
        let _lock = state.lock(LOCK)?;
        self.earlier.push(self.now);
        versioned::write(state, &self.hosted.record, VERSION, &ApprovalList { approvals: self.earlier })
    }
}

/// Forgets the approvals of all plugins, and says whether there were any.
pub fn revoke_plugins(stores: &Stores) -> io::Result<bool> {
    let state = stores.state()?;
    let _lock = state.lock(LOCK)?;
    match state.dir.remove_dir_all(FOLDER) {
        Err(error) if files::is_absent(&error) => Ok(false),
        removed => removed.map(|()| true),
    }
}
