//! A run that learns what a command needs.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::*;
use crate::model::{Exit, Refusal};
use crate::os::Caller;
use crate::runtime::Options;

struct Scene {
    _folder: tempfile::TempDir,
    project: PathBuf,
    runtime: Runtime,
}

impl Scene {
    fn new(line: &str, capabilities: Value) -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let (home, project) = (folder.path().join("home"), folder.path().join("project"));
        let hook = json!({"type": "command", "command": line, "capabilities": capabilities});
        let settings = json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string();
        let files =
            [("../home/.hookcell/settings.json", &*settings), ("a", "text"), (".env", "secret"), ("kept", "old")];
        fs::create_dir_all(&project).unwrap();
        for (file, content) in files.map(|(name, content)| (project.join(name), content)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content).unwrap();
        }
        let caller =
            Caller::new([("HOME", home.to_str().unwrap()), ("PATH", "/usr/bin:/bin"), ("TOKEN", "secret")], &project);
        let runtime = Runtime::load(Options::new().caller(caller).project(&project)).unwrap();
        Self { _folder: folder, project, runtime }
    }

    fn hook(&self) -> &Hook {
        &self.runtime.settings().hooks[0]
    }
}

fn stop() -> Event {
    Event::from_value(json!({"hook_event_name": "Stop"})).unwrap()
}

#[tokio::test]
async fn learning_allows_ordinary_reads_and_leaves_no_trace() {
    let line = "cat a .env; echo $TOKEN; mkdir -p .claude/logs && echo new >>.claude/logs/x; echo er >>kept
                cat .claude/logs/x kept; rm a; echo x >$HOOKCELL_STATE_DIR/x; echo x >.git; : </dev/tcp/127.0.0.1/$PORT";
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port().to_string();
    let granted = json!({"read": [".env"], "write": ["kept", "@state"], "env": ["TOKEN"]});
    let scene = Scene::new(&format!("{}; true", line.replace("$PORT", &port)), granted);
    let Handler::Command(handler) = &scene.hook().handler else { panic!() };
    let layer = Layer::create(Path::new("/tmp")).unwrap();
    let learnt = scene.runtime.learn(scene.hook(), handler, stop(), &layer, Liberty::ReadsFreely).await;

    assert!(matches!(&learnt.run.exit, Exit::Proceed(said) if said == "text\nnew\nolder\n"), "{:?}", learnt.run);
    let grants: Vec<String> =
        learnt.heard.wanted.iter().filter_map(|wanted| Refusal::of(&wanted.refusal).grant).collect();
    let expected =
        [r#""read": ["a"]"#, r#""write": [".claude/logs"]"#, r#""write": [".claude/logs/x"]"#, r#""write": ["."]"#];
    assert_eq!(grants, expected);
    assert_eq!(Refusal::of(&learnt.heard.wanted_network[0]).path, format!("localhost:{port}"));
    let mut left: Vec<_> = fs::read_dir(&scene.project).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, [".env", "a", "kept"]);
    assert_eq!(fs::read_to_string(scene.project.join("kept")).unwrap(), "old");
    assert!(!scene.runtime.stores().places.state.join("hook-state").exists());
}

async fn said(scene: &Scene, layer: &Layer, liberty: Liberty) -> String {
    let Handler::Command(handler) = &scene.hook().handler else { panic!() };
    match scene.runtime.learn(scene.hook(), handler, stop(), layer, liberty).await.run.exit {
        Exit::Proceed(said) => said,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn runs_that_share_a_layer_see_each_others_files() {
    let line = "if [ -d .own -a -f $TMPDIR/seen ]; then stat -c %s .own/n; /usr/bin/test -w .own/n && realpath --relative-to . .own/n; fi
                touch $TMPDIR/seen; mkdir -p .own/a/b && echo 1 >>.own/n";
    let (scene, layer) = (Scene::new(line, json!({})), Layer::create(Path::new("/tmp")).unwrap());
    assert_eq!(said(&scene, &layer, Liberty::ReadsFreely).await, "");
    assert_eq!(said(&scene, &layer, Liberty::ReadsFreely).await, "2\n.own/n\n");
    assert!(!scene.project.join(".own").exists());
}

#[tokio::test]
async fn a_run_that_can_reach_a_host_reads_only_its_grants_and_no_secret() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let line = format!("cat a kept .env; echo new >kept; : </dev/tcp/127.0.0.1/{port} && echo ' connected'");
    let scene = Scene::new(&line, json!({"read": ["a", ".env"], "net": [format!("127.0.0.1:{port}")]}));
    assert_eq!(
        said(&scene, &Layer::create(Path::new("/tmp")).unwrap(), Liberty::ReachesHosts).await,
        "text connected\n"
    );
    assert_eq!(fs::read_to_string(scene.project.join("kept")).unwrap(), "old");
}
