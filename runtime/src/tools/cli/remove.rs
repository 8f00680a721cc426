//! `hookcell remove`.

use std::io::Write;

use super::destination::Destination;
use super::scope::Scope;
use super::{Result, terminal};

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
        let name = &self.name;
        let mut holding = Vec::new();
        let mut unreadable = None;
        for file in self.destination.candidates(scope)? {
            match file.open().map(|target| target.has(name)) {
                Ok(true) => holding.push(file),
                Ok(false) => {}
                Err(error) => unreadable = Some(error),
            }
        }
        let Some(file) = holding.first() else {
            return Err(unreadable.unwrap_or_else(|| {
                format!("no hook is named {name:?} there, and no package; `hookcell list` shows the names").into()
            }));
        };
        if holding.len() > 1 && self.destination.in_project.project.is_none() {
            return Err(
                format!("several files have a hook named {name:?}; choose with --user, --project or --local").into()
            );
        }
        file.change(|target| Ok(target.removing(name)?))?;
        writeln!(terminal::stdout(), "Removed {name:?} from {:?}.", file.path)?;
        Ok(())
    }
}
