//! `hookcell serve` under 100,000 mixed requests, and beside a hook that spins.

use std::io::{BufRead, BufReader, BufWriter, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::*;

const REQUESTS: usize = 100_000;

fn start(project: &Project, cores: &str) -> (Child, ChildStdin, Lines<BufReader<ChildStdout>>) {
    let mut command = project.program("taskset");
    command.args(["--cpu-list", cores]).arg(installed("hookcell")).arg("serve");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    (child, input, BufReader::new(output).lines())
}

fn spin() -> String {
    format!(
        "{}\n",
        json!({"id": "spins", "event": {"hook_event_name": "PreToolUse", "tool_name": "Probe", "steps": [["spin"]]}})
    )
}

/// A request, and the decision that it must get: passes, blocks, crashes, commands, unmatched events and bad lines.
fn mixed(id: usize) -> (Value, Value) {
    let call = |tool: &str, line: &str| json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {"command": line}, "steps": [["panic", ""]]});
    match id % 10 {
        _ if id.is_multiple_of(1000) => (call("Command", ""), json!("block")),
        0..5 => (call("Bash", "ls"), json!("pass")),
        5 | 6 => (call("Bash", "rm -rf /"), json!("block")),
        7 => (call("Probe", ""), json!("block")),
        8 => (json!({"hook_event_name": "Stop"}), json!("pass")),
        _ => (json!([]), Value::Null),
    }
}

pub fn run() {
    let mut probe = component(guest("probe"));
    probe["timeout"] = 3600.into();
    let command = json!({"type": "command", "command": "exit 2"});
    let project = Project::new([
        group("Bash", [component(guest("deny-words"))]),
        group("Probe", [probe]),
        group("Command", [command]),
    ]);
    let requests: String = (0..REQUESTS).map(|id| format!("{}\n", json!({"id": id, "event": mixed(id).0}))).collect();
    heading(&[
        "Cores",
        "Mixed requests a second",
        "Memory at 10,000",
        "At 100,000",
        "Round trip",
        "Beside a spinning hook",
        "Its 99th percentile",
    ]);
    for (cores, list) in [(1, "0"), (2, "0,1")] {
        let (mut server, mut input, mut answers) = start(&project, list);
        let (started, mut answered, mut memory) = (Instant::now(), Vec::new(), Vec::new());
        std::thread::scope(|scope| {
            scope.spawn(|| BufWriter::new(&mut input).write_all(requests.as_bytes()).unwrap());
            for count in 1..=REQUESTS {
                answered.push(answers.next().unwrap().unwrap());
                if count == REQUESTS / 10 || count == REQUESTS {
                    memory.push(status_field(server.id(), "VmRSS") / 1024.0);
                }
            }
        });
        let rate = REQUESTS as f64 / started.elapsed().as_secs_f64();
        let mut decisions: Vec<_> = answered
            .iter()
            .map(|line| line.parse::<Value>().unwrap())
            .map(|answer| (answer["id"].as_u64().unwrap() as usize, answer["outcome"]["decision"].clone()))
            .collect();
        decisions.sort_by_key(|(id, _)| *id);
        assert!(
            decisions.into_iter().eq((0..REQUESTS).map(|id| (id, mixed(id).1))),
            "each request is answered once, and rightly"
        );

        let request = format!("{}\n", json!({"id": 0, "event": project.shell_call("ls")}));
        let [alone, mut beside] = [String::new(), spin()].map(|first| -> Vec<Duration> {
            input.write_all(first.as_bytes()).unwrap();
            let round_trip = |_| {
                std::thread::sleep(Duration::from_micros(fastrand::u64(..2000)));
                let started = Instant::now();
                input.write_all(request.as_bytes()).unwrap();
                assert!(answers.next().unwrap().unwrap().starts_with(r#"{"id":0,"outcome":{"decision":"pass""#));
                started.elapsed()
            };
            (0..1000).map(round_trip).collect()
        });
        server.kill().and_then(|()| server.wait()).unwrap();
        beside.sort_unstable();
        println!(
            "| {cores} | {rate:.0} | {:.1} MiB | {:.1} MiB | {} | {} | {} |",
            memory[0],
            memory[1],
            ms(median(alone)),
            ms(beside[500]),
            ms(beside[990])
        );
    }
}
