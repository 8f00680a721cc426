//! What Cursor runs beside hooks. No file of its own is known to switch hooks off.

use crate::agents::controls::Controls;
use crate::agents::extras::{Extras, Kind};

pub const CONTROLS: Controls = Controls::NONE;

pub const EXTRAS: Extras = Extras {
    keys: &[Extras::MCP_SERVERS, ("/statusLine", Kind::StatusLine)],
    files: &["mcp.json", "cli-config.json"],
    ..Extras::USUAL
};
