//! What ordinary scripts do that a confinement easily breaks, and where there can be none.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn everyday_shell_needs_no_grant() {
    as_each_user(|machine| {
        let line = "echo a >/dev/stderr; cat <(echo b); echo c >/dev/null; cat <<<d; jq -r .tool_name /dev/stdin
                    head -c 3 /dev/urandom | wc -c; f=$(mktemp); echo e >$f; sed -i s/e/f/ $f; cat $f; id -u >/dev/null
                    mkdir -p $TMPDIR/x/y; ln -s x $TMPDIR/l; ls $TMPDIR/l; rm -r $TMPDIR/x; timeout 0.1 sleep 600; echo $?
                    python3 -c 'import json, ssl; print(len(ssl.create_default_context().get_ca_certs()) > 9)'; echo $TMPDIR";
        let (said, outcome) = machine.output(line, json!({}));
        let (said, temp) = said.rsplit_once('\n').unwrap();
        assert_eq!(said, "a\nb\nd\nBash\n3\nf\ny\n124\nTrue", "{outcome:#}");
        assert_eq!(outcome["notices"], json!([]));
        assert!(!std::path::Path::new(temp).exists());
    });
}

#[test]
fn opening_files_leaves_a_script_its_cores_and_its_limit_on_descriptors() {
    let cores = rustix::thread::sched_getaffinity(None).unwrap().count();
    let keeps_cores = format!("open('/etc/passwd'); assert len(os.sched_getaffinity(0)) == {cores}");
    as_each_user(|machine| {
        #[rustfmt::skip]
        machine.expect(json!({}), &[
            (&keeps_cores, "ok"),
            ("resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)); [open('/etc/passwd') for _ in range(20)]", "EMFILE"),
            (&keeps_cores, "ok"),
            ("os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})", "ok"),
            ("open('/etc/passwd'); assert len(os.sched_getaffinity(0)) == 1", "ok"),
        ]);
    });
}

#[test]
fn a_script_gets_the_files_that_it_opens_while_hookcell_is_stopped_and_continued() {
    let world = World::new();
    world.write("rules", "right");
    let line = "touch ready; until [ -e enough ]; do read -r word <rules; [ \"$word\" = right ] || echo wrong; done; echo done";
    world.user_settings(&before_tools([telling(line, json!({"write": ["."]}))]));
    world.write("event", bash("ls").to_string());
    let scene = r#""$0" dispatch <event & hookcell=$!
        until [ -e ready ]; do sleep 0.02; done
        for _ in {1..300}; do kill -STOP $hookcell; kill -CONT $hookcell; sleep 0.001; done
        touch enough; wait $hookcell"#;
    assert_eq!(run(world.program("bash").args(["-c", scene, BINARY]), "").stderr, "done\n");
}

#[test]
fn a_script_that_opens_many_files_keeps_its_cores_and_so_does_what_it_starts() {
    let world = World::new();
    let script = r"
import os, subprocess, sys, threading, time
def cores(): return [line for line in open('/proc/thread-self/status') if line.startswith('Cpus_allowed:')]
def opens():
    for _ in range(200): open('/etc/passwd').close()
count, before, seen = len(os.sched_getaffinity(0)), cores(), []
opens(); assert len(os.sched_getaffinity(0)) == count
opens(); assert int(subprocess.check_output('nproc')) == count
opens(); worker = threading.Thread(target=lambda: seen.append(cores())); worker.start(); worker.join()
assert seen == [before]
opens(); os.sched_setaffinity(0, {max(os.sched_getaffinity(0))}); opens(); assert len(os.sched_getaffinity(0)) == 1
print('done', file=sys.stderr); sys.exit(2)";
    world.write("hooks/cores.py", script);
    world.user_settings(&before_tools([confined("python3 hooks/cores.py", json!({}))]));
    assert_has(world.dispatch(&[], &bash("ls")).stderr, "done");
}

#[test]
fn a_relative_path_follows_a_folder_that_moves_or_is_replaced() {
    as_each_user(|machine| {
        let line = "mkdir a b; echo 1 >a/f; echo 2 >b/f; cd a; say() { read -r n <f; printf $n; }
                    say; say; say; mv ../a ../c; say; say; say; cd ../b; say";
        assert_eq!(machine.output(line, json!({"write": ["."]})).0, "1111112");
    });
}

#[test]
fn the_scripts_own_umask_counts() {
    as_each_user(|machine| {
        let line = "umask 077; touch a; mkdir b; umask 0; touch c; mkdir d; stat -c %a a b c d";
        assert_eq!(machine.output(line, json!({"write": ["."]})).0, "600\n700\n666\n777");
    });
}

