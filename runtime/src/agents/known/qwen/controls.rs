//! What can skip or overrule a hook in Qwen Code, and what it runs beside hooks.

use crate::agents::controls::{Controls, EnvFiles, Harm, Off, Switch, Variable};
use crate::agents::extras::{self, Extras, Kind};

pub const CONTROLS: Controls = Controls {
    switches: &[
        Switch::at("/disableAllHooks", Off::Is(true)),
        // With its own sandbox for tools, it runs no hook.
        Switch {
            is_read_in: |file| !file.tier.is_in_project(),
            always_acts: false,
            ..Switch::at("/tools/executionSandbox", Off::Given)
        },
    ],
    variables: &[
        Variable::new("QWEN_CODE_SAFE_MODE", Harm::On),
        Variable::new("QWEN_CODE_SIMPLE", Harm::On),
        Variable::new("QWEN_CODE_TRUSTED_FOLDERS_PATH", Harm::Moves),
    ],
    env_table: Some("env"),
    env_files: EnvFiles::Anywhere,
    files: &["trustedFolders.json"],
    ..Controls::NONE
};

pub const EXTRAS: Extras = Extras {
    keys: &[
        Extras::MCP_SERVERS,
        ("/mcp/serverCommand", Kind::McpServer),
        ("/ui/statusLine", Kind::StatusLine),
        ("/tools/discoveryCommand", Kind::Program),
        ("/tools/callCommand", Kind::Program),
        ("/security/auth/baseUrl", Kind::BaseUrl),
        ("/modelProviders/*/*/baseUrl", Kind::BaseUrl),
        ("/telemetry/otlpEndpoint", Kind::BaseUrl),
        ("/proxy", Kind::BaseUrl),
    ],
    more_files: |places| extras::around_start(places, &[".mcp.json"]),
    address_variables: &["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_*_BASE_URL"],
    ..Extras::USUAL
};
