//! The languages that `new` and `build` know.

use std::path::Path;

use crate::agents::hosting::PluginHooks;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    Rust,
    #[value(name = "javascript", alias = "js")]
    JavaScript,
    #[value(alias = "py")]
    Python,
    #[value(alias = "sh")]
    Bash,
}

impl Language {
    /// The file that holds the hook in a new project, as the template spells it.
    pub fn source(self) -> &'static str {
        match self {
            Self::Rust => "src/lib.rs",
            Self::JavaScript => "hook.js",
            Self::Python => "hook.py",
            Self::Bash => "hooks/{{name}}.sh",
        }
    }

    /// Rust, unless the folder has a script and no Cargo project.
    pub fn of_project(folder: &Path) -> Self {
        let script = [Self::JavaScript, Self::Python].into_iter().find(|script| folder.join(script.source()).is_file());
        let script = script.or_else(|| folder.join(PluginHooks::USUAL_FILE).is_file().then_some(Self::Bash));
        script.filter(|_| !folder.join("Cargo.toml").exists()).unwrap_or(Self::Rust)
    }
}
