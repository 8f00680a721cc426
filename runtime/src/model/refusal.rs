//! What a hook was refused, as people and the log see it.

use std::fmt;

use hookcell_protocol::{Capabilities, Grant, PathGrant};
use hookcell_sandbox::programs::ProgramError;
use hookcell_sandbox::{self as sandbox, Denial, Feature};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Without;
use crate::base::text;
use crate::os::{Places, files};

/// Something that the sandbox did not let a hook do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The path, after links and `..`, or whatever else was asked for.
    pub path: String,
    /// Why it was refused.
    pub reason: String,
    /// What to add to `capabilities` to allow it, if anything would.
    pub grant: Option<String>,
    /// What to add to `without` so that it is only logged. `None` for a refusal that hinders nobody.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without: Option<String>,
}

impl Refusal {
    /// The text form, which is safe to show and to log.
    pub(crate) fn of(refusal: &sandbox::Refusal) -> Self {
        use sandbox::Refusal::{Connection, Feature, File, LookUp, Program};
        let (path, reason) = match refusal {
            File { path, why, .. } => (path.to_string_lossy(), why.to_string()),
            Connection { to, why, .. } => (to.into(), why.to_string()),
            LookUp => ("the network".into(), "looking up a host's name needs a \"net\" grant, and its proxy".into()),
            Feature { feature, what } => (what.into(), feature.to_string()),
            Program(name) => (name.into(), ProgramError::NotGranted.to_string()),
        };
        Self { path: text::visible(&path).into(), reason, grant: refusal.grant().as_ref().map(hint), without: None }
    }

    /// The grant that it suggests. The log holds only the text form.
    pub(crate) fn suggested_grant(&self) -> Option<Grant> {
        serde_json::from_str::<Capabilities>(&format!("{{{}}}", self.grant.as_ref()?)).ok()?.grants().first().cloned()
    }

    /// Whether it is of a secret file. Records of 0.2.0 say so only in their reason.
    pub(crate) fn is_of_secret(&self) -> bool {
        self.reason == Denial::Secret.to_string()
    }
}

/// Whether the variable is named as a key or a password is. No pattern shows such a one.
pub fn is_credential(name: &str) -> bool {
    !Grant::Env("*".into()).includes(&Grant::Env(name.into()))
}

/// The grant as it would stand in `capabilities`.
fn hint(grant: &Grant) -> String {
    let value = grant.entry().map_or(Value::Bool(true), |entry| Value::Array(vec![entry.into()]));
    text::visible(&format!("\"{}\": {value}", grant.capability().name())).into()
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.reason)?;
        if let Some(grant) = &self.grant {
            write!(f, "; to allow it, add {grant} to the hook's capabilities")?;
        }
        if let Some(entry) = &self.without {
            write!(
                f,
                "; to do without, add \"without\": [{}]",
                text::visible(&Value::from(entry.as_str()).to_string())
            )?;
        }
        Ok(())
    }
}

/// A refusal that may have changed what a script did. Scripts swallow errors and exit 0, so it leaves a doubt.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "Refusal", into = "Refusal")]
pub struct Hindrance {
    /// Its `without` is set.
    pub refusal: Refusal,
    pub grant: Option<Grant>,
}

impl From<Refusal> for Hindrance {
    fn from(refusal: Refusal) -> Self {
        Self { grant: refusal.suggested_grant(), refusal }
    }
}

impl From<Hindrance> for Refusal {
    fn from(hindrance: Hindrance) -> Self {
        hindrance.refusal
    }
}

impl Hindrance {
    fn new(what: &str, reason: &str, grant: Option<Grant>, without: &str) -> Self {
        let (path, reason) = (text::visible(what).into(), text::visible(reason).into());
        Self {
            refusal: Refusal { path, reason, grant: grant.as_ref().map(hint), without: Some(without.into()) },
            grant,
        }
    }

