//! What can skip or overrule hookcell's plugin in OpenCode, and what it runs beside plugins.

use crate::agents::controls::{Controls, Harm, Reach, Variable};
use crate::agents::extras::{Extras, Kind};

pub const CONTROLS: Controls = Controls {
    variables: &[
        Variable::new("OPENCODE_PURE", Harm::On),
        Variable::new("OPENCODE_DISABLE_PROJECT_CONFIG", Harm::On).reaching(Reach::Project),
        // No file shows the plugins that it lists.
        Variable::new("OPENCODE_CONFIG_CONTENT", Harm::Holding(&["\"plugin\""])),
    ],
    files: &["opencode.json", "opencode.jsonc", "config.json"],
    ..Controls::NONE
};

pub const EXTRAS: Extras = Extras {
    keys: &[
        ("/mcp/*", Kind::McpServer),
        ("/lsp/*", Kind::LanguageServer),
        ("/formatter/*", Kind::Program),
        ("/provider/*/options/baseURL", Kind::BaseUrl),
    ],
    ..Extras::USUAL
};
