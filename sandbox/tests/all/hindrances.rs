//! Whatever may change a command's answer hinders it, and what its runtime does by itself does not.

use std::fs;

use hookcell_sandbox::confine::Effects;
use hookcell_sandbox::{Feature, Refusal};
use serde_json::{Value, json};

use crate::commands::run;
use crate::scene::Scene;

fn lived_in() -> Scene {
    let scene =
        Scene::with(&[".env", "~/.bashrc", "~/.npmrc", "~/.cache/tool/state", "rules.py", "hooks/dotenv/main.py"]);
    for (name, text) in [
        ("package.json", r#"{"name": "app", "type": "module"}"#),
        (
            "hooks/a.js",
            "import child from 'child_process'; child.execSync('true', {shell: 'bash'}); console.log('ran')",
        ),
        ("hooks/b.js", "import fs from 'fs'; try { fs.readFileSync('package.json') } catch { console.log('refused') }"),
        ("hooks/dotenv/main.py", ""),
    ] {
        fs::write(scene.path(name), text).unwrap();
    }
    scene
}

async fn hindrances(scene: &Scene, granted: Value, line: &str) -> (String, Vec<Refusal>) {
    let (said, heard) = run(scene, granted, Effects::Lasting, line).await;
    (said, heard.hindering)
}

fn python(code: &str) -> String {
    format!("python3 -c \"import ctypes, fcntl, os, resource, socket; {code}\"")
}

#[tokio::test]
async fn a_hook_that_needs_nothing_is_not_hindered() {
    let scene = lived_in();
    for line in [
        "cp -p /bin/sh $TMPDIR/a; sed -i s/a/b/ $TMPDIR/a; ls -l $TMPDIR | sort >/dev/null; date >/dev/null; echo ran",
        "dash -c 'sleep 9 & kill $!; wait; ulimit -c 0; cat /proc/4194304/stat /sys/none /dev/tty; nproc >&2; echo ran'",
        "python3 -c 'import json, subprocess, tempfile; tempfile.TemporaryFile(); subprocess.run([\"echo\", \"ran\"])'",
        "node hooks/a.js",
    ] {
        assert_eq!(hindrances(&scene, json!({"read": ["hooks"]}), line).await, ("ran\n".into(), vec![]), "{line}");
    }
}

#[tokio::test]
async fn what_a_runtime_probes_still_hinders_a_script_that_wants_it() {
    let scene = lived_in();
    for (line, file) in [
        ("node hooks/b.js", "package.json"),
        ("node -e 'fs.readFileSync(\"package.json\")'", "package.json"),
        ("cat ~/.cache/tool/state", "~/.cache/tool/state"),
        ("read -r _ <~/.bashrc", "~/.bashrc"),
        ("python3 -c 'import rules'", "."),
        ("cd hooks; python3 -c 'import dotenv.main'", ".env"),
    ] {
        let (_, heard) = hindrances(&scene, json!({"read": ["hooks"]}), line).await;
        assert!(matches!(&heard[..], [Refusal::File { path, .. }] if *path == scene.path(file)), "{line}: {heard:?}");
    }
}

#[tokio::test]
async fn each_refused_call_is_heard() {
    let (scene, stranger) = (Scene::with(&[]), std::process::id());
    for (line, expected) in [
        ("echo /proc/[0-9]*".into(), Feature::Processes),
        (format!("kill -0 {stranger}"), Feature::Processes),
        (format!("cat /proc/{stranger}/cmdline"), Feature::Processes),
        (format!("readlink /proc/{stranger}/exe"), Feature::Processes),
        (python(&format!("os.pidfd_open({stranger})")), Feature::Processes),
        (python("socket.socket().bind(('127.0.0.1', 0))"), Feature::Sockets),
        (python("socket.socket().setsockopt(1, socket.SO_BROADCAST, 1)"), Feature::Sockets),
        ("cat /proc/net/tcp".into(), Feature::System),
        ("ls /sys/class/net".into(), Feature::System),
        ("mkfifo a".into(), Feature::System),
        ("touch $TMPDIR/a; chown 1 $TMPDIR/a".into(), Feature::System),
        ("unshare --user true".into(), Feature::System),
        ("ulimit -f unlimited".into(), Feature::System),
        (python("ctypes.CDLL(None).inotify_init1(0)"), Feature::System),
        (python("os.setxattr(os.environ['TMPDIR'], 'user.a', b'b')"), Feature::System),
        (python("fcntl.fcntl(0, fcntl.F_SETOWN, 0)"), Feature::System),
        (python("fcntl.ioctl(0, 0x80086601, bytes(8))"), Feature::System),
    ] {
        let (_, heard) = hindrances(&scene, json!({}), &line).await;
        assert!(matches!(&heard[..], [Refusal::Feature { feature, .. }] if *feature == expected), "{line}: {heard:?}");
    }
}

#[tokio::test]
async fn npm_does_without_settings_that_only_concern_registries() {
    let scene = Scene::with(&[]);
    let as_npm = "node -e 'process.title = \"npm\"; fs.readFile(os.homedir() + \"/.npmrc\", () => {})'";
    let as_script = as_npm.replace("process.title", "name");
    for (settings, line, refusals) in [
        ("//r.example/:_authToken=a\nfund=false", as_npm, 0),
        ("fund=false\nignore-scripts=true", as_npm, 1),
        ("fund=false", &as_script, 1),
    ] {
        fs::write(scene.path("~/.npmrc"), settings).unwrap();
        assert_eq!(hindrances(&scene, json!({}), line).await.1.len(), refusals, "{settings}: {line}");
    }
}

#[tokio::test]
async fn go_is_told_that_its_telemetry_is_off() {
    let scene = Scene::with(&["~/.config/go/telemetry/mode"]);
    let line = "cp /bin/cat $TMPDIR/go; $TMPDIR/go ~/.config/go/telemetry/mode";
    assert_eq!(hindrances(&scene, json!({}), line).await, ("off".into(), vec![]));
    assert_eq!(hindrances(&scene, json!({}), "cat ~/.config/go/telemetry/mode").await.1.len(), 1);
}

#[tokio::test]
async fn a_file_without_a_name_opens_again_with_no_more_access() {
    let scene = Scene::with(&[]);
    let in_memory = python("m = os.memfd_create('a'); os.write(m, b'kept'); print(open(f'/dev/fd/{m}').read())");
    let line = format!("cat /dev/stdin <<<$(printf %070000d 0) | wc -c; {in_memory}");
    assert_eq!(hindrances(&scene, json!({}), &line).await, ("70001\nkept\n".into(), vec![]));

    let by_path = python("f = os.open('a', os.O_PATH); os.remove('a'); print(open(f'/dev/fd/{f}').read())");
    let line = format!("cd $TMPDIR; echo a | tee a >b; exec 3<b; rm b; echo more >/dev/fd/3; cat /dev/fd/3; {by_path}");
    let (said, heard) = hindrances(&scene, json!({}), &line).await;
    assert_eq!((said.as_str(), heard.len()), ("a\n", 1));
}
