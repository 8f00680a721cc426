//! A guest that never ends is stopped with a message that names the limit, and the next hook runs.

use crate::support::*;

#[track_caller]
fn assert_stopped(step: Value, keys: Value, status: &str, message: &str) {
    let world = World::new();
    world.write("file", "");
    let hooks = [with(probe(json!([step])), keys), probe(json!([["block", "next"]]))];
    let outcome = world.user_settings(&before_tools(hooks)).outcome(&bash("ls"));
    assert_eq!(statuses(&outcome), format!("{status} blocked"), "{outcome:#}");
    assert_has(&outcome["notices"], message);
}

#[test]
fn time_runs_out_whether_a_guest_spins_sleeps_or_prints() {
    for step in [json!(["spin"]), json!(["sleep", 3600]), json!(["forever", ["print-mib", 1]])] {
        assert_stopped(step, json!({"timeout": 0.3}), "timeout", "timed out after 0.3 s");
    }
}

#[test]
fn memory_stack_handles_and_replies_are_bounded() {
    assert_stopped(json!(["grow"]), json!({}), "failed", "memory limit of 256 MiB");
    assert_stopped(json!(["allocate-mib", 20]), json!({"memoryMb": 16}), "failed", "memory limit of 16 MiB");
    assert_stopped(json!(["recurse"]), json!({}), "failed", "stack limit of 512 KiB");
    assert_stopped(json!(["hold-handles"]), json!({}), "failed", "limit of 2048 open handles");
    assert_stopped(json!(["reply-of-size", 33 << 20]), json!({}), "failed", "limit of 32 MiB");
}

#[test]
fn a_guest_within_the_limits_is_left_alone() {
    let steps = json!([["allocate-mib", 200], ["print-mib", 3], ["sleep", 0.01], ["reply-of-size", 31 << 20]]);
    assert_eq!(statuses(&World::new().user_settings(&before_tools([probe(steps)])).outcome(&bash("ls"))), "ok");
}

#[test]
fn a_panic_or_an_exit_arrives_with_its_message() {
    assert_stopped(json!(["panic", "on purpose"]), json!({}), "failed", "on purpose");
    assert_stopped(json!(["exit"]), json!({}), "failed", "a component must return its reply");
}

/// A hook that passes, with `start` among the contents of its core module.
fn component_with(start: &str) -> Vec<u8> {
    wat::parse_str(format!(
        r#"(component
            (core module $m
                (memory (export "memory") 1)
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 64)
                (func (export "handle") (param i32 i32 i32 i32) (result i32) i32.const 0)
                {start})
            (core instance $i (instantiate $m))
            (type $variant (variant (case "proceed" string) (case "block" string) (case "fail" string)))
            (export $reply "reply" (type $variant))
            (func (export "handle") (param "event" string) (param "config" string) (result $reply)
                (canon lift (core func $i "handle") (memory (core memory $i "memory")) (realloc (core func $i "realloc")))))"#
    ))
    .unwrap()
}

#[test]
fn the_limits_cover_all_memories_and_a_start_function() {
    let world = World::new();
    world.user_settings(&before_tools([json!({"type": "wasm", "module": "m.wasm", "timeout": 1})]));
    for (contents, status, message) in [
        ("(memory 3200)", "ok", ""),
        ("(memory 3200) (memory 3200)", "failed", "memory limit of 256 MiB"),
        ("(table 100000000 funcref)", "failed", "memory limit of 256 MiB"),
        ("(func $spin (loop br 0)) (start $spin)", "timeout", "timed out"),
    ] {
        world.write("~/.hookcell/m.wasm", component_with(contents));
        let outcome = world.outcome(&bash("ls"));
        assert_eq!(statuses(&outcome), status, "{outcome:#}");
        assert_has(&outcome["notices"], message);
    }
}

#[test]
fn a_guest_that_keeps_running_into_a_file_limit_is_stopped() {
    let writes = || json!({"capabilities": {"write": ["."]}});
    assert_stopped(json!(["forever", ["hold-open", "file"]]), writes(), "failed", "limit of 256 open files");
    assert_stopped(json!(["forever", ["write-mibs", "file"]]), writes(), "failed", "limit of 256 MiB written");
    let reads = json!({"capabilities": {"read": ["."]}, "timeout": 0.3});
    assert_stopped(json!(["forever", ["read", "file"]]), reads, "timeout", "timed out");
}

#[test]
fn a_straight_run_of_host_calls_meets_the_deadline() {
    let world = World::new();
    let calls = "(call $random (i64.const 1048576) (i32.const 16))".repeat(5000);
    let text = format!(
        r#"(component
            (import "wasi:random/random@0.2.0" (instance $wasi
                (export "get-random-bytes" (func (param "len" u64) (result (list u8))))))
            (core module $libc
                (memory (export "memory") 32)
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 64))
            (core instance $libc (instantiate $libc))
            (core func $random (canon lower (func $wasi "get-random-bytes")
                (memory (core memory $libc "memory")) (realloc (core func $libc "realloc"))))
            (core module $m
                (import "host" "random" (func $random (param i64 i32)))
                (func (export "handle") (param i32 i32 i32 i32) (result i32) {calls} i32.const 0))
            (core instance $i (instantiate $m (with "host" (instance (export "random" (func $random))))))
            (type $variant (variant (case "proceed" string) (case "block" string) (case "fail" string)))
            (export $reply "reply" (type $variant))
            (func (export "handle") (param "event" string) (param "config" string) (result $reply)
                (canon lift (core func $i "handle") (memory (core memory $libc "memory")) (realloc (core func $libc "realloc")))))"#
    );
    world.write("~/.hookcell/m.wasm", wat::parse_str(text).unwrap());
    world.user_settings(&before_tools([json!({"type": "wasm", "module": "m.wasm", "timeout": 0.1})]));
    assert_eq!(statuses(&world.outcome(&bash("ls"))), "timeout");
}

#[test]
fn a_blocked_alarm_signal_does_not_stop_the_clock() {
    let world = World::new();
    world.user_settings(&before_tools([with(probe(json!([["spin"]])), json!({"timeout": 0.2}))]));
    let mut dispatch = world.program("env");
    dispatch.args(["--block-signal=ALRM", "--ignore-signal=ALRM", BINARY, "dispatch", "--json"]);
    assert_eq!(statuses(&run(&mut dispatch, bash("ls").to_string()).json()), "timeout");
}

#[test]
fn a_long_lived_host_runs_what_does_not_fit_its_pool_or_when_it_has_none() {
    let world = World::new();
    world.write("~/.hookcell/m.wasm", component_with("(memory 1) (table 200000 funcref)"));
    world.user_settings(&before_tools([json!({"type": "wasm", "module": "m.wasm"}), probe(json!([]))]));
    for limit in ["unlimited", "40000000"] {
        let mut serve = world.program("bash");
        serve.args(["-c", "ulimit -v $1; exec \"$0\" serve", BINARY, limit]);
        assert_eq!(statuses(&run(&mut serve, json!({"event": bash("ls")}).to_string()).json()["outcome"]), "ok ok");
    }
}
