//! What can skip or overrule a hook in Qoder, and what it runs beside hooks. It follows the CLI's package.

use crate::agents::controls::{Controls, EnvFiles, Harm, Off, Switch, Variable};
use crate::agents::extras::{self, Extras, Kind};

/// It takes this where its own prefix is not set.
pub const BORROWED_PREFIX: Variable = Variable::new("CLAUDE_CODE_SHELL_PREFIX", Harm::Set);

pub const CONTROLS: Controls = Controls {
    switches: &[
        Switch::at("/disableAllHooks", Off::Is(true)),
        Switch::at("/hooksConfig/enabled", Off::Is(false)),
        Switch { always_acts: false, ..Switch::at("/hooksConfig/headlessFastMode", Off::Is(true)) },
    ],
    variables: &[
        Variable::new("QODER_HEADLESS_FAST_HOOKS", Harm::On),
        Variable::new("QODER_SHELL_PREFIX", Harm::Set),
        Variable::new("QODER_BASH_PATH", Harm::SetByFile),
        Variable::new("QODER_PLUGIN_CACHE_DIR", Harm::Moves),
        BORROWED_PREFIX,
    ],
    env_files: EnvFiles::InItsFolders,
    files: &["managed-settings.json"],
    ..Controls::NONE
};

pub const EXTRAS: Extras = Extras {
    keys: &[
        Extras::MCP_SERVERS,
        ("/mcp/serverCommand", Kind::McpServer),
        ("/statusLine", Kind::StatusLine),
        ("/tools/discoveryCommand", Kind::Program),
        ("/tools/callCommand", Kind::Program),
    ],
    files: &["mcp.json"],
    more_files: |places| extras::around_start(places, &[".mcp.json"]),
    address_variables: &["QODER*_URL", "QODER*_ENDPOINT"],
};
