//! Settles each of a package's needs: it is granted, or its hooks do without, or it stays open.
//!
//! No flag grants a secret. Doing without can blind a guard, so `--yes` never decides that, and `--accept-all` never for
//! what a guard is likely to depend on.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hookcell_protocol::{EventKind, Grant, PathGrant};
use indexmap::IndexMap;

use super::super::{describe, terminal};
use crate::backend::stand_ins;
use crate::base::text;
use crate::model::{Hindrance, Hook, Without, is_credential};
use crate::os::{Places, files};
use crate::tools::grant_proposals::{Closed, Members, Package, Proposal, is_narrow};
use crate::tools::packages::terms::{Term, Terms};

/// More questions about single paths than this would not be read.
const MOST_ASKED: usize = 10;
/// Above this, one question for all of them comes first.
const FEW: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Accept {
    Asking,
    Harmless,
    All,
}

impl Accept {
    pub fn of_flags(yes: bool, accept_all: bool) -> Self {
        match (accept_all, yes) {
            (true, _) => Self::All,
            (false, true) => Self::Harmless,
            (false, false) => Self::Asking,
        }
    }
}

#[derive(Default)]
pub struct Choice {
    /// Whether any hook was tried.
    pub was_tried: bool,
    /// A `without` that must not blind its neighbours is for single hooks, by their [`own_key`].
    pub accepted: Terms,
    pub declined: Terms,
    /// The entries that would settle the rest, each with the hooks that lack it.
    pub open: Vec<(String, Members)>,
    /// The empty folders that were made for it.
    made: Vec<PathBuf>,
}

impl Choice {
    /// Those that are accepted, in that order.
    pub fn grants(&self) -> Vec<Grant> {
        self.accepted.iter().filter_map(Term::as_grant).cloned().collect()
    }

    pub fn has_seen(&self, grant: &Grant) -> bool {
        self.grants().iter().any(|own| own.includes(grant)) || self.declined.contains(&Term::Grant(grant.clone()))
    }

    pub fn decide_grants(&mut self, proposals: &[Proposal], accept: Accept) -> io::Result<()> {
        let asks = accept == Accept::Asking;
        let marked = proposals.iter().filter(|proposal| !proposal.is_harmless).count();
        let question = format!("Also all {marked} that are marked? If not, you are asked about each.");
        let takes_all = accept == Accept::All || (asks && marked > FEW && terminal::ask(&question)?);
        for proposal in proposals {
            if proposal.is_harmless || takes_all || (asks && is_granted(&proposal.grant, "")?) {
                self.accepted.insert(Term::Grant(proposal.grant.clone()));
            } else {
                self.declined.insert(Term::Grant(proposal.grant.clone()));
            }
        }
        Ok(())
    }

    /// Makes those of the empty folders that are accepted, and lets the hooks list them.
    pub fn decide_folders(&mut self, folders: &[PathBuf], accept: Accept, places: &Places) -> io::Result<()> {
        let is_innermost = |folder: &&PathBuf| !folders.iter().any(|other| other.parent() == Some(folder));
        for folder in folders.iter().filter(is_innermost).take(MOST_ASKED) {
            let spelled = places.spelling(folder);
            let shown = text::visible(&spelled);
            let question = format!("Also: make the empty folder {shown}, which it may then read?");
            if spelled.contains('*') || accept == Accept::Harmless {
                continue;
            }
            if accept == Accept::All || terminal::ask(&question)? {
                let about = |cause: io::Error| io::Error::other(format!("cannot make the folder {folder:?}: {cause}"));
                std::fs::create_dir_all(folder).map_err(about)?;
                writeln!(terminal::stdout(), "  Made the empty folder {shown}, which it may read.")?;
                self.accepted.insert(Term::Grant(Grant::Read(PathGrant::Path(spelled))));
                self.made.push(folder.clone());
            }
        }
        Ok(())
    }

