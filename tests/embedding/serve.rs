//! `hookcell serve`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use crate::support::*;

struct Server(Child, Lines<BufReader<ChildStdout>>);

impl Server {
    fn start(world: &World) -> Self {
        let mut child = world.command(&["serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    fn send(&mut self, line: impl std::fmt::Display) {
        self.0.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn ask(&mut self, line: impl std::fmt::Display) -> Value {
        self.send(line);
        self.1.next().unwrap().unwrap().parse().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_bad_line_gets_an_error_and_the_server_goes_on() {
    let world = World::new();
    let mut server = Server::start(&world);
    for (line, id, message) in [
        ("nonsense".to_owned(), json!(null), "the request is not valid JSON"),
        ("[]".into(), json!(null), "not a request"),
        (r#"{"id": "a", "event": {"#.into(), json!("a"), "not valid JSON"),
        (r#"{"event": {}, "id": 2}"#.into(), json!(2), r#"the event is not an object with a string "hook_event_name""#),
        (r#"{"id": 3, "reload": false}"#.into(), json!(3), "not a request"),
        (
            format!(r#"{{"id": 4, "event": "{}"}}"#, "x".repeat(33 << 20)),
            json!(4),
            "the request is larger than the limit of 32 MiB",
        ),
        (format!(r#"{{"id": 5, "event": {}"#, "[".repeat(500)), json!(5), "nesting limit"),
    ] {
        let answer = server.ask(line);
        assert_eq!(answer["id"], id);
        assert_has(&answer["error"], message);
    }
    let answer = server.ask(format!("\r\n{}\r", json!({"id": [1], "event": bash("ls")})));
    assert_eq!((&answer["id"], &answer["outcome"]["decision"]), (&json!([1]), &json!("pass")));
}

#[test]
fn a_reload_that_fails_keeps_the_old_settings() {
    let world = World::new();
    let mut server = Server::start(world.user_settings(&before_tools([command("echo old >&2; exit 2")])));
    let (request, reload) = (json!({"id": 1, "event": bash("ls")}), json!({"id": 2, "reload": true}));
    assert_eq!(server.ask(&request)["outcome"]["reason"], "old");
    world.write("~/.hookcell/settings.json", "{ broken");
    assert_has(&server.ask(&reload)["error"], "settings.json:1");
    world.user_settings(&before_tools([command("echo new >&2; exit 2")]));
    assert_eq!(server.ask(&request)["outcome"]["reason"], "old");
    assert_eq!(server.ask(&reload), json!({"id": 2, "reloaded": true}));
    assert_eq!(server.ask(&request)["outcome"]["reason"], "new");
}

#[test]
fn spinning_hooks_hold_up_no_other_request() {
    let world = World::new();
    let mut server =
        Server::start(world.user_settings(&before_tools([with(probe(json!({})), json!({"timeout": 3600}))])));
    for _ in 0..8 {
        server.send(json!({"id": "spins", "event": with(bash("ls"), json!({"steps": [["spin"]]}))}));
    }
    for id in 0..20 {
        assert_eq!(server.ask(json!({"id": id, "event": bash("ls")}))["id"], id);
    }
}

#[test]
fn every_request_is_answered_once_before_the_end() {
    let world = World::new();
    let slow = with(command("sleep 0.2; exit 2"), json!({"if": "Bash(slow)"}));
    world.user_settings(&before_tools([slow, probe(json!({}))]));
    let request = |id: usize| match id % 4 {
        _ if id == 1999 => json!({"id": id, "event": bash("slow")}),
        0 => json!({"id": id, "event": with(bash("ls"), json!({"steps": [["block", id.to_string()]]}))}),
        1 => json!({"id": id, "event": with(bash("ls"), json!({"steps": [["panic", "on purpose"]]}))}),
        2 => json!({"id": id, "event": event("Stop")}),
        _ => json!({"id": id}),
    };
    let input: Vec<String> = (0..2000).map(|id| request(id).to_string()).collect();
    let output = run(&mut world.command(&["serve"]), input.join("\n")).success().stdout;
    let mut answers: Vec<Value> = output.lines().map(|line| line.parse().unwrap()).collect();
    answers.sort_by_key(|answer| answer["id"].as_u64());
    assert!(answers.iter().map(|answer| answer["id"].as_u64().unwrap()).eq(0..2000));
    assert!(
        answers.iter().step_by(4).all(|answer| answer["outcome"]["reason"].as_str() == Some(&answer["id"].to_string()))
    );
    assert_eq!(answers[1999]["outcome"]["decision"], "block");
}

#[test]
fn the_python_client_gets_its_answers() {
    let world = World::new();
    let mut python = world.program("python3");
    python.arg(checkout().join("examples/serve-client/client.py")).args([BINARY, "serve", "--settings"]);
    let ran = run(python.arg(checkout().join("examples/embed/settings.json")), "").success();
    assert_eq!(ran.stdout, "ls: pass\nrm -rf /: block No deleting.\n");
}
