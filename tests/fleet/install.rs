//! `policy install` swaps one whole policy for another, or changes nothing.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::approved::{add_package, package, review};
use crate::support::machine::{Machine, POLICY};
use crate::support::*;

/// A folder whose policy pins `guard.wasm`. Each `build` has a digest of its own.
fn release(machine: &Machine, folder: &str, build: u8) -> Value {
    // A custom section changes nothing else.
    let bytes = [fs::read(guest("deny-words")).unwrap(), vec![0, 2, 1, b'a' + build]].concat();
    let module = machine.world.write(&format!("{folder}/guard.wasm"), bytes);
    let policy = before_tools([json!({"type": "wasm", "module": "guard.wasm", "sha256": sha256(&module)})]);
    machine.world.write(&format!("{folder}/policy.json"), format!("\u{feff}// Ours.\r\n{policy:#}"));
    policy
}

fn install(machine: &Machine, folder: &str) -> Ran {
    machine.run(&["policy", "install", folder, "--yes"])
}

#[track_caller]
fn assert_guards(machine: &Machine) {
    for (line, status) in [("ls", "ok"), ("rm -rf /", "blocked")] {
        let outcome = machine.outcome(&bash(line));
        assert_eq!((statuses(&outcome).as_str(), outcome["decision"] == "pass"), (status, line == "ls"), "{outcome}");
    }
}

