//! What can skip a hook in Copilot CLI, and what it runs beside hooks.

use std::path::Path;

use crate::agents::controls::{Controls, Off, Reach, Switch};
use crate::agents::extras::{self, Extras, Kind};

pub const CONTROLS: Controls = Controls {
    switches: &[
        Switch {
            is_read_in: |file| is_settings(&file.path),
            is_final: true,
            ..Switch::at("/disableAllHooks", Off::Is(true)).reaching(Reach::Unmanaged)
        },
        // In a file of hooks, the switch is about that file alone.
        Switch::at("/disableAllHooks", Off::Is(true)).reaching(Reach::ItsFile),
    ],
    files: &["settings.json"],
    skips_untrusted_projects: true,
    drops_loose_files: true,
    ..Controls::NONE
};

pub const EXTRAS: Extras = Extras {
    keys: &[Extras::MCP_SERVERS, ("/lspServers/*", Kind::LanguageServer), ("/statusLine", Kind::StatusLine)],
    files: &["mcp-config.json", "lsp-config.json"],
    more_files: |places| extras::around_start(places, &[".mcp.json", ".github/mcp.json", ".github/lsp.json"]),
    ..Extras::USUAL
};

pub fn is_settings(path: &Path) -> bool {
    path.ends_with("settings.json") || path.ends_with("settings.local.json")
}
