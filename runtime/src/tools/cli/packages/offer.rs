//! One version of a package on its way into a settings file: what it is granted, what is shown, and the change.
//!
//! Its files are in the store before the settings name them, and the old ones stay there. So at every moment, and after a
//! kill at any, one whole version is in force.

use std::io::{self, Write};
use std::sync::Arc;

use super::super::Result;
use super::super::confine::{Accept, review, unconfined};
use super::super::destination::SettingsFile;
use super::super::terminal::{self, count};
use super::show;
use crate::backend::confine::obstacle;
use crate::base::text;
use crate::model::{Diagnostic, Handler, Hook, Pin, Pinned, PluginFolders, Source, Without};
use crate::pipeline::doubt;
use crate::runtime::Runtime;
use crate::settings::central::{Central, Standing};
use crate::settings::pinned::contents::Contents;
use crate::settings::{Settings, Withheld};
use crate::tools::lint;
use crate::tools::packages::overview::Overview;
use crate::tools::packages::terms::{self, Term, Terms};
use crate::tools::packages::{Staged, entry};
use crate::trust;

pub struct Offer<'a> {
    pub name: String,
    pub pin: Pin,
    pub staged: Staged,
    /// The entry that it replaces.
    pub old: Option<Arc<Pinned>>,
    pub is_unconfined: bool,
    pub accept: Accept,
    pub file: &'a SettingsFile,
    pub runtime: &'a Runtime,
}