#[test]
fn a_policy_is_installed_byte_for_byte_with_what_it_pins() {
    let machine = Machine::new();
    release(&machine, "one", 1);
    assert_has(machine.run(&["policy", "install", "one"]).stderr, "no terminal");
    assert!(!machine.outside("/etc/hookcell").exists());

    let strict = ["sh", "-c", r#"umask 077; exec "$0" policy install one --yes"#, BINARY];
    let digest = sha256(&machine.world.path("one/policy.json"));
    assert_has(run(&mut machine.program(&strict), "").success().stdout, &format!("Installed the policy {digest}"));
    assert_eq!(sha256(&machine.outside(POLICY)), digest);
    for file in files_under(&machine.outside("/etc/hookcell")).iter().filter(|file| !file.ends_with(".lock")) {
        let modes = [file, file.parent().unwrap()].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
        assert_eq!(modes, [0o644, 0o755], "{file:?}");
    }
    assert_has(install(&machine, "one").success().stdout, "Unchanged");
    fs::remove_dir_all(machine.world.path("one")).unwrap();
    assert_guards(&machine);
}

#[test]
fn any_failure_leaves_the_last_good_policy() {
    let machine = Machine::new();
    release(&machine, "good", 1);
    install(&machine, "good").success();
    let (good, next) = (sha256(&machine.outside(POLICY)), release(&machine, "bad", 2));
    let junk = sha256(&machine.world.write("bad/junk.wasm", "junk"));
    let module = |keys| before_tools([with(json!({"type": "wasm", "module": "guard.wasm"}), keys)]).to_string();
    let zeros = "0".repeat(64);
    for (text, cause) in [
        ("{".into(), "not valid JSON"),
        (with(next, json!({"fromALaterVersion": true})).to_string(), "unknown key"),
        (json!({"approved": {&zeros: {"colour": 1}}}).to_string(), "colour"),
        (module(json!({})), "not pinned"),
        (module(json!({"sha256": zeros})), "has the digest"),
        (module(json!({"module": "none.wasm", "sha256": zeros})), "cannot read"),
        (module(json!({"module": "junk.wasm", "sha256": junk})), "1 error"),
        (before_tools([command("/opt/no/guard.sh")]).to_string(), "does not exist"),
        (json!({"packages": {"p": {"source": "/no/such", "sha256": zeros}}}).to_string(), "/no/such"),
    ] {
        machine.world.write("bad/policy.json", &text);
        let ran = install(&machine, "bad");
        assert_has(&ran.stderr, cause);
        assert_eq!((ran.status, sha256(&machine.outside(POLICY))), (1, good.clone()), "{text}");
    }
    assert_has(install(&machine, "nowhere").stderr, "nowhere/policy.json");
    assert_guards(&machine);

    machine.write(POLICY, "{");
    install(&machine, "good").success();
    assert_guards(&machine);
}

#[test]
fn what_no_policy_has_pinned_for_a_week_is_deleted() {
    let machine = Machine::new();
    let modules = || files_under(&machine.outside("/etc/hookcell/modules"));
    for (build, kept) in [(1, 1), (2, 2), (3, 2)] {
        release(&machine, "new", build);
        install(&machine, "new").success();
        assert_eq!(modules().len(), kept);
        run(machine.world.program("touch").args(["-d", "8 days ago"]).args(modules()), "").success();
    }
    assert_guards(&machine);
}

#[test]
fn packages_are_stored_for_everyone() {
    let (author, reviewer) = (package("ours"), Machine::new());
    let mut settings = add_package(&reviewer, &author);
    let mut approving = review(&reviewer, &json!({"requireApproval": true}));
    let digest = settings["packages"]["demo"]["sha256"].as_str().unwrap().to_owned();
    // A relative source starts at the policy's folder.
    settings["packages"]["demo"]["source"] = "demo".into();
    approving["approved"][&digest]["source"] = "demo".into();

    for (policy, file) in [
        (&settings, None),
        (&approving, Some("~/.hookcell/settings.json")),
        (&approving, Some(".hookcell/settings.json")),
    ] {
        let user = Machine::new();
        user.world.write("new/policy.json", policy.to_string());
        run(user.world.program("cp").arg("-r").arg(&author.project).arg("new/demo"), "").success();
        install(&user, "new").success();
        fs::remove_dir_all(user.world.path("new/demo")).unwrap();
        install(&user, "new").success();
        file.map(|file| user.world.write(file, settings.to_string()));
        assert_eq!(user.outcome(&bash("deploy"))["reason"], "ours[]", "{file:?}");
        assert_eq!(statuses(&user.outcome(&bash("ls"))), "ok");
    }
}

/// Kills the installation before each of these system calls in turn.
fn survives_a_kill_at_each(calls: &str) {
    let machine = Machine::new();
    // Packages of scripts need no compiling, which keeps each round short.
    let policy_of = |folder: &str, word: &str| {
        let author = Machine::new();
        let mut policy = add_package(&author, &package(word));
        policy["packages"]["demo"]["source"] = "demo".into();
        machine.world.write(&format!("{folder}/policy.json"), policy.to_string());
        run(machine.world.program("cp").arg("-r").arg(author.world.top.join("demo")).arg(folder), "").success();
        machine.outside(&format!("/etc/hookcell/packages/{}", policy["packages"]["demo"]["sha256"].as_str().unwrap()))
    };
    policy_of("old", "old");
    let new_package = policy_of("new", "new");
    install(&machine, "old").success();
    let verdict = || {
        let harmless = machine.outcome(&bash("ls"));
        assert_eq!((statuses(&harmless).as_str(), &harmless["decision"]), ("ok", &json!("pass")), "{harmless}");
        let reason = machine.outcome(&bash("deploy"))["reason"].take();
        assert!(reason == "old[]" || reason == "new[]", "{reason}");
        reason
    };
    let mut kills = 0;
    std::thread::scope(|scope| {
        let rounds = scope.spawn(|| {
            for step in 1.. {
                let inject = format!("inject={calls}:signal=KILL:when={step}");
                let traced = ["strace", "-o", "/dev/null", "-e", &inject, BINARY, "policy", "install", "new", "--yes"];
                if run(&mut machine.program(&traced), "").status == 0 {
                    break;
                }
                assert!(step < 50, "it never ends");
                kills += 1;
                if verdict() == "old[]" {
                    let _ = fs::remove_dir_all(&new_package);
                }
            }
        });
        while !rounds.is_finished() {
            verdict();
        }
    });
    assert!(kills > 0);
    assert_eq!(verdict(), "new[]");
}

#[test]
fn a_kill_at_any_rename_blocks_no_harmless_call_and_loses_no_guard() {
    survives_a_kill_at_each("/^rename");
}

#[test]
fn a_kill_at_any_write_blocks_no_harmless_call_and_loses_no_guard() {
    survives_a_kill_at_each("write");
}

#[test]
fn a_kill_at_any_sync_blocks_no_harmless_call_and_loses_no_guard() {
    survives_a_kill_at_each("fsync");
}

#[test]
fn a_kill_at_any_new_folder_blocks_no_harmless_call_and_loses_no_guard() {
    survives_a_kill_at_each("/^mkdir");
}

#[test]
fn a_kill_while_a_component_is_replaced_blocks_no_harmless_call_and_loses_no_guard() {
    let machine = Machine::new();
    release(&machine, "new", 1);
    install(&machine, "new").success();
    release(&machine, "new", 2);
    for step in 1..=4 {
        let inject = format!("inject=fsync:signal=KILL:when={step}");
        let traced = ["strace", "-o", "/dev/null", "-e", &inject, BINARY, "policy", "install", "new", "--yes"];
        run(&mut machine.program(&traced), "");
        assert_guards(&machine);
    }
    assert_eq!(sha256(&machine.outside(POLICY)), sha256(&machine.world.path("new/policy.json")));
}

#[test]
fn folders_that_were_made_for_root_alone_are_opened_to_all() {
    let (machine, folders) = (Machine::new(), ["/etc/hookcell/modules", "/etc/hookcell/packages"]);
    let in_machine = |words: &[&str]| run(&mut machine.program(&[words, &folders].concat()), "").success().stdout;
    in_machine(&["mkdir", "-p", "-m", "700"]);
    machine.world.write("rollout/policy.json", "{}");
    machine.run(&["policy", "install", "rollout", "--yes"]).success();
    assert_eq!(in_machine(&["stat", "-c", "%a"]), "755\n755\n");
}
