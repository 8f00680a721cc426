//! Bad input gives a clear error or recovers. It never passes a gate in silence.

use std::fs;

use crate::support::*;

#[test]
fn an_unreadable_event_exits_two() {
    let world = World::new();
    let nested =
        |depth| format!(r#"{{"hook_event_name": "PreToolUse", "x": {}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    let padded = |size| format!(r#"{{"hook_event_name": "PreToolUse"}}{}"#, " ".repeat(size));
    for (input, message) in [
        (String::new(), "is empty"),
        (r#"{"hook_event_name": "#.into(), "not valid JSON"),
        (format!("{0}{0}", bash("ls")), "not valid JSON"),
        ("[]".into(), "hook_event_name"),
        (r#"{"hook_event_name": 3}"#.into(), "hook_event_name"),
        (nested(200), "nesting limit of 128"),
        (padded(32 << 20), "limit of 32 MiB"),
    ] {
        let ran = run(&mut world.command(&["dispatch"]), input);
        assert_eq!(ran.status, 2);
        assert_has(ran.stderr, message);
    }
    run(&mut world.command(&["dispatch"]), nested(126)).success();
    run(&mut world.command(&["dispatch"]), padded(31 << 20)).success();
}

#[test]
fn a_mistyped_flag_or_a_missing_project_blocks() {
    let world = World::new();
    for args in [["--profile", "none"], ["--deadline", "0"], ["--project", "missing"]] {
        let ran = world.dispatch(&args, &bash("ls"));
        assert_eq!(ran.status, 2);
        assert_has(ran.stderr, args[1]);
    }
}

#[test]
fn a_closed_stdout_loses_no_objection() {
    let world = World::new();
    for (reply, status) in [(r#"{"decision": "ask"}"#, 2), (r#"{"decision": "block"}"#, 2), ("", 0)] {
        world.user_settings(&before_tools([command(&format!("echo '{reply}'"))]));
        for redirect in [">&-", ">/dev/full", ">&- 2>&-"] {
            let line = format!("\"$0\" dispatch {redirect}");
            let ran = run(world.program("bash").args(["-c", &line, BINARY]), bash("ls").to_string());
            assert_eq!(ran.status, status, "{reply} {redirect}: {ran:?}");
        }
    }
}

#[test]
fn a_file_that_is_no_hook_is_named_for_what_it_is() {
    let world = World::new();
    let whole = fs::read(guest("probe")).unwrap();
    let wat = |text: &str| wat::parse_str(text).unwrap();
    world.user_settings(&before_tools([json!({"type": "wasm", "module": "m.wasm", "onFailure": "block"})]));
    assert_has(&world.outcome(&bash("ls"))["reason"], "cannot read the module");
    for (bytes, what) in [
        (&whole[..whole.len() / 2], "truncated or damaged"),
        (b"", "is empty"),
        (b"#!/bin/sh\n", "a script"),
        (b"\x7fELF....", "native or precompiled code"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        (&wat("(module)"), "wasm32-wasip1"),
        (&wat("(component)"), "does not export `handle`"),
        (&wat("(component (core module (func i32.add)))"), "not a valid WASI 0.2 component"),
    ] {
        world.write("~/.hookcell/m.wasm", bytes);
        assert_has(&world.outcome(&bash("ls"))["reason"], what);
        assert_has(world.run(&["check"]).stdout, what);
    }
    world.write("~/.hookcell/m.wasm", whole);
    assert_eq!(statuses(&world.outcome(&bash("ls"))), "ok");
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let world = World::new().with_own_cache();
    world.user_settings(&before_tools([wasm("deny-words")]));
    let compiles = || {
        let ran = run(world.command(&["dispatch"]).env("HOOKCELL_LOG", "debug"), bash("rm -rf /").to_string());
        assert_eq!(ran.status, 2, "{ran:?}");
        ran.stderr.contains("compiling")
    };
    assert!(compiles() && !compiles());
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().skip(10).step_by(7).for_each(|byte| *byte ^= 1),
        Vec::clear,
    ];
    for (damage, part) in damages.into_iter().flat_map(|damage| [".cwasm", "/"].map(|part| (damage, part))) {
        for file in files_under(&world.cache).iter().filter(|file| file.to_string_lossy().contains(part)) {
            let mut bytes = fs::read(file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        assert!(compiles() && !compiles());
    }
}
