//! What approvals and syslog add to a dispatch. It runs in a private mount namespace, with its own `/etc` and `/dev`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixDatagram;
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::*;

const INSIDE: &str = "HOOKCELL_BENCH_IS_PRIVATE";
const ENTER: &str = r#"set -e; cp /etc/passwd "$1"
for name in null random urandom; do touch "$1/$name"; mount --bind /dev/$name "$1/$name"; done
mount -t tmpfs -o mode=755 none /etc; cp "$1/passwd" /etc; mkdir /etc/hookcell; mount --rbind "$1" /dev; exec "$2" fleet"#;
const POLICY: &str = "/etc/hookcell/policy.json";
const ROUNDS: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Collector {
    Reads,
    Stuck,
    Missing,
}

pub fn run() {
    if std::env::var_os(INSIDE).is_some() {
        return measure();
    }
    let dev = tempfile::tempdir().unwrap();
    if fs::metadata(dev.path()).unwrap().uid() != 0 {
        return println!("Not measured: only root can make a system policy.");
    }
    let mut private = Command::new("unshare");
    private.args(["--mount", "sh", "-c", ENTER, "sh"]).arg(dev.path()).arg(std::env::current_exe().unwrap());
    assert!(private.env(INSIDE, "1").status().unwrap().success());
}

/// As `trust --into` writes them.
fn approvals(count: u32) -> String {
    let entries = (0..count).map(|number| {
        let granted = json!({"read": [".", "@git", "@transcript"], "write": [format!("~/.plugin-{number}")], "env": ["PLUGIN_*"]});
        let entry = json!({"name": format!("plugin-{number}@market"), "capabilities": granted, "without": ["@network"]});
        format!("\n    \"{}\": {entry}", format!("{:08x}", number.wrapping_mul(2_654_435_761)).repeat(8))
    });
    format!("\"approved\": {{{}\n  }},", entries.collect::<Vec<_>>().join(","))
}

fn measure() {
    let hooks = json!({"PreToolUse": [group("Bash", [json!({"type": "builtin", "name": "shell-guard"})])]});
    let policy = |keys: &str| format!("{{{keys} \"hooks\": {hooks}}}");
    let syslog = policy(r#""audit": {"syslog": true},"#);
    let rows = [
        ("A policy with one guard, and a project with one", policy(""), Collector::Missing),
        ("With 100 approvals", policy(&approvals(100)), Collector::Missing),
        ("With syslog", syslog.clone(), Collector::Reads),
        ("With syslog, whose queue is full", syslog.clone(), Collector::Stuck),
        ("With syslog, which is not there", syslog, Collector::Missing),
    ];
    let (reads, _stuck) = (UnixDatagram::bind("/dev/reads").unwrap(), UnixDatagram::bind("/dev/stuck").unwrap());
    reads.set_nonblocking(true).unwrap();
    let project = Project::new([group("Bash", [component(guest("deny-words"))])]);
    let event = project.shell_call("git status --short").to_string();

    let (mut times, mut order) = (vec![Vec::new(); rows.len()], Vec::from_iter(0..rows.len()));
    let (mut rng, mut record) = (fastrand::Rng::with_seed(1), vec![0; 8192]);
    for _ in 0..ROUNDS {
        rng.shuffle(&mut order);
        for &at in &order {
            let (_, policy, collector) = &rows[at];
            fs::write(POLICY, policy).unwrap();
            let _ = fs::remove_file("/dev/log");
            if *collector != Collector::Missing {
                std::os::unix::fs::symlink(if *collector == Collector::Reads { "reads" } else { "stuck" }, "/dev/log")
                    .unwrap();
            }
            let started = Instant::now();
            let output = feed(&mut project.hookcell(&["dispatch"]), event.as_bytes());
            times[at].push(started.elapsed());
            assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
            assert_eq!(reads.recv(&mut record).is_ok(), *collector == Collector::Reads);
        }
    }
    let last: Value =
        serde_json::from_slice(&feed(&mut project.hookcell(&["log", "-n1", "--json"]), b"").stdout).unwrap();
    assert_eq!(last["hooks"].as_array().unwrap().len(), 2, "{last}");

    let times: Vec<_> = times.into_iter().map(median).collect();
    heading(&["Work", "Time", "Added"]);
    for ((work, ..), time) in rows.iter().zip(&times) {
        let added = (time.as_secs_f64() - times[0].as_secs_f64()) * 1000.0;
        println!("| {work} | {}, {:.2}x | {added:.3} ms |", ms(*time), time.div_duration_f64(times[0]));
    }
}
