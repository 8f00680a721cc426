//! What can skip or overrule a hook in Codex, and what it runs beside hooks.

use std::path::Path;

use serde_json::Value;

use crate::agents::controls::{Controls, EnvFiles, Off, Reach, Switch};
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::Tier;

pub const CONTROLS: Controls = Controls {
    switches: &[
        Switch::at("/features/hooks", Off::Is(false)),
        // The feature's older name, which its newer one overrides.
        Switch { always_acts: false, ..Switch::at("/features/codex_hooks", Off::Is(false)) },
        Switch::at("/features/plugins", Off::Is(false)).reaching(Reach::Plugins),
        Switch::at("/allow_managed_hooks_only", Off::Is(true)).managed().reaching(Reach::Unmanaged),
        Switch {
            is_read_in: |file| file.tier == Tier::User,
            reach: Reach::Unmanaged,
            ..Switch::at(
                "/hooks/state",
                Off::Marking(|state, hook| is_marked_off(state, hook.location.file(), &hook.event, hook.place)),
            )
        },
    ],
    env_files: EnvFiles::InUserFolder,
    overrides_variables: true,
    files: &["config.toml"],
    skips_untrusted_projects: true,
    drops_loose_files: true,
    ..Controls::NONE
};

pub const EXTRAS: Extras = Extras {
    keys: &[
        ("/mcp_servers/*", Kind::McpServer),
        ("/notify", Kind::Notify),
        ("/openai_base_url", Kind::BaseUrl),
        ("/chatgpt_base_url", Kind::BaseUrl),
        ("/model_providers/*/base_url", Kind::BaseUrl),
        ("/model_providers/*/auth", Kind::KeyHelper),
        ("/otel/exporter/*/endpoint", Kind::BaseUrl),
    ],
    address_variables: &["OPENAI_BASE_URL"],
    ..Extras::USUAL
};

/// Reads the table in which Codex notes what the user has switched off in `/hooks`.
pub fn is_marked_off(state: &Value, file: &Path, event: &str, (group, index): (usize, usize)) -> bool {
    let mut snake_case = String::new();
    for letter in event.chars() {
        if letter.is_uppercase() && !snake_case.is_empty() {
            snake_case.push('_');
        }
        snake_case.push(letter.to_ascii_lowercase());
    }
    state[format!("{}:{snake_case}:{group}:{index}", file.display())]["enabled"] == false
}