impl Offer<'_> {
    /// Shows it, asks, and pins it.
    pub fn settle(mut self) -> Result<()> {
        let mut out = terminal::stdout();
        let places = &self.file.stores.places;
        let written = self.contents()?;
        let about = Overview::of(&self.staged.root);
        let request = terms::requested_by(&written.hooks).map_err(|problem| self.inside(&problem))?;
        show::heading(&mut out, &self.name, &self.pin, &about)?;
        let old_root =
            self.old.as_ref().and_then(|old| trust::packages::find(old, self.file.source, &self.file.stores).ok());
        let held = self.old.as_deref().map(terms::of_entry);
        if held.is_none() {
            show::hooks(&mut out, &written.hooks)?;
            self.offer_way_out(&written.hooks)?;
        }
        let terms = match (&request, &held) {
            (None, held) if self.is_unconfined => held.clone().unwrap_or_else(terms::usual),
            (Some(request), None) => self.accepted_of(request)?,
            (Some(request), Some(held)) => self.revised(held, request),
            (None, held) => self.reviewed(held.clone().unwrap_or_else(terms::usual))?,
        };
        if let Some(held) = &held {
            show::changed_terms(&mut out, held, &terms, places)?;
            show::changed_code(&mut out, old_root.as_deref(), &self.staged.root)?;
            self.require_no_wider(held, &terms)?;
        } else if request.is_none() && !self.is_unconfined {
            show::terms(&mut out, "Its hooks will share these grants:", &terms, places)?;
        }
        let hooks = self.hooks_under(&terms)?;
        for hook in hooks.iter().filter(|_| self.accept != Accept::Asking || terminal::has_person()) {
            self.prepare(hook, request.is_some())?;
        }
        self.require_no_more_broken(&hooks)?;
        about.own_copies(&self.name, &self.file.stores).iter().for_each(|copy| terminal::warn(copy));
        self.confirm()?;
        let refused = self.refused_secrets(&(&terms - &held.unwrap_or_default()))?;
        self.save(&(&terms - &refused))
    }

    /// On a machine that cannot confine, the question to a person becomes whether its scripts may run unconfined.
    fn offer_way_out(&mut self, hooks: &[Hook]) -> io::Result<()> {
        let has_scripts = hooks.iter().any(|hook| matches!(hook.handler, Handler::Command(_)));
        if self.is_unconfined || !has_scripts || obstacle().is_none() {
            return Ok(());
        }
        let may_be_let_out =
            self.file.source == Source::User && self.runtime.policies().key_against_unconfined().is_none();
        self.is_unconfined = may_be_let_out && self.accept == Accept::Asking && terminal::has_person();
        writeln!(terminal::stdout(), "This machine cannot confine scripts, so they run only if a person lets them out.")
    }

    /// A mistake in its hooks may be a lost guard.
    fn contents(&self) -> Result<Contents> {
        let contents = Contents::read(&self.staged.root, self.file.source, &self.file.stores);
        let contents = contents.map_err(|problem| self.inside(&problem))?;
        match contents.diagnostics.iter().find(|problem| problem.is_error) {
            Some(problem) => Err(self.inside(problem).into()),
            None => Ok(contents),
        }
    }

    /// The folder that a problem names is about to vanish.
    fn inside(&self, problem: &Diagnostic) -> String {
        problem.to_string().replace(&*self.staged.root.to_string_lossy(), &self.name)
    }

    fn accepted_of(&self, request: &Terms) -> Result<Terms> {
        let places = &self.file.stores.places;
        let is_sandboxed = !self.is_unconfined && obstacle().is_none();
        let title = if is_sandboxed { "Its hooks are sandboxed, and ask for this:" } else { "It asks for this:" };
        show::terms(&mut terminal::stdout(), title, request, places)?;
        let mut accepted = request.clone();
        accepted.retain(|term| self.accept != Accept::Harmless || show::is_harmless(term, places));
        let declined = request.len() - accepted.len();
        if declined > 0 {
            terminal::warn(&format!(
                "{} was not given {}, and may not work without; read it, then add it again with --accept-all",
                self.name,
                count(declined, "marked request")
            ));
        }
        Ok(accepted)
    }

    /// What the user has granted or declined stays so, as far as the request has not changed.
    fn revised(&self, held: &Terms, request: &Terms) -> Terms {
        let asked_before = terms::requested_by(&self.old_hooks()).ok().flatten().unwrap_or_default();
        let kept =
            held.iter().filter(|term| term.narrows() || request.contains(*term) || !asked_before.contains(*term));
        let added = request.iter().filter(|term| self.accept == Accept::All || !asked_before.contains(*term));
        kept.chain(added).cloned().collect()
    }

    /// Plays a session to its hooks, and adds what they are found to need.
    fn reviewed(&self, mut terms: Terms) -> Result<Terms> {
        if self.accept == Accept::Asking && !terminal::has_person() {
            return Ok(terms);
        }
        let hooks = self.hooks_under(&terms)?;
        let needs = review::of_package(&hooks, self.old.is_none(), self.accept, self.runtime)?;
        let needs = needs.ok_or(terminal::DECLINED)?;
        terms.extend(needs.accepted);
        // To leave out what only the new version needs would hinder a guard that works today.
        if self.accept == Accept::Harmless && !needs.declined.is_empty() && self.old.is_some() {
            let lacked_before = review::proposed_for(&self.old_hooks(), self.runtime)?;
            terms.extend(&needs.declined - &lacked_before);
        }
        Ok(terms)
    }

    /// Those of the version that it replaces. None if that is missing.
    fn old_hooks(&self) -> Vec<Hook> {
        self.replaced().filter(|hook| !hook.origin.stands_in()).cloned().collect()
    }

    /// The hooks in force that come from the entry that it replaces, or stand in for it.
    fn replaced(&self) -> impl Iterator<Item = &Hook> {
        let is_replaced = |pinned: &Pinned| pinned.name == self.name && pinned.entry.file() == self.file.path;
        self.runtime.settings().hooks.iter().filter(move |hook| hook.origin.pinned.as_deref().is_some_and(is_replaced))
    }

    fn require_no_wider(&self, held: &Terms, terms: &Terms) -> Result<()> {
        let is_within = |term: &Term| {
            let is_included = matches!(term, Term::Grant(grant) if terms::capabilities(held).includes(grant));
            held.contains(term) || term.narrows() || (is_included && show::is_harmless(term, &self.file.stores.places))
        };
        if self.accept == Accept::Harmless && !terms.iter().all(is_within) {
            let fix = "read it, then pass --accept-all";
            return Err(format!("{} needs wider grants, so nothing was changed; {fix}", self.name).into());
        }
        Ok(())
    }

    /// What keeps it from running, or from being called.
    fn mistakes_in(&self, hook: &Hook) -> Vec<Diagnostic> {
        let places = &self.file.stores.places;
        let found = lint::entry(hook, places).into_iter().chain(lint::scripts(hook, places));
        found.filter(|found| found.is_error).collect()
    }

    /// Nobody reads a warning under `--yes`, and a guard that works would be gone.
    fn require_no_more_broken(&self, hooks: &[Hook]) -> Result<()> {
        let is_broken =
            |hook: &&Hook| matches!(hook.handler, Handler::Invalid(_)) || !self.mistakes_in(hook).is_empty();
        let broken = |hooks: &[Hook]| hooks.iter().filter(is_broken).count();
        let old = self.old_hooks();
        if self.accept == Accept::Harmless && !old.is_empty() && broken(hooks) > broken(&old) {
            let name = &self.name;
            let fix = "tell its author, or pass --accept-all";
            return Err(format!("a hook of the new {name} would not run, so nothing was changed; {fix}").into());
        }
        Ok(())
    }

    /// A package that lacks a policy's approval may be added, for its review. It may not replace one that runs.
    fn binding_approvals(&self) -> Central {
        let central = &self.runtime.settings().central;
        let is_unapproved = central.standing(Some(self.pin.sha256)) == Standing::Refused(Withheld::Unapproved);
        // A project's last approved state stays in force.
        if is_unapproved && (self.file.source.is_in_project() || self.replaced().next().is_none()) {
            terminal::warn("it will not run until the policy approves it (requireApproval); ask your administrator");
            return Central::default();
        }
        central.clone()
    }

    /// The hooks as they would run, from the staged files.
    fn hooks_under(&self, terms: &Terms) -> Result<Vec<Hook>> {
        let editor = self.file.open()?.editor;
        entry::write(&editor, &self.name, &self.pin, terms, self.is_unconfined);
        let Some((stand_in, pinned)) = entry::read(&editor, &self.name, self.file.source, &self.file.stores)? else {
            return Err(format!("{:?} has a bad entry for {}; run `hookcell check`", self.file.path, self.name).into());
        };
        let data = trust::packages::data_folder(&pinned, &self.file.stores.places.state);
        let hooks =
            self.contents()?.bound(&stand_in.origin, &pinned, &PluginFolders { root: self.staged.root.clone(), data });
        let mut settings = Settings { hooks, central: self.binding_approvals(), ..Settings::default() };
        self.runtime.policies().enforce(&mut settings, &self.file.stores);
        if let Some((hook, why)) = settings.withheld.first() {
            let fix = "ask your administrator";
            return Err(format!("its hook {} would not run, so nothing was changed: {why}; {fix}", hook.name).into());
        }
        Ok(settings.hooks)
    }

    /// Compiles a component, which the first event would otherwise wait for, and tells of what will not work.
    fn prepare(&self, hook: &Hook, has_request: bool) -> Result<()> {
        if let Some(handler) = hook.handler.as_wasm() {
            let compiled = terminal::wait_for(&format!("Compiling {}", hook.name), self.runtime.component(handler))?;
            let unusable = |failure| self.inside(&hook.origin.location.error(format!("{failure}"), "ask its author"));
            compiled.map_err(unusable)?;
        }
        for problem in self.mistakes_in(hook).into_iter().chain(lint::confinement(hook)) {
            terminal::warn(&self.inside(&problem));
        }
        // A review has said so already.
        if has_request && doubt::unhosted(hook).is_some() && !hook.rules.without.has(Without::HOSTING) {
            let name = &hook.name;
            let package = shlex::try_quote(&self.name)?;
            terminal::warn(&format!("its hook {name} does not run; settle that with `hookcell confine {package}`"));
        }
        Ok(())
    }

    fn confirm(&self) -> Result<()> {
        let name = text::visible(&self.name);
        if self.is_unconfined {
            if self.accept != Accept::Asking || !terminal::has_person() {
                let fix = "run this on a terminal, with no flag";
                return Err(format!("only a person can let new code of {name} run unconfined; {fix}").into());
            }
            return terminal::confirm(&unconfined::question(&name), false, "");
        }
        let question = format!("{} {name}?", if self.old.is_some() { "Update" } else { "Add" });
        terminal::confirm(&question, self.accept != Accept::Asking, "--yes or --accept-all")
    }

    /// No flag grants a secret. So under one, a person is asked about each secret among the `new` terms.
    fn refused_secrets(&self, new: &Terms) -> Result<Terms> {
        let places = &self.file.stores.places;
        let secrets: Vec<&Term> = new.iter().filter(|term| show::is_secret(term, places)).collect();
        let mut refused = Terms::new();
        if secrets.is_empty() || self.accept == Accept::Asking {
            return Ok(refused);
        }
        if !terminal::has_person() {
            let named: Vec<String> = secrets.iter().filter_map(|secret| secret.as_grant()?.entry()).collect();
            let problem = format!("{} asks for secrets ({}), which no flag grants", self.name, named.join(", "));
            let fix = "run this on a terminal, where you are asked about each";
            return Err(format!("{problem}, so nothing was changed; {fix}").into());
        }
        for secret in secrets {
            if !terminal::ask(&format!("Also: it {}?", show::term(secret, places)))? {
                refused.insert(secret.clone());
            }
        }
        Ok(refused)
    }

    fn save(self, terms: &Terms) -> Result<()> {
        self.file.change(|target| {
            let is_as_shown = match &self.old {
                Some(old) => entry::is_in(&target.editor, old),
                None => entry::value_in(&target.editor, &self.name).is_none(),
            };
            if !is_as_shown {
                return Err(self.file.changed_meanwhile());
            }
            self.staged.keep()?;
            entry::write(&target.editor, &self.name, &self.pin, terms, self.is_unconfined);
            Ok(target.change())
        })?;
        let name = text::visible(&self.name);
        let word = shlex::try_quote(&self.name)?;
        Ok(match self.old {
            Some(_) => writeln!(terminal::stdout(), "Updated {name}."),
            None => writeln!(terminal::stdout(), "Added {name}. `hookcell remove {word}` takes it out."),
        }?)
    }
}
