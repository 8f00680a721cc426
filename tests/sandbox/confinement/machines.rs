//! Why nothing could be confined. The kernel's answers are replaced, or its name is.

use super::{said, telling};
use crate::support::*;

fn world_with_guard() -> World {
    let world = World::new();
    world.user_settings(&before_tools([with(telling("echo ran", json!({})), json!({"onFailure": "block"}))]));
    assert_eq!(world.outcome(&bash("ls"))["reason"], "ran");
    world
}

#[test]
fn a_shortage_is_not_blamed_on_the_kernel() {
    let world = world_with_guard();
    for injection in ["landlock_add_rule:error=ENOMEM", "landlock_restrict_self:error=ENOMEM", "seccomp:error=EMFILE"] {
        let said = run(&mut world.with_answer(injection, &["doctor"]), "").stdout;
        assert_has(&said, "its confinement failed");
        assert_lacks(&said, "Landlock");
    }
}

#[test]
fn doctor_tries_what_a_run_does() {
    let world = world_with_guard();
    let mut traced = world.with_answer("close_range:error=ENOSYS", &["doctor"]);
    assert_has(run(&mut traced, "").stdout, "a trial of /bin/sh failed");
    assert_lacks(world.run(&["doctor"]).stdout, "a trial");
}

#[test]
fn a_guard_that_only_its_confinement_keeps_from_starting_is_hindered() {
    let world = World::new();
    world.user_settings(&before_tools([confined("exit 2", json!({}))]));
    assert_eq!(world.outcome(&bash("ls"))["decision"], "block");
    for injection in ["close_range:error=ENOSYS", "close_range:error=EPERM"] {
        let mut traced = world.with_answer(injection, &["dispatch", "--json"]);
        assert_eq!(run(&mut traced, bash("ls").to_string()).json()["decision"], "ask", "{injection}");
    }
    // A missing program fails without the sandbox too.
    world.user_settings(&before_tools([with(confined("no-such-program", json!({})), json!({"args": []}))]));
    assert_eq!(world.outcome(&bash("ls"))["decision"], "pass");
}

#[test]
fn a_known_machine_is_named_with_its_cure() {
    let world = world_with_guard();
    let pretend = "mount --bind $1 /proc/version && exec strace -f -o /dev/null -e inject=$2 \"$0\" dispatch --json";
    for (kernel, injection, cure) in [
        ("6.6.87.2-microsoft-standard-WSL2 #1", "seccomp:error=EBUSY", "mirrored networking"),
        ("4.4.0 #1 SMP Sun Jan 10 15:06:54 PST 2016", "landlock_create_ruleset:error=ENOSYS", "gVisor"),
        ("5.15.0-130-generic #140-Ubuntu", "landlock_create_ruleset:retval=1:when=1+2", "linux-generic-hwe-22.04"),
    ] {
        let version = world.write("version", format!("Linux version {kernel}"));
        let mut private = world.program("unshare");
        private.args(["--map-root-user", "--mount", "sh", "-c", pretend, BINARY]).arg(version).arg(injection);
        assert_has(said(&mut private).0, cure);
    }
}

#[test]
fn a_guard_runs_where_openat2_is_withheld() {
    let world = World::new();
    world.write("rules", "read");
    world.write(".env", "secret");
    world.user_settings(&before_tools([telling("cat rules .env 2>/dev/null", json!({"read": ["."]}))]));
    for error in ["ENOSYS", "EPERM"] {
        let mut traced = world.with_answer(&format!("openat2:error={error}"), &["dispatch", "--json"]);
        assert_eq!(said(&mut traced).0, "read", "{error}");
    }
}

#[test]
fn a_look_up_in_a_directory_of_accounts_is_heard_unless_a_shell_asks_for_its_own() {
    let world = World::new();
    // glibc asks no service but nscd without a plugin, so each program here connects as a plugin would.
    let plugin = "#include <sys/socket.h>\n#include <sys/un.h>\n__attribute__((constructor)) static void ask(void) { \
        struct sockaddr_un to = {AF_UNIX, \"/run/nslcd/socket\"}; \
        connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof to); }";
    let (source, library) = (world.write("~/.local/lib/ask.c", plugin), world.path("~/.local/lib/ask.so"));
    run(world.program("cc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source), "").success();
    let serve = "mount -t tmpfs none /run && mkdir /run/nslcd && \
        python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"/run/nslcd/socket\")' && exec \"$0\" dispatch --json";
    for (program, expected) in [("id -Gn", "ask"), ("bash -c 'echo ~sam'", "ask"), ("bash -c :", "pass")] {
        let line = format!("LD_PRELOAD={} {program} >/dev/null", library.display());
        world.user_settings(&before_tools([confined(&line, json!({}))]));
        let mut private = world.program("unshare");
        private.args(["--map-root-user", "--mount", "sh", "-c", serve, BINARY]);
        assert_eq!(run(&mut private, bash("ls").to_string()).json()["decision"], expected, "{program}");
    }
}
