//! What the user has done in good faith neither drops a guard nor stops all work.

use crate::support::approving::*;
use crate::support::*;

#[test]
fn a_redactor_survives_a_stash_and_a_formatter_does_not() {
    let redacts = r#"echo '{"hookSpecificOutput": {"updatedToolOutput": "[redacted]"}}'"#;
    for redactor in [json!({"type": "builtin", "name": "secret-scan"}), command(redacts)] {
        let world = repository();
        world.write(SETTINGS, says("old"));
        commit(&world);
        trust(&world);
        let formatter = with(command("true"), json!({"capabilities": {"write": ["@touched"]}}));
        world.write(SETTINGS, on("PostToolUse", [redactor, formatter]).to_string());
        trust(&world);
        git(&world, "stash -q");
        let outcome = world.outcome(&leaking_result());
        assert_eq!(statuses(&outcome), "ok");
        assert_has(&outcome["updatedOutput"], "[redacted");
        trust(&world);
        assert_eq!(statuses(&world.outcome(&leaking_result())), "");
    }
}
