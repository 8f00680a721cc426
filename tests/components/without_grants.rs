//! What a component holds apart from files: nothing, until it is granted.

use std::net::{TcpListener, UdpSocket};

use crate::support::*;

#[test]
fn a_guest_sees_only_the_variables_that_it_was_granted() {
    let world = World::new();
    let seen = |capabilities: Value| {
        world.user_settings(&before_tools([with(probe(json!([["env"]])), json!({"capabilities": capabilities}))]));
        let mut dispatch = world.command(&["dispatch", "--json"]);
        results(&run(dispatch.env("CI", "yes").env("TOKEN", "secret"), bash("ls").to_string()).json())
    };
    assert_eq!(seen(json!({})), [""]);
    assert_eq!(seen(json!({"env": ["CI", "UNSET"]})), ["CI=yes;"]);
}

#[test]
fn sockets_are_linked_and_denied() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (tcp_address, udp_address) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let steps = json!([["connect", tcp_address], ["send", udp_address], ["listen"], ["look-up", "localhost"]]);
    let outcome = World::new().user_settings(&before_tools([probe(steps)])).outcome(&bash("ls"));
    assert!(results(&outcome).iter().all(|result| result.starts_with("error")), "{outcome}");
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err());
    std::net::TcpStream::connect(tcp_address).expect("the listener was reachable all along");
}

#[test]
fn each_call_gets_a_fresh_instance_whose_printing_is_no_answer() {
    let counts = || probe(json!([["count-calls"], ["print", r#"{"decision": "block"}"#]]));
    let outcome = World::new().user_settings(&before_tools([counts(), counts()])).outcome(&bash("ls"));
    assert_eq!(outcome["notices"], json!([r#"["1","ok"]"#, r#"["1","ok"]"#]));
    assert_eq!(outcome["decision"], "pass");
}

#[test]
fn approving_and_rewriting_need_their_grants() {
    let world = World::new();
    let answer = |name: &str, reply: Value, capabilities: Value| {
        let handler = with(probe(json!([["proceed", reply.to_string()]])), json!({"capabilities": capabilities}));
        world.user_settings(&on(name, [handler])).outcome(&with(bash("ls"), json!({"hook_event_name": name})))
    };
    for (name, allow) in [
        ("PreToolUse", json!({"hookSpecificOutput": {"permissionDecision": "allow"}})),
        ("PreToolUse", json!({"decision": " Approve"})),
        (
            "PermissionRequest",
            json!({"hookSpecificOutput": {"decision": {"behavior": "allow", "updatedPermissions": [1]}}}),
        ),
    ] {
        let outcome = answer(name, allow.clone(), json!({"rewrite": true}));
        assert_eq!((&outcome["decision"], &outcome["updatedPermissions"]), (&json!("pass"), &Value::Null));
        assert_has(&outcome["notices"], "add \"approve\": true");
        assert_eq!(answer(name, allow, json!({"approve": true}))["decision"], "allow");
    }

    let both = json!({"decision": "approve", "updatedInput": {"command": "pwd"}, "smuggled": 1});
    let outcome = answer("PreToolUse", both.clone(), json!({"approve": true}));
    assert_eq!((&outcome["decision"], &outcome["updatedInput"]), (&json!("pass"), &Value::Null));
    assert_has(&outcome["notices"], "add \"rewrite\": true");
    let outcome = answer("PreToolUse", both, json!({"rewrite": true}));
    assert_eq!((&outcome["decision"], &outcome["updatedInput"]["command"]), (&json!("pass"), &json!("pwd")));
    assert_lacks(world.dispatch(&[], &bash("ls")).stdout, "smuggled");

    let output = json!({"hookSpecificOutput": {"updatedToolOutput": "x"}});
    assert_eq!(answer("PostToolUse", output.clone(), json!({}))["updatedOutput"], Value::Null);
    assert_eq!(answer("PostToolUse", output, json!({"rewrite": true}))["updatedOutput"], "x");
}
