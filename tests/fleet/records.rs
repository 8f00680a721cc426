//! What reaches the system's log, and that no collector can hold up a call.

use std::fs;
use std::os::unix::net::UnixDatagram;

use crate::support::machine::Machine;
use crate::support::*;

fn sending(audit: Value, handlers: impl IntoIterator<Item = Value>) -> (Machine, String) {
    let machine = Machine::new();
    let digest = machine.set_policy(&with(before_tools(handlers), json!({"audit": audit})));
    (machine, digest)
}

fn guard() -> Value {
    command("grep -q rm || exit 0; echo PRIVATE-$((6 * 7)) >&2; exit 2")
}

#[test]
fn a_record_is_one_datagram_without_recorded_text() {
    let (machine, policy) = sending(json!({"syslog": true, "record": true}), [with(guard(), json!({"name": "g"}))]);
    let syslog = machine.syslog();
    machine.world.user_settings(&json!({"audit": {"syslog": false}}));
    machine.outcome(&bash("rm PRIVATE-42"));
    machine.outcome(&bash("ls PRIVATE-42"));

    let (messages, kept) = (syslog.messages(), machine.records());
    assert_eq!(messages.iter().map(|message| &message[..13]).collect::<Vec<_>>(), ["<13>hookcell[", "<14>hookcell["]);
    assert_lacks(messages.concat(), "PRIVATE");
    assert_has(&kept[0]["hooks"][0]["reason"], "PRIVATE-42");
    let sent: Value = messages[0].split_once("]: ").unwrap().1.parse().unwrap();
    for record in [&sent, &kept[0]] {
        assert_eq!(
            json!([record["id"], record["decision"], record["policy"], record["hookcell"], record["unsent"]]),
            json!([kept[0]["id"], "block", policy, env!("CARGO_PKG_VERSION"), null])
        );
    }
}

#[test]
fn nothing_is_sent_unless_that_is_asked_for() {
    let (machine, _) = sending(json!({}), [guard()]);
    let syslog = machine.syslog();
    machine.outcome(&bash("rm"));
    assert_eq!((machine.records().len(), syslog.messages().len()), (1, 0));
}

#[test]
fn a_collector_that_is_missing_dead_or_stuck_holds_up_nothing() {
    let (machine, _) = sending(json!({"syslog": true}), [guard()]);
    let is_unsent = || {
        assert_eq!(machine.outcome(&bash("rm"))["decision"], "block");
        let outcome = machine.outcome(&bash("ls"));
        assert_eq!(json!([outcome["decision"], outcome["notices"]]), json!(["pass", []]));
        machine.records().last().unwrap()["unsent"] == true
    };
    assert!(is_unsent());
    drop(machine.syslog());
    assert!(is_unsent());

    let syslog = machine.syslog();
    let is_taken = || {
        let filler = UnixDatagram::unbound().unwrap();
        filler.set_nonblocking(true).unwrap();
        std::iter::from_fn(|| filler.send_to(b"x", machine.outside("/dev/log")).ok()).count() > 0
    };
    while is_taken() {}
    assert!(is_unsent());
    assert_has(machine.run(&["doctor"]).stdout, "its queue is full");
    syslog.messages();
    assert!(!is_unsent());
}

#[test]
fn a_log_that_cannot_be_written_loses_nothing_centrally() {
    let (machine, _) = sending(json!({"syslog": true}), [guard()]);
    let syslog = machine.syslog();
    fs::create_dir_all(machine.world.path("~/.local/state/hookcell/log/events.jsonl")).unwrap();
    assert_has(&machine.outcome(&bash("rm"))["notices"], "cannot write its log");
    assert_eq!(syslog.records()[0]["decision"], "block");
}

#[test]
fn a_long_record_is_shortened_to_whole_json_that_keeps_the_objection() {
    let passing = (0..60).map(|at| json!({"type": "builtin", "name": "shell-guard", "timeout": at + 10}));
    let (machine, _) =
        sending(json!({"syslog": true}), passing.chain([with(guard(), json!({"name": "é".repeat(9000)}))]));
    let syslog = machine.syslog();
    machine.outcome(&bash("echo rm"));
    let [message] = &syslog.messages()[..] else { panic!("not one datagram") };
    assert!(message.len() < 8096);
    let sent: Value = message.split_once("]: ").unwrap().1.parse().unwrap();
    assert_eq!(json!([sent["truncated"], sent["hooks"][0]["decision"]]), json!([true, "block"]));
    machine.world.write("sent.jsonl", sent.to_string());
    assert_has(machine.world.run(&["log", "--file", "sent.jsonl"]).stdout, "block");
}

#[test]
fn a_guard_that_waits_for_approval_leaves_a_trace() {
    let machine = Machine::new();
    machine.install_plugin("1", "echo stopped >&2; exit 2");
    machine.lock_down();
    machine.call_as_claude("ls");
    let removed = &machine.records()[0]["removed"][0];
    assert_eq!(json!([removed["from"], removed["reason"]]), json!(["demo@market", "not trusted yet"]));
    assert_has(machine.run(&["log"]).stdout, "guard.sh did not run");

    machine.run(&["trust", "--yes"]).success();
    assert_has(machine.call_as_claude("ls"), "stopped");
    assert_eq!(machine.records()[1]["removed"], Value::Null);
}

#[test]
fn collected_records_are_shown_with_their_user_and_host() {
    let world = World::new();
    world.user_settings(&before_tools([command("true")])).outcome(&bash("ls"));
    let record = with(world.run(&["log", "--json"]).json(), json!({"user": "dev", "host": "laptop-7"}));
    world.write("all.jsonl", record.to_string());
    let shown = world.run(&["log", "--file", "all.jsonl"]).stdout;
    let first_words = |line: &str| line.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
    assert_eq!(shown.lines().map(first_words).collect::<Vec<_>>(), ["HOST USER", "laptop-7 dev"]);
    assert_lacks(world.run(&["log"]).stdout, "HOST");
}

#[test]
fn replay_says_which_disk_it_judges() {
    let world = World::new();
    world.user_settings(&with(before_tools([command("true")]), json!({"audit": {"record": true}})));
    world.outcome(&bash("ls"));
    world.write("candidate.json", "{}");
    assert_has(world.run(&["replay", "--settings", "candidate.json"]).success().stdout, "disk as it is now");
}