    pub fn of(refusal: &sandbox::Refusal, places: &Places) -> Self {
        use sandbox::Refusal::{Connection, File, LookUp, Program};
        let grant = refusal.grant();
        let without = match (refusal, grant.as_ref().and_then(Grant::entry)) {
            (File { why: Denial::Secret, .. }, _) => Without::SECRETS.into(),
            (_, Some(granted)) => granted,
            (File { path, .. }, None) => places.spelling(path),
            (Connection { .. } | LookUp, None) => Without::NETWORK.into(),
            (sandbox::Refusal::Feature { feature: Feature::Processes, .. }, None) => Without::PROCESSES.into(),
            (sandbox::Refusal::Feature { feature: Feature::Sockets, .. }, None) => Without::SOCKETS.into(),
            (sandbox::Refusal::Feature { feature: Feature::System, .. } | Program(_), None) => Without::SYSTEM.into(),
        };
        Self { refusal: Refusal { without: Some(without), ..Refusal::of(refusal) }, grant }
    }

    /// `None` for a record's refusal that hindered nobody.
    pub fn logged(refusal: &Refusal) -> Option<Self> {
        refusal.without.as_ref()?;
        Some(refusal.clone().into())
    }

    /// What the lack of a grant comes to. `None` where that hinders nobody.
    pub fn lack_of(grant: &Grant, places: &Places) -> Option<Self> {
        let entry = grant.entry().unwrap_or_default();
        let what = match grant {
            Grant::Env(name) => return Some(Self::variable(name)),
            Grant::Export(name) => return Some(Self::export(name)),
            Grant::Rewrite => return Some(Self::rewrite()),
            Grant::Approve | Grant::Hide(_) | Grant::Exec(_) => return None,
            Grant::Read(PathGrant::Path(path)) | Grant::Write(PathGrant::Path(path)) => {
                files::resolve(&files::absolute(path, &places.root, &places.home)).to_string_lossy().into()
            }
            Grant::Read(_) | Grant::Write(_) | Grant::Net(_) => entry.clone(),
        };
        Some(Self::new(&what, "it is not granted", Some(grant.clone()), &entry))
    }

    pub fn variable(name: &str) -> Self {
        let spelled = format!("${name}");
        Self::new(&spelled, "it is set, and does not reach a confined command", Some(Grant::Env(name.into())), &spelled)
    }

    /// The next event may name another, so doing without one does without all.
    pub fn variable_of_event(name: &str) -> Self {
        let reason = "the event names it, and it does not reach a confined command";
        Self::new(&format!("${name}"), reason, Some(Grant::Env(name.into())), Without::VARIABLES)
    }

    pub fn proxy_variable(name: &str) -> Self {
        let spelled = format!("${name}");
        Self::new(&spelled, "a confined command has hookcell's proxy there, and not yours", None, &spelled)
    }

    pub fn all_variables() -> Self {
        let reason = "it may go through all of them, and gets only those that \"env\" grants";
        Self::new("your other variables", reason, None, Without::VARIABLES)
    }

    pub fn links_of_processes() -> Self {
        Self::new("the links of other processes", &Feature::Processes.to_string(), None, Without::PROCESSES)
    }

    pub fn export(name: &str) -> Self {
        let grant = Some(Grant::Export(name.into()));
        Self::new(&format!("the export of {name}"), "it is not granted", grant, &format!("${name}"))
    }

    /// A path that no grant is offered for.
    pub fn closed(path: &str, reason: &str, without: &str) -> Self {
        Self::new(path, reason, None, without)
    }

    pub fn rewrite() -> Self {
        Self::new("a change to the tool's input or output", "it is not granted", Some(Grant::Rewrite), Without::REWRITE)
    }

    pub fn unconfinable(cause: &str) -> Self {
        Self::new("a sandbox to run in", cause, None, Without::SANDBOX)
    }

    pub fn unhosted(cause: &str) -> Self {
        Self::new("a place among the hosted hooks", cause, None, Without::HOSTING)
    }

    pub fn without(&self) -> &str {
        self.refusal.without.as_deref().unwrap_or_default()
    }

    /// Whether the script did not run at all.
    pub fn kept_it_from_running(&self) -> bool {
        [Without::SANDBOX, Without::HOSTING].contains(&self.without())
    }
}
