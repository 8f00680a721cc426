//! What can skip a hook in Kimi Code, and what it runs beside hooks.

use super::layout::plugin_roots;
use crate::agents::controls::Controls;
use crate::agents::extras::{self, Extras, Kind};

pub const CONTROLS: Controls = Controls { plugins_off: |places| plugin_roots(places, false), ..Controls::NONE };

pub const EXTRAS: Extras = Extras {
    keys: &[
        Extras::MCP_SERVERS,
        ("/status_line", Kind::StatusLine),
        ("/editor", Kind::Program),
        ("/providers/*/base_url", Kind::BaseUrl),
        ("/services/*/base_url", Kind::BaseUrl),
    ],
    files: &["mcp.json", "tui.toml"],
    more_files: |places| extras::around_start(places, &[".mcp.json"]),
    ..Extras::USUAL
};
