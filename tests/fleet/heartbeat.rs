//! `doctor` calls a machine protected only while what its policy requires is running, and reports that.

use std::fs;

use crate::support::machine::{Machine, POLICY};
use crate::support::*;

fn shell_guard() -> Value {
    json!({"type": "builtin", "name": "shell-guard"})
}

fn policy() -> Value {
    before_tools([shell_guard()])
}

/// The user has a guard too, which must not make up for the policy's.
fn protected() -> Machine {
    let machine = Machine::new();
    machine.set_policy(&policy());
    machine.world.user_settings(&before_tools([json!({"type": "builtin", "name": "protect-paths"})]));
    machine.lock_down();
    assert_protected(&machine);
    machine
}

#[track_caller]
pub fn assert_protected(machine: &Machine) {
    let report = machine.run(&["doctor", "--json"]).json();
    assert_eq!(json!([report["protected"], report["gaps"]]), json!([true, []]), "{report:#}");
}

#[track_caller]
pub fn assert_gap(machine: &Machine, gap: &str) {
    let report = machine.run(&["doctor", "--json"]).json();
    assert_eq!(report["protected"], false, "{report:#}");
    assert_has(&report["gaps"], gap);
}

#[test]
fn a_report_names_the_machine_and_its_policy() {
    let machine = protected();
    let (digest, syslog) = (machine.set_policy(&with(policy(), json!({"audit": {"syslog": true}}))), machine.syslog());
    let report = machine.run(&["doctor", "--json", "--expect-policy", &digest]).success().json();
    let host = run(machine.world.program("uname").arg("-n"), "").stdout;
    assert_eq!(
        json!([report["host"], report["version"], report["policy"], report["lockedDown"]]),
        json!([host.trim(), env!("CARGO_PKG_VERSION"), digest, ["claude"]])
    );
    assert!(syslog.messages().is_empty());

    machine.run(&["doctor", "--report", "--expect-policy", &digest]).success();
    assert_eq!(machine.run(&["doctor", "--report", "--expect-policy", &"0".repeat(64)]).status, 1);
    let state = |beat: &Value| json!([beat["event"], beat["protected"], beat["policy"], beat["lockedDown"]]);
    let expected = [true, false].map(|protected| json!(["Heartbeat", protected, digest, ["claude"]]));
    for records in [syslog.records(), machine.records()] {
        assert_eq!(records.iter().map(state).collect::<Vec<_>>(), expected);
    }

    drop(syslog);
    assert_gap(&machine, "records do not reach /dev/log");
    assert_eq!(machine.run(&["doctor", "--report"]).status, 1);
}

#[test]
fn a_policy_with_a_byte_order_mark_has_the_digest_of_its_bytes() {
    let machine = protected();
    let digest = sha256(&machine.write(POLICY, format!("\u{feff}{}\r\n", policy())));
    machine.run(&["doctor", "--expect-policy", &digest]).success();
}

#[test]
fn a_policy_that_was_deleted_is_missed() {
    let machine = protected();
    machine.call_as_claude("ls");
    fs::remove_file(machine.outside(POLICY)).unwrap();
    assert_gap(&machine, "is gone");
    fs::remove_dir_all(machine.outside("/etc/hookcell")).unwrap();
    assert_gap(&machine, "is gone");
    let ran = machine.run(&["doctor", "--json", "--expect-policy", &"0".repeat(64)]);
    assert_eq!((ran.status, &ran.json()["policy"]), (1, &Value::Null));
}

#[test]
fn a_policys_guard_must_be_able_to_stop_a_call() {
    let machine = protected();
    let monitor = with(shell_guard(), json!({"mode": "monitor"}));
    for only in [monitor.clone(), with(command("true"), json!({"async": true}))] {
        machine.set_policy(&before_tools([only]));
        assert_gap(&machine, "only look on");
    }
    machine.set_policy(&before_tools([monitor, command("true")]));
    assert_protected(&machine);

    let revoked = json!({"revokedDigests": [sha256(&guest("deny-words"))]});
    let module = machine.write("/etc/hookcell/m.wasm", fs::read(guest("deny-words")).unwrap());
    machine.set_policy(&with(before_tools([shell_guard(), json!({"type": "wasm", "module": "m.wasm"})]), revoked));
    assert_gap(&machine, "revokedDigests");
    fs::remove_file(module).unwrap();
    assert_gap(&machine, "1 problem");
}

#[test]
fn a_guard_that_waits_or_has_changed_is_missed() {
    let machine = protected();
    machine.install_plugin("1", "exit 0");
    assert_gap(&machine, "of demo@market does not run: not trusted yet");
    machine.world.write("check.sh", "exit 0");
    machine
        .world
        .write(".hookcell/settings.json", before_tools([confined("sh check.sh", json!({"read": ["."]}))]).to_string());
    machine.run(&["trust", "--yes"]).success();
    assert_protected(&machine);
    machine.world.write("check.sh", "exit 1");
    assert_gap(&machine, "has changed");
}

#[test]
fn a_log_that_cannot_be_written_is_a_gap() {
    let machine = protected();
    let log = machine.world.path("~/.local/state/hookcell/log/events.jsonl");
    let _ = fs::remove_file(&log);
    fs::create_dir_all(&log).unwrap();
    assert_gap(&machine, "the log cannot be written");
    assert_eq!(machine.run(&["doctor", "--report"]).status, 1);
}

#[test]
fn an_unsandboxed_hook_that_no_policy_chose_is_a_gap() {
    for file in ["~/.claude/settings.json", "~/.hookcell/settings.json"] {
        let machine = protected();
        machine.world.write(file, on("SessionStart", [command("true")]).to_string());
        assert_gap(&machine, "runs unsandboxed");
        for key in ["confineCommands", "requireSandbox"] {
            machine.set_policy(&with(policy(), json!({key: true})));
            assert_protected(&machine);
        }
    }
}
