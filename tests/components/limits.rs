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

#[test]
fn a_component_runs_in_a_small_address_space() {
    let world = World::new();
    world.user_settings(&before_tools([probe(json!([["allocate-mib", 100], ["block", "ran"]]))]));
    for (command, input) in [("dispatch --json", bash("ls")), ("serve", json!({"event": bash("ls")}))] {
        let mut limited = world.program("bash");
        limited.args(["-c", "ulimit -v 2000000; exec \"$0\" $1", BINARY, command]);
        assert_has(run(&mut limited, input.to_string()).stdout, r#""reason":"ran""#);
    }
}

#[test]
fn refused_growth_is_free_and_exceptions_are_charged() {
    let world = World::new();
    world.user_settings(&before_tools([json!({"type": "wasm", "module": "m.wasm", "memoryMb": 16})]));
    let starting = |items: &str, body: &str| format!("{items} (func $start {body}) (start $start)");
    let past_maximum =
        "(drop (memory.grow $small (i32.const 200))) (drop (table.grow (ref.null func) (i32.const 1500000)))";
    let must_grow = "(if (i32.lt_s (memory.grow 0 (i32.const 200)) (i32.const 0)) (then unreachable))";
    let catches = "(block $caught (try_table (catch_all $caught) (throw $tag (ref.null exn))) unreachable)";
    let hoards = "(local $last exnref) (loop $again
        (local.set $last (block $caught (result exnref)
            (try_table (catch_all_ref $caught) (throw $tag (local.get $last))) unreachable))
        (br $again))";
    let tag = "(tag $tag (param exnref))";
    for (contents, status, message) in [
        (starting("(memory $small 1 2) (table 1 2 funcref)", &format!("{past_maximum} {must_grow}")), "ok", ""),
        (starting("", &must_grow.repeat(2)), "failed", "memory limit of 16 MiB"),
        (starting(tag, catches), "ok", ""),
        (starting(tag, hoards), "failed", "memory limit of 16 MiB"),
    ] {
        world.write("~/.hookcell/m.wasm", component_with(&contents));
        let served = run(&mut world.command(&["serve"]), json!({"event": bash("ls")}).to_string()).json();
        for outcome in [&world.outcome(&bash("ls")), &served["outcome"]] {
            assert_eq!(statuses(outcome), status, "{contents}: {outcome:#}");
            assert_has(&outcome["notices"], message);
        }
    }
}

#[test]
fn state_is_bounded_over_many_calls() {
    let world = World::new();
    let call = |steps: Value| {
        world.user_settings(&before_tools([with(probe(steps), json!({"capabilities": {"write": ["@state"]}}))]));
        world.outcome(&bash("ls"))
    };
    assert_eq!(results(&call(json!([["set-len", "/state/a", 200 << 20]]))), ["ok"]);
    let outcome = call(json!([["set-len", "/state/b", 100 << 20], ["set-len", "/state/b", 50 << 20]]));
    assert_eq!(results(&outcome), ["error: QuotaExceeded", "ok"]);
    assert_has(&outcome["hooks"][0]["refused"], "@state reached the limit of 256 MiB");
    let steps = json!([["write", "/state/c", "x"], ["remove", "/state/a"], ["set-len", "/state/d", 100 << 20]]);
    assert_eq!(results(&call(steps)), ["ok", "ok", "ok"]);
}

#[test]
fn a_huge_folder_of_hidden_names_does_not_outlast_the_timeout() {
    let world = World::new();
    world.write("keys/seen", "");
    (0..30_000).for_each(|number| world.symlink(&format!("keys/{number}.key"), "seen"));
    let list = |timeout: f64| {
        let handler =
            with(probe(json!([["list", "keys"]])), json!({"capabilities": {"read": ["."]}, "timeout": timeout}));
        world.user_settings(&before_tools([handler])).outcome(&bash("ls"))
    };
    assert_eq!(results(&list(600.0)), ["seen"]);
    assert_eq!(statuses(&list(0.01)), "timeout");
}
