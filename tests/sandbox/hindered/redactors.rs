//! A tool's result is withheld unless its redactor has checked it.

use super::*;

#[test]
fn a_result_that_its_redactor_could_not_check_is_withheld() {
    let world = World::new();
    let result =
        with(bash("./show"), json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": "hunter2"}}));
    let answer = |line: &str, keys: Value| {
        world.user_settings(&on("PostToolUse", [with(confined(line, json!({"rewrite": true})), keys)]));
        world.dispatch(&["--agent", "claude"], &result).stdout
    };
    let withheld = answer("exit 1", json!({"onFailure": "block"}));
    assert_has(&withheld, r#""stdout":"hook \"exit\" could not check this result"#);
    assert_lacks(&withheld, "hunter2");
    assert_lacks(answer("exit 0", json!({"onFailure": "block"})), "withheld");
    assert_lacks(answer("exit 1", json!({})), "withheld");
}

#[test]
fn a_result_is_withheld_while_its_redactor_is_hindered() {
    let world = World::new();
    world.write("~/words", "hunter2");
    let redacts = r#"grep -qsf ~/words && echo '{"updatedToolOutput": "redacted"}'; true"#;
    let result = with(bash("./show"), json!({"hook_event_name": "PostToolUse", "tool_response": "hunter2"}));
    let new_result = |capabilities: Value, keys: Value| {
        let redactor = confined(redacts, with(capabilities, json!({"rewrite": true})));
        world.user_settings(&on("PostToolUse", [with(redactor, keys)])).outcome(&result)["updatedOutput"].clone()
    };
    assert_has(new_result(json!({}), json!({"onFailure": "block"})), "could not check this result");
    assert_eq!(new_result(json!({"read": ["~/words"]}), json!({"onFailure": "block"})), "redacted");
    assert_eq!(new_result(json!({}), json!({"onFailure": "block", "without": ["~/words"]})), Value::Null);
    assert_eq!(new_result(json!({}), json!({})), Value::Null);
}

#[test]
fn a_result_is_withheld_while_its_redactors_entry_has_a_mistake() {
    let world = World::new();
    let result = with(bash("./show"), json!({"hook_event_name": "PostToolUse", "tool_response": "plain"}));
    let new_result = |handler: Value, keys: &Value| {
        let handler = with(with(handler, json!({"onFailure": "block"})), keys.clone());
        world.user_settings(&on("PostToolUse", [handler])).outcome(&result)["updatedOutput"].clone()
    };
    let (built_in, mistake) = (json!({"type": "builtin", "name": "secret-scan"}), json!({"timeout": "5"}));
    assert_has(new_result(built_in.clone(), &json!({"name": "secret_scan"})), "could not check this result");
    for redactor in [built_in, confined("true", json!({"rewrite": true}))] {
        assert_has(new_result(redactor.clone(), &mistake), "could not check this result");
        assert_eq!(new_result(redactor, &json!({})), Value::Null);
    }
    assert_eq!(new_result(confined("true", json!({})), &mistake), Value::Null);
}
