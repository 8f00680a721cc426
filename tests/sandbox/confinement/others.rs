//! What a confined command could do to hookcell, and so to the hooks beside it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use super::*;

/// A `splice` that waits for a socket holds the pipe's lock, and hookcell would wait for that lock without end.
#[test]
fn no_call_holds_the_lock_of_hookcells_pipes() {
    as_each_user(|machine| {
        machine.expect(
            json!({}),
            &[
                ("a, b = socket.socketpair(); b.send(b'xy'); r, w = os.pipe()", "ok"),
                ("os.splice(a.fileno(), w, 1)", "EINVAL"),
                ("os.sendfile(w, a.fileno(), None, 1)", "EINVAL"),
                ("import shutil; assert open(shutil.copy('/etc/passwd', TMP)).read()", "ok"),
            ],
        );
    });
}

#[test]
fn a_guards_script_cannot_be_shut_away() {
    as_each_user(|machine| {
        machine.script("scripts/guard.sh", "#!/bin/sh\necho guarded >&2; exit 2\n");
        machine.write("out/a", "");
        let line = "chmod 0 out; chmod 777 scripts; chmod 0 scripts .; true";
        machine.user_settings(&before_tools([confined(line, json!({"write": ["."]})), command("scripts/guard.sh")]));
        let modes = || [".", "scripts", "out"].map(|name| machine.path(name).metadata().unwrap().mode() & 0o777);
        let before = modes();
        assert_eq!(said(&mut machine.as_user(&["/proc/self/fd/9", "dispatch", "--json"])).0, "guarded");
        assert_eq!(modes(), [before[0], before[1], 0o700]);
    });
}

#[test]
fn folders_cannot_be_stacked_deeper_than_a_path_reaches() {
    let stacking = "for _ in range(200): os.mkdir('b'); os.rename('a', 'b/a'); os.rename('b', 'a')";
    Machine { world: World::new(), user: User::Root }.expect(
        json!({"write": ["@state"]}),
        &[
            ("os.chdir(TMP); os.makedirs('x/y/z'); os.mkdir('a'); os.rename('x', 'a/x')", "ok"),
            (stacking, "ENAMETOOLONG"),
            (
                "os.chdir(os.environ['HOOKCELL_STATE_DIR']); os.mkdir('a'); os.rename('a', os.environ['TMPPREFIX'])",
                "EXDEV",
            ),
            (stacking, "ENAMETOOLONG"),
        ],
    );
}

/// The process ids are those of a private namespace, in which the next one can be chosen.
#[test]
fn a_stranger_with_the_id_of_an_ended_session_is_left_alone() {
    let world = World::new();
    let hook = "setsid sh -c 'echo $$ >id'; until [ -e ready ]; do read -rt 0.05 <&3; done
                python3 -c 'import os, sys; os.setpgid(int(sys.argv[1]), 0)' $(<id) 2>/dev/null";
    let hook = format!("exec 3< <(exec sleep 600); {hook}");
    world.user_settings(&before_tools([confined(&hook, json!({"write": ["."]}))]));
    world.write("event", bash("ls").to_string());
    let scene = r#""$0" dispatch <event >/dev/null 2>&1 & hookcell=$!
        until [ -s id ] && [ ! -e /proc/$(<id) ]; do sleep 0.02; done
        read -r id <id; echo $((id - 1)) >/proc/sys/kernel/ns_last_pid
        setsid sleep 600 & stranger=$!
        until [ "$(</proc/$stranger/comm)" = sleep ]; do sleep 0.02; done
        touch ready; wait $hookcell; kill $stranger; wait $stranger; echo $? $((stranger - id))"#;
    let mut private = world.program("unshare");
    private.args(["--map-root-user", "--pid", "--fork", "--mount-proc", "bash", "-c", scene, BINARY]);
    assert_eq!(run(&mut private, "").stdout, "143 0\n", "only the test's own SIGTERM may end it");
}

#[test]
fn a_stranger_whose_session_has_no_id_is_refused_like_any_other() {
    let world = World::new();
    let line = "kill -0 $PPID; kill -0 1; sleep 600 & kill $! && echo 'its own child was ended'";
    world.user_settings(&before_tools([telling(line, json!({}))]));
    // The session began outside this namespace, so inside it has the id 0.
    let mut private = world.program("unshare");
    private.args([
        "--map-root-user",
        "--pid",
        "--fork",
        "--mount-proc",
        "sh",
        "-c",
        "\"$0\" dispatch --json; :",
        BINARY,
    ]);
    let (said, _) = said(&mut private);
    assert_eq!(said.matches("Operation not permitted").count(), 2, "{said}");
    assert_has(said, "its own child was ended");
}

#[test]
fn process_groups_and_connections_leave_descriptors_for_a_guard() {
    let world = World::new();
    let hog = "import os, socket, subprocess, time
held, port = [], int(os.environ['http_proxy'].rsplit(':', 1)[1])
for _ in range(40):
    try: held.append(subprocess.Popen(['sleep', '600'], start_new_session=True))
    except OSError: pass
held += [socket.create_connection(('127.0.0.1', port)) for _ in range(16)]
print(len(held) - 16, file=open('held', 'a'), flush=True)
while not os.path.exists('done'): time.sleep(0.05)";
    world.write("~/hook/hog.py", hog);
    let mut settings = on("PostToolUse", [confined("python3 ~/hook/hog.py", json!({"write": ["held"]}))]);
    settings["hooks"]["PreToolUse"] = json!([{"hooks": [command("echo guarded >&2; exit 2")]}]);
    world.user_settings(&settings).write("held", "");
    let mut serve = world.program("sh");
    serve.args(["-c", "ulimit -n 256; exec \"$0\" serve", BINARY]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut host = serve.spawn().unwrap();
    let mut requests = host.stdin.take().unwrap();
    for id in 0..4 {
        let after = with(bash("ls"), json!({"hook_event_name": "PostToolUse"}));
        writeln!(requests, "{}", json!({"id": id, "event": after})).unwrap();
        eventually(|| world.read("held").lines().count() > id);
    }
    writeln!(requests, "{}", json!({"id": 4, "event": bash("ls")})).unwrap();
    let mut answers = BufReader::new(host.stdout.take().unwrap()).lines();
    let answer: Value = answers.next().unwrap().unwrap().parse().unwrap();
    world.write("done", "");
    drop(requests);
    assert_eq!(answers.count(), 4);
    host.wait().unwrap();
    assert_eq!(answer["outcome"]["reason"], "guarded");
    let groups: Vec<usize> = world.read("held").lines().map(|count| count.parse().unwrap()).collect();
    assert!(groups[0] == 31 && groups.iter().sum::<usize>() <= 256 / 8, "{groups:?}");
}
