//! The guard as a hook. A component has no files, so it cannot look at the disk or at git.

use guard_common::{Facts, NoLook, Objection};
use hookcell_sdk::{PreToolUse, Reply, Result, hook};

use crate::Config;

pub fn check(event: PreToolUse, config: Config) -> Result<Reply> {
    let effects = guard_common::effects_in_component(&event);
    Ok(Objection::reply(crate::judge(Facts::from(&event), &config, &effects, &NoLook)?))
}

hook!(
    check,
    matcher: "kind:shell|kind:write|kind:delete",
    guard: true,
    env: ["HOME", "TMPDIR"],
    files: false,
    config: ["allow", "deny", "rules"],
);