    pub fn decide_lacks(
        &mut self,
        closed: &[Closed],
        package: &Package<'_>,
        accept: Accept,
        places: &Places,
    ) -> io::Result<()> {
        let asks = accept == Accept::Asking;
        let all: Members = package.commands().map(|(member, ..)| member).collect();
        // Each entry that would settle a lack, with the hooks that have it.
        let mut lacks: IndexMap<String, Members> = IndexMap::new();
        for hindrance in self.declined.iter().filter_map(|term| Hindrance::lack_of(term.as_grant()?, places)) {
            lacks.insert(hindrance.without().to_owned(), all.clone());
        }
        for (index, closed) in closed.iter().enumerate() {
            let refused = Path::new(&closed.hindrance.refusal.path);
            match &closed.hindrance.grant {
                None if self.made.iter().any(|folder| folder.starts_with(refused)) => {}
                Some(grant) if asks && index < MOST_ASKED && is_granted(grant, ", a SECRET")? => {
                    self.accepted.insert(Term::Grant(grant.clone()));
                }
                _ => lacks.entry(closed.hindrance.without().to_owned()).or_default().extend(&closed.members),
            }
        }
        for (entry, members) in lacks {
            let question = format!(
                "Does it do its job without {}? Until you say so, it cannot be relied on.",
                text::visible(&entry)
            );
            let is_accepted = match accept {
                Accept::Asking => terminal::ask(&question)?,
                Accept::All => !holds_everything(&entry, places),
                Accept::Harmless => false,
            };
            if is_accepted && !may_blind(&entry, places) {
                self.accepted.insert(Term::without(None, &entry));
                continue;
            }
            let is_settled = |member: &usize| is_accepted && (asks || !guards_tools(package.hooks[*member], package));
            let (settled, open): (Members, Members) = members.into_iter().partition(is_settled);
            for member in settled {
                self.accepted.insert(Term::without(Some(own_key(package.hooks[member])), &entry));
            }
            if !open.is_empty() {
                self.open.push((entry, open));
            }
        }
        Ok(())
    }
}

/// Whether a guard that goes without this is likely to miss what it looks for, or not to run.
fn may_blind(entry: &str, places: &Places) -> bool {
    match entry.strip_prefix('$') {
        Some(variable) => is_credential(variable),
        None if entry.starts_with('@') => ![Without::SYSTEM, Without::VARIABLES].contains(&entry),
        None => stand_ins::is_users_file(&files::absolute(entry, &places.root, &places.home), places),
    }
}

/// As an entry, a folder as wide as the project, the home or `~/.config` would also quieten every later refusal there. So would a
/// wide pattern, which a hook can choose as a file's name.
fn holds_everything(entry: &str, places: &Places) -> bool {
    if entry.contains('*') {
        let stem = entry.strip_suffix('*').filter(|stem| !stem.contains('*')).and_then(|stem| stem.rsplit('/').next());
        return !stem.is_some_and(is_narrow);
    }
    let folder = files::resolve(&files::absolute(entry, &places.root, &places.home));
    let is_near_the_top = folder.parent().is_some_and(|above| above == places.home || above.parent().is_none());
    (is_near_the_top && folder.is_dir())
        || places.home.starts_with(&folder)
        || places.root.starts_with(&folder)
        || crate::grants::off_limits::is_agent_folder(&folder)
}

/// Hosted hooks with the same command share an entry, and so do a package's with the same name.
pub fn own_key(hook: &Hook) -> &str {
    hook.origin.hosted.as_ref().map_or(&hook.name, |hosted| &hosted.command)
}

fn guards_tools(hook: &Hook, package: &Package<'_>) -> bool {
    let mut alike = package.hooks.iter().filter(|other| own_key(other) == own_key(hook));
    alike.any(|other| EventKind::from_name(&other.event).is_some_and(EventKind::is_tool_gate))
}

fn is_granted(grant: &Grant, remark: &str) -> io::Result<bool> {
    terminal::ask(&format!("Also: it {}{remark}?", text::visible(&describe::grant(grant))))
}
