//! `hookcell schema`.

use super::{Result, terminal};
use crate::tools::schema;

/// Print the JSON Schema of settings or of a policy, for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell schema > ~/.hookcell/schema.json")]
pub struct Schema {
    #[arg(value_enum, default_value_t)]
    of: File,
}

#[derive(Clone, Default, clap::ValueEnum)]
enum File {
    #[default]
    Settings,
    Policy,
}

impl Schema {
    pub fn run(self) -> Result<()> {
        terminal::print_json(&match self.of {
            File::Settings => schema::settings(),
            File::Policy => schema::policy(),
        })?;
        Ok(())
    }
}