#[test]
fn sed_edits_a_file_that_is_granted_by_itself() {
    as_each_user(|machine| {
        machine.script("src/a", "old\n");
        let (said, outcome) = machine.output("sed -i s/old/new/ src/a; cat src/a", json!({"write": ["src/a"]}));
        assert_eq!((said.as_str(), &outcome["notices"]), ("new", &json!([])));
        assert_eq!(machine.path("src/a").metadata().unwrap().permissions().mode() & 0o777, 0o755);

        let (_, outcome) = machine.output("set -o noclobber; echo x >src/b; echo done", json!({"write": ["src/a"]}));
        assert_has(&outcome["reason"], r#""write": ["src/b"]"#);
        assert_eq!(files_under(&machine.path("src")), [machine.path("src/a")]);

        let save = "import os, tempfile; os.replace(tempfile.mkstemp(dir='src')[1], 'src/first.json')";
        machine.expect(json!({"write": ["src/first.json"]}), &[(save, "ok")]);
        assert!(machine.exists("src/first.json"));

        // A grant that may become a folder has no stand-ins, as a lock that is taken in private excludes nobody.
        machine.expect(json!({"write": ["src/logs"]}), &[("open('src/hook.lock', 'x')", "EACCES")]);
    });
}

#[test]
fn a_file_that_is_replaced_from_another_disk_loses_its_set_id_bits() {
    let world = World::new();
    world.write("tool", "old");
    std::fs::set_permissions(world.path("tool"), std::fs::Permissions::from_mode(0o6755)).unwrap();
    let line = "echo new >$TMPDIR/new; mv $TMPDIR/new tool; cat tool";
    world.user_settings(&before_tools([telling(line, json!({"write": ["."]}))]));
    let other_disk = tempfile::tempdir_in("/dev/shm").unwrap();
    assert_eq!(said(world.command(&["dispatch", "--json"]).env("TMPDIR", other_disk.path())).0, "new");
    assert_eq!(world.path("tool").metadata().unwrap().permissions().mode() & 0o7000, 0);
}

#[test]
fn a_link_to_a_folder_is_listed_with_or_without_a_slash() {
    as_each_user(|machine| {
        machine.write("site/docs/a", "x");
        machine.write("../outside/b", "x");
        machine.symlink("docs", "site/docs");
        machine.symlink("out", "../outside");
        #[rustfmt::skip]
        machine.expect(json!({"read": ["."]}), &[
            ("os.listdir('docs')", "ok"), ("os.listdir('docs/')", "ok"), ("os.listdir('docs/.')", "ok"),
            ("os.listdir('out/')", "EACCES"), ("os.listdir('docs/a')", "ENOTDIR"),
        ]);
    });
}

#[test]
fn moving_a_folder_copies_what_may_be_read() {
    as_each_user(|machine| {
        for file in ["plain/a", "mixed/a", "mixed/.env"] {
            machine.write(file, "x");
        }
        machine.output("mv plain moved; mv mixed leaked; echo done", json!({"write": ["."]}));
        assert!(machine.exists("moved/a") && !machine.exists("plain"));
        assert!(machine.exists("mixed/.env") && !machine.exists("leaked/.env"));
    });
}

#[test]
fn a_secret_that_appears_during_the_run_is_refused() {
    as_each_user(|machine| {
        machine.write("plain", "secret");
        let line = "touch ready; until [ -e sub/.env ]; do sleep 0.02; done; cat sub/.env";
        let mut dispatch = machine.dispatcher(telling(line, json!({"write": ["."]})));
        let (said, _) = std::thread::scope(|scope| {
            let hook = scope.spawn(|| said(&mut dispatch));
            eventually(|| machine.exists("ready"));
            machine.write("sub/.env", "secret");
            hook.join().unwrap()
        });
        assert_eq!(said, "cat: sub/.env: No such file or directory");
    });
}

#[test]
fn a_timed_out_hook_may_still_remove_its_lock() {
    let world = World::new();
    let line = "trap 'rm lock; exit' TERM; touch lock held; sleep 600 & wait";
    for (timeout, args) in [(2, &[][..]), (600, &["--deadline", "2"])] {
        world
            .user_settings(&before_tools([with(confined(line, json!({"write": ["."]})), json!({"timeout": timeout}))]));
        world.outcome_with(args, &bash("ls"));
        assert!(!world.exists("lock"));
        std::fs::remove_file(world.path("held")).unwrap();
    }
}

#[test]
fn no_hook_sees_anothers_temp_folder() {
    let world = World::new();
    world.write("../hookcell-private-other/a", "theirs");
    world.write("../plain", "plain");
    world
        .user_settings(&before_tools([telling("cat ../plain ../hookcell-private-*/a", json!({"write": [world.top]}))]));
    let (said, _) = said(world.command(&["dispatch", "--json"]).env("TMPDIR", &world.top));
    assert_has(&said, "plain");
    assert_lacks(&said, "theirs");
}

#[test]
fn many_run_side_by_side_in_one_host() {
    let world = World::new();
    world.user_settings(&before_tools([telling("jq -r .session_id | tee -a seen", json!({"write": ["seen"]}))]));
    let request = |id: usize| {
        format!("{}\n", json!({"id": id, "event": with(bash("ls"), json!({"session_id": id.to_string()}))}))
    };
    let answers = run(&mut world.command(&["serve"]), (0..40).map(request).collect::<String>()).success().stdout;
    for answer in answers.lines().map(|line| line.parse::<Value>().unwrap()) {
        assert_eq!(answer["outcome"]["reason"], answer["id"].to_string());
    }
    assert_eq!((answers.lines().count(), world.read("seen").lines().count()), (40, 40));
}

/// Each of two domains asks for Landlock's version, and then creates its rules.
#[test]
fn without_a_new_enough_landlock_nothing_runs() {
    let world = World::new();
    world.write(".env", "secret");
    let guard = with(
        confined("touch ran; cat .env >&2; kill -0 $PPID; exit 2", json!({"write": ["."]})),
        json!({"onFailure": "block"}),
    );
    world.user_settings(&before_tools([guard]));
    for (injection, reason) in [
        ("landlock_create_ruleset:error=ENOSYS", "needs Landlock"),
        ("landlock_create_ruleset:error=EOPNOTSUPP", "needs Landlock"),
        ("landlock_create_ruleset:retval=1:when=1+2", "needs Landlock"),
        ("landlock_restrict_self:error=EPERM", "needs Landlock"),
        ("seccomp:error=EINVAL", "refuses the system call filter"),
        ("seccomp:error=EBUSY", "another sandbox"),
        ("process_vm_readv:error=EPERM", "may not read the memory"),
    ] {
        assert_has(said(&mut world.with_answer(injection, &["dispatch", "--json"])).0, reason);
        assert!(!world.exists("ran"), "{injection}");
        for tool in ["check", "doctor"] {
            let ran = run(&mut world.with_answer(injection, &[tool]), "");
            assert_eq!(ran.status, 1);
            assert_has(ran.stdout, reason);
        }
    }
    world.run(&["check"]).success();
    let (said, _) = said(&mut world.with_answer("landlock_create_ruleset:retval=2:when=1+2", &["dispatch", "--json"]));
    assert!(world.exists("ran") && said.contains("not permitted") && !said.contains("secret"), "{said}");
}

#[test]
fn a_confinement_inside_another_does_not_run() {
    let world = World::new();
    world.write("inner.json", before_tools([confined("touch ran", json!({"write": ["."]}))]).to_string());
    let line = format!("HOME=$TMPDIR {BINARY} dispatch --json --settings inner.json");
    let (said, _) = said(
        world
            .user_settings(&before_tools([telling(&line, json!({"write": ["."]}))]))
            .command(&["dispatch"])
            .arg("--json"),
    );
    assert_has(said, "cannot be confined here");
    assert!(!world.exists("ran"));
    world.outcome_with(&["--settings", "inner.json"], &bash("ls"));
    assert!(world.exists("ran"));
}

/// Only hookcell's side is tried: the setting is a file in a private mount namespace, and the kernel does not obey it.
#[test]
fn under_yama_orphans_stay_descendants_or_nothing_runs() {
    let world = World::new();
    let line = "parent() { read -r _ _ _ id _ </proc/self/stat; echo $id; }
                ( (until [ -e $TMPDIR/alone ]; do sleep 0.02; done; parent) & ) >$TMPDIR/said
                touch $TMPDIR/alone; until [ -s $TMPDIR/said ]; do sleep 0.02; done
                [ $(cat $TMPDIR/said) = $PPID ] || { echo orphaned >&2; exit 2; }
                daemon=$(true & echo $!); while kill -0 $daemon; do sleep 0.02; done
                for _ in {1..40}; do (setsid true &); sleep 0.01; done; setsid true && echo adopted";
    world.user_settings(&before_tools([with(telling(line, json!({})), json!({"onFailure": "block"}))]));
    let pretend = "mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama &&
                   echo $1 >/proc/sys/kernel/yama/ptrace_scope && exec \"$0\" dispatch --json";
    for (scope, expected) in [("0", "orphaned"), ("1", "adopted"), ("3", "kernel.yama.ptrace_scope")] {
        let mut private = world.program("unshare");
        assert_has(said(private.args(["--map-root-user", "--mount", "sh", "-c", pretend, BINARY, scope])).0, expected);
    }
}
