//! Pins, compiling, and the folders that compiled code lives in.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::*;

fn traced(world: &World) -> Ran {
    run(world.command(&["dispatch"]).env("HOOKCELL_LOG", "debug"), bash("rm -rf /").to_string())
}

fn with_guard() -> World {
    let world = World::new().with_own_cache();
    world.user_settings(&before_tools([wasm("deny-words")]));
    world
}

#[test]
fn a_pin_notices_a_swap_with_the_same_size_and_time() {
    let world = World::new();
    let mut bytes = fs::read(guest("deny-words")).unwrap();
    let module = world.write("~/.hookcell/m.wasm", &bytes);
    let handler = json!({"type": "wasm", "module": "m.wasm", "sha256": sha256(&module).to_uppercase()});
    world.user_settings(&json!({"hooks": {"PreToolUse": [{"hooks": [handler]}], "Stop": [{"hooks": [handler]}]}}));
    // Long enough for the digest to be remembered.
    std::thread::sleep(std::time::Duration::from_millis(100));
    assert_eq!(statuses(&world.outcome(&bash("ls"))), "ok");

    let time = fs::metadata(&module).unwrap().modified().unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    let mut file = fs::File::options().write(true).open(&module).unwrap();
    file.write_all(&bytes).and_then(|()| file.set_modified(time)).unwrap();
    assert_has(&world.outcome(&bash("ls"))["reason"], &sha256(&module));
    assert_eq!(world.outcome(&event("Stop"))["decision"], "pass");
    fs::remove_file(&module).unwrap();
    assert_has(&world.outcome(&bash("ls"))["reason"], "cannot read the module");
}

#[test]
fn an_oversized_module_is_refused_unread() {
    let world = World::new();
    fs::File::create(world.write("~/.hookcell/m.wasm", "")).unwrap().set_len(1 << 40).unwrap();
    world.user_settings(&before_tools([json!({"type": "wasm", "module": "m.wasm"})]));
    assert_has(&world.outcome(&bash("ls"))["notices"], "limit of 64 MiB");
}

#[test]
fn many_processes_compile_a_component_once_and_outside_its_timeout() {
    let world = with_guard();
    world.user_settings(&before_tools([json!({"type": "wasm", "module": guest("deny-words"), "timeout": 0.5})]));
    let runs: Vec<Ran> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..6).map(|_| scope.spawn(|| traced(&world))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(runs.iter().all(|ran| ran.status == 2), "{runs:?}");
    assert_eq!(runs.iter().filter(|ran| ran.stderr.contains("compiling")).count(), 1);
}

#[test]
fn a_killed_compile_leaves_the_cache_usable() {
    for kills_compiler in [false, true] {
        let world = with_guard();
        let mut child = world.command(&["dispatch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(bash("ls").to_string().as_bytes()).unwrap();
        let mut compiler = String::new();
        eventually(|| {
            compiler = run(world.program("pgrep").args(["-P", &child.id().to_string()]), "").stdout;
            !compiler.is_empty()
        });
        if kills_compiler {
            let pid = rustix::process::Pid::from_raw(compiler.trim().parse().unwrap()).unwrap();
            rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
            assert_has(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), "the compiler was killed");
        } else {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        eventually(|| !is_running(&compiler));
        assert_eq!(traced(&world).status, 2);
    }
}

#[test]
fn the_second_pass_after_a_rewrite_loads_nothing_again() {
    let mut world = World::new();
    // A cache inside the project is refused, so each load shows as a compile.
    world.cache = world.path("cache");
    let rewriter = command(r#"echo '{"updatedInput": {"command": "ls"}}'"#);
    let passes = with(wasm("deny-words"), json!({"config": {"words": []}}));
    world.user_settings(&before_tools([passes, wasm("secret-scan"), rewriter]));
    let trace = traced(&world).success().stderr;
    assert_eq!((trace.matches(".wasm ok").count(), trace.matches("compiling").count()), (4, 2), "{trace}");
}

#[test]
fn a_cache_that_others_could_write_is_refused() {
    let mut world = with_guard();
    assert_lacks(traced(&world).stderr, "refusing");
    fs::set_permissions(world.cache.join("hookcell"), fs::Permissions::from_mode(0o777)).unwrap();
    let ran = traced(&world);
    assert!(ran.status == 2 && ran.stderr.contains("compiling") && ran.stderr.contains("others can write"), "{ran:?}");

    world.cache = world.path("cache");
    assert_has(traced(&world).stderr, "lies inside the project");
    assert!(!world.exists("cache"));
}

/// Copies of the probe that differ, so that each is loaded by itself.
fn distinct_probes(world: &World, steps: &[Value]) -> Vec<Value> {
    let bytes = fs::read(guest("probe")).unwrap();
    let copy = |(number, steps): (u8, &Value)| {
        let custom_section = [0, 2, 1, b'a' + number];
        let module = world.write(&format!("{number}.wasm"), [&bytes[..], &custom_section].concat());
        json!({"type": "wasm", "module": module, "config": steps})
    };
    (0..).zip(steps).map(copy).collect()
}

#[test]
fn components_that_are_loaded_ahead_keep_their_order_pins_and_limits() {
    let world = World::new();
    let nap = json!([["sleep", 0.05], ["count-calls"]]);
    let mut hooks = distinct_probes(&world, &[json!([["recurse"]]), nap.clone(), nap, json!([["block", "last"]])]);
    hooks[1]["parallel"] = true.into();
    hooks[2]["parallel"] = true.into();
    world.user_settings(&before_tools(hooks.clone()));
    // The first call compiles, and the second loads from the cache.
    for _ in 0..2 {
        let outcome = world.outcome(&bash("ls"));
        assert_eq!(statuses(&outcome), "failed ok ok blocked");
        assert_has(&outcome["notices"], "passed the stack limit");
        assert_eq!(outcome["reason"], "last");
    }
    hooks[3]["sha256"] = "0".repeat(64).into();
    world.user_settings(&before_tools(hooks));
    assert_has(&world.outcome(&bash("ls"))["reason"], "\"sha256\" pins 000");
}

#[test]
fn a_component_compiles_where_its_memory_cannot_be_limited() {
    let world = with_guard();
    // The compiler's third call about limits sets that of its data, which macOS refuses.
    let line =
        "strace -e trace=prlimit64 -e inject=prlimit64:error=EINVAL:when=3 \"$0\" internal-compile <\"$1\" >code";
    let said = run(world.program("sh").args(["-c", line, BINARY]).arg(guest("deny-words")), "").success().stderr;
    assert!(said.lines().any(|line| line.contains("RLIMIT_DATA, {") && line.contains("EINVAL")), "{said}");
    assert!(fs::read(world.path("code")).unwrap().starts_with(b"\x7fELF"));
}
