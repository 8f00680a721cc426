//! `hookcell remove`.

use std::io::Write;

use super::destination::{self, Destination};
use super::scope::Scope;
use super::{Result, terminal};
use crate::tools::authoring::addition::Target;
use crate::tools::change::Lock;

/// Remove a hook or a package from the settings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell remove my-guard")]
pub struct Remove {
    /// The name that `hookcell list` shows
    name: String,
    #[command(flatten)]
    destination: Destination,
}

impl Remove {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let stores = self.destination.in_project.options(scope).stores()?;
        Lock::recover(&stores)?;
        let (mut holding, mut unreadable) = (Vec::new(), None);
        for (source, path) in self.destination.candidates(scope, &stores)? {
            match Target::open(source, &path, &stores) {
                Ok(target) if !target.has(&self.name) => {}
                Ok(target) => holding.push(target),
                Err(error) => unreadable = Some(error.into()),
            }
        }
        let name = &self.name;
        let Some(target) = holding.first() else {
            return Err(unreadable.unwrap_or_else(|| {
                format!("no hook is named {name:?} there, and no package; `hookcell list` shows the names").into()
            }));
        };
        if holding.len() > 1 && self.destination.in_project.project.is_none() {
            return Err(
                format!("several files have a hook named {name:?}; choose with --user, --project or --local").into()
            );
        }
        let lock = Lock::take(&[&target.editor.path], &stores)?;
        let target = Target::open(target.source, &target.editor.path, &stores)?;
        let change = target.removing(name)?;
        destination::apply_keeping_trust(&change, Some((target.source, &target.editor)), &lock, &stores)?;
        drop(lock);
        writeln!(terminal::stdout(), "Removed {name:?} from {:?}.", target.editor.path)?;
        Ok(())
    }
}
