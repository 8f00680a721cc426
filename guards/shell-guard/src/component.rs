//! The guard as a hook. A component has no files, so it cannot look at the disk or at git.

use guard_common::{Environment, Facts, NoLook, Objection};
use hookcell_sdk::{PreToolUse, Reply, Result, hook};

use crate::Config;

fn check(event: PreToolUse, config: Config) -> Result<Reply> {
    answer(&event, &config, &Environment::granted())
}

pub fn answer(event: &PreToolUse, config: &Config, environment: &Environment) -> Result<Reply> {
    Ok(Objection::reply(crate::judge(Facts::from(event), config, &environment.effects_of(event), &NoLook)?))
}

hook!(
    check,
    matcher: "kind:shell",
    guard: true,
    env: ["HOME", "TMPDIR"],
    files: false,
    config: ["deletable", "disable", "rules", "custom"],
);
