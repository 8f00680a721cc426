use hookcell_sdk::{Event, Reply, Result, Stop, Value, json, serde_json};

/// The section that `hook!` makes from the same arguments.
macro_rules! manifest {
    ($($arguments:tt)*) => {{
        const MANIFEST: hookcell_sdk::__private::Manifest = hookcell_sdk::__manifest!($($arguments)*);
        String::from_utf8(MANIFEST.json::<{ MANIFEST.json_len() }>().into()).unwrap()
    }};
}

fn on_stop(_: Stop) -> Result<Reply> {
    Ok(Reply::pass())
}

fn on_any(_: Event, _config: Value) -> Result<Reply> {
    Ok(Reply::pass())
}

#[test]
fn without_keys_it_asks_for_the_functions_event_and_nothing_else() {
    let expected = concat!(
        r#"{"format":1,"name":"hookcell-sdk","version":""#,
        env!("CARGO_PKG_VERSION"),
        r#"","description":""#,
        env!("CARGO_PKG_DESCRIPTION"),
        r#"","events":["Stop"],"matcher":null,"guard":false,"#,
        r#""capabilities":{"read":[],"write":[],"env":[],"approve":false,"rewrite":false}}"#,
    );
    assert_eq!(manifest!(on_stop), expected);
    assert_eq!(manifest!(on_stop, events: [Stop]), expected);
}

#[test]
fn keys_go_in_any_order() {
    let text = manifest!(
        on_any, rewrite: true, env: ["CI"], write: ["@state"], matcher: "Bash", events: [Stop, PreToolUse],
        read: [".", "~/a"], guard: true, approve: false, config: ["words"]
    );
    let json: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(json["events"], json!(["Stop", "PreToolUse"]));
    assert_eq!(json["config"], json!(["words"]));
    assert_eq!((&json["matcher"], &json["guard"]), (&json!("Bash"), &json!(true)));
    assert_eq!(
        json["capabilities"],
        json!({"read": [".", "~/a"], "write": ["@state"], "env": ["CI"], "approve": false, "rewrite": true})
    );
}

#[test]
fn any_text_survives_escaping() {
    const AWKWARD: &str = "\"\\d\n\t\0\u{1f} \u{7f}é😀";
    let json: Value = serde_json::from_str(&manifest!(on_stop, matcher: AWKWARD)).unwrap();
    assert_eq!(json["matcher"], AWKWARD);
}
