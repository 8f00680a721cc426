//! What a hook and its user are told of a refusal.

use super::*;

on_both_kinds!(
    a_refusal_names_the_grant_that_lifts_it,
    a_refusal_suggests_a_grant_exactly_when_one_would_help,
    making_a_folder_that_is_there_is_no_refusal,
);

fn a_refusal_names_the_grant_that_lifts_it(kind: Kind) {
    let world = world_with(kind, &["src/a", "~/notes", ".env", "../outside/b", "@odd", "old/c"]);
    for step in [
        json!(["read", "src/a"]),
        json!(["list", "src"]),
        json!(["read", world.path("~/notes")]),
        json!(["read", "../outside/b"]),
        json!(["read", ".env"]),
        json!(["read", "@odd"]),
        json!(["write", "src/new", "x"]),
        json!(["mkdir", "made"]),
        json!(["remove", "old/c"]),
        json!(["write", "/state/x", "x"]),
    ] {
        if kind == Kind::Command && step[1] == "/state/x" {
            continue;
        }
        let under = |capabilities: Value| {
            let handler = with(kind.probe(json!([step])), json!({"capabilities": capabilities}));
            world.user_settings(&before_tools([handler])).outcome(&bash("ls"))
        };
        let outcome = under(json!({}));
        assert_has(&results(&outcome)[0], "error");
        let grant = outcome["hooks"][0]["refused"][0]["grant"].as_str().unwrap();
        let outcome = under(serde_json::from_str(&format!("{{{grant}}}")).unwrap());
        assert_lacks(&results(&outcome)[0], "error");
    }
    let refused =
        expect(&world, json!({}), json!([[["read", "x/../src/a"], DENIED, MISSING], [["read", "src/a"], DENIED]]));
    let path = world.path("src/a");
    let mut expected = json!({"path": path, "reason": "reading it is not granted", "grant": "\"read\": [\"src/a\"]"});
    if kind == Kind::Command {
        expected["without"] = "src/a".into();
    }
    assert_eq!(refused, json!([expected]));
    (0..150).for_each(|n| drop(world.write(&n.to_string(), "")));
    let many: Value = (0..150).map(|n| json!([["read", n.to_string()], DENIED])).collect();
    assert_eq!(expect(&world, json!({}), many).as_array().unwrap().len(), 100);
}

fn a_refusal_suggests_a_grant_exactly_when_one_would_help(kind: Kind) {
    let world = world_with(kind, &["docs/a", ".env", ".aws/old"]);
    let suggested = |write: Value, step: Value| {
        expect(&world, json!({"write": write}), json!([[step, DENIED]]))[0]["grant"].clone()
    };
    assert_eq!(suggested(json!(["docs/a"]), json!(["remove", "docs/a"])), r#""write": ["docs"]"#);
    assert_eq!(suggested(json!(["."]), json!(["remove", ".aws/old"])), r#""write": [".aws"]"#);
    assert_eq!(suggested(json!(["."]), json!(["remove", ".env"])), Value::Null);
    assert_eq!(suggested(json!([".", ".env"]), json!(["remove", ".env"])), Value::Null);
    expect(&world, json!({"write": [".aws"]}), json!([[["remove", ".aws/old"], "ok"]]));
}

fn making_a_folder_that_is_there_is_no_refusal(kind: Kind) {
    let world = world_with(kind, &["src/a", "other/a"]);
    let event = tool_call("Edit", json!({"file_path": "src/a"}));
    let cases = json!([[["mkdir", "src"], "ok"], [["mkdir", world.project], "ok"], [["write", "src/a", "x"], "ok"]]);
    assert_eq!(expect_at(&world, &event, json!({"write": ["@touched"]}), cases), json!([]));
    let refused = expect(
        &world,
        json!({"read": ["src"]}),
        json!([[["mkdir", "other"], DENIED, "ok"], [["mkdir", "new"], DENIED]]),
    );
    assert_eq!(
        refused[0]["grant"],
        if kind == Kind::Component { r#""write": ["other"]"# } else { r#""write": ["new"]"# }
    );
}
