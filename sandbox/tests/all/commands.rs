//! Real programs under the real kernel.

use std::fs;
use std::net::TcpListener;
use std::time::Duration;

use hookcell_protocol::{Grant, HostGrant, PathGrant};
use hookcell_sandbox::confine::{self, Confinement, Effects, PrivateFolders};
use hookcell_sandbox::os::process::Capture;
use hookcell_sandbox::os::spawn::Program;
use hookcell_sandbox::{Heard, Refusal, Scripts};
use serde_json::{Value, json};

use crate::scene::{Scene, capabilities};

/// What the line printed under bash, and what it was refused.
pub async fn run(scene: &Scene, granted: Value, effects: Effects, line: &str) -> (String, Heard) {
    run_with(scene, granted, effects, line, &Scripts::default()).await
}

pub async fn run_with(
    scene: &Scene,
    granted: Value,
    effects: Effects,
    line: &str,
    scripts: &Scripts<'_>,
) -> (String, Heard) {
    let folders = PrivateFolders::create("/tmp".as_ref()).unwrap();
    let mut reach = scene.reach(&granted);
    reach.add_base(folders.all(), scripts);
    let view = scene.view_of(reach, &granted);
    let refusals = view.refusals().clone();
    let confinement = Confinement { view, folders, granted: capabilities(&granted), effects };
    let program = Program::new("bash", ["--norc", "-c", line], &scene.workspace.root);
    let (mut stdout, mut stderr) = (Capture::new(4096), Capture::new(4096));
    let ended = confine::run(program, confinement, b"", Duration::from_secs(60), &mut stdout, &mut stderr).await;
    assert!(ended.unwrap().is_some(), "it timed out");
    (String::from_utf8(stdout.kept).unwrap(), refusals.take())
}

#[tokio::test]
async fn a_command_and_its_children_read_only_what_is_granted() {
    let scene = Scene::with(&["src/a", "src/a.secret", "b"]);
    let (said, heard) =
        run(&scene, json!({"read": ["src"]}), Effects::Lasting, "sh -c 'cat src/a src/a.secret b'").await;
    assert_eq!(said, "src/a");
    let grants: Vec<Grant> = heard.hindering.iter().filter_map(Refusal::grant).collect();
    assert_eq!(grants, ["src/a.secret", "b"].map(|path| Grant::Read(PathGrant::Path(path.into()))));
}

#[tokio::test]
async fn a_command_writes_only_in_its_grant_and_its_temp_folder() {
    let scene = Scene::with(&["out/kept"]);
    let line = "for file in out/a out/startup b $TMPDIR/c; do echo x >$file; done; cat $TMPDIR/c";
    assert_eq!(run(&scene, json!({"write": ["out"]}), Effects::Lasting, line).await.0, "x\n");
    assert_eq!(["out/a", "out/startup", "b"].map(|name| scene.path(name).exists()), [true, false, false]);
}

#[tokio::test]
async fn discarded_writes_are_seen_by_the_command_alone() {
    let scene = Scene::with(&["a"]);
    assert_eq!(run(&scene, json!({"write": ["."]}), Effects::Discarded, "echo new >a; cat a").await.0, "new\n");
    assert_eq!(fs::read_to_string(scene.path("a")).unwrap(), "a");
}

#[tokio::test]
async fn a_command_has_only_the_granted_variables() {
    let (said, _) = run(&Scene::with(&[]), json!({"env": ["SHOWN"]}), Effects::Lasting, "echo $SHOWN,$TOKEN").await;
    assert_eq!(said, "yes,\n");
}

#[tokio::test]
async fn the_supervisor_and_the_proxy_refuse_into_one_record() {
    let servers = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [open, direct, proxied] = servers.each_ref().map(|server| server.local_addr().unwrap().port());
    let line = format!(
        r#"for port in {open} {direct}; do (: </dev/tcp/127.0.0.1/$port) && echo $port; done
        for port in {open} {proxied}; do
            exec 3<>/dev/tcp/127.0.0.1/${{http_proxy##*:}}
            printf 'CONNECT localhost:%s HTTP/1.1\r\n\r\n' $port >&3; read -r _ status _ <&3; echo $status
        done"#
    );
    let granted = json!({"net": [format!("localhost:{open}")]});
    let (said, heard) = run(&Scene::with(&[]), granted, Effects::Lasting, &line).await;
    assert_eq!(said, format!("{open}\n200\n403\n"));
    let grants: Vec<Grant> = heard.wanted_network.iter().filter_map(Refusal::grant).collect();
    assert_eq!(grants, [direct, proxied].map(|port| Grant::Net(HostGrant::of("localhost", port))));
}

#[tokio::test]
async fn a_command_signals_only_its_own_processes() {
    let line = format!("sleep 60 & kill $! && echo own; kill -0 {} && echo other", std::process::id());
    assert_eq!(run(&Scene::with(&[]), json!({}), Effects::Lasting, &line).await.0, "own\n");
}
