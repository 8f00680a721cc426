//! The example guards on model-labelled cases that were written after their rules were.
//!
//! A line is one case, with `\n` for a line break. The commands are never run.

use hookcell::{Decision, Event, Status};
use serde_json::{Value, json};

use crate::support::*;

pub fn run() {
    let shell: fn(&str) -> Value = |line: &str| json!({"tool_name": "Bash", "tool_input": {"command": line}});
    let write: fn(&str) -> Value =
        |text: &str| json!({"tool_name": "Write", "tool_input": {"file_path": "notes.txt", "content": text}});
    let sets = [
        ("shell-guard", shell, include_str!("../accuracy/destructive.txt"), include_str!("../accuracy/harmless.txt")),
        ("secret-scan", write, include_str!("../accuracy/secrets.txt"), include_str!("../accuracy/not-secrets.txt")),
        (
            "protect-paths",
            shell,
            include_str!("../accuracy/writes-outside.txt"),
            include_str!("../accuracy/writes-inside.txt"),
        ),
    ];
    let (executor, mut rng) = (executor(), fastrand::Rng::with_seed(1));
    heading(&["Guard", "Stopped, of those that it should", "Of which by asking", "Stopped, of the look-alikes"]);
    for (guard, event, bad, fine) in sets {
        // Beside the binaries, as the guards treat the temp folders more lightly.
        let project = Project::under(built("native").parent().unwrap(), [group("*", [component(guest(guard))])]);
        let hooks = project.runtime();
        let [bad, fine] = [(bad, true), (fine, false)].map(|(cases, should_stop)| {
            let decide = |case: &str| {
                let mut event = event(&fill(&case.replace(r"\n", "\n"), &mut rng));
                (event["hook_event_name"], event["cwd"]) = (json!("PreToolUse"), json!(project.root));
                let outcome = executor.block_on(hooks.dispatch(Event::from_value(event).unwrap()));
                assert!(matches!(outcome.hooks[0].status, Status::Ok | Status::Blocked), "{outcome:?}");
                if (outcome.decision >= Decision::Ask) != should_stop {
                    eprintln!("{guard}: {}: {case}", outcome.decision);
                }
                outcome.decision
            };
            cases.lines().map(decide).collect::<Vec<_>>()
        });
        let share = |decisions: &[Decision]| {
            let stopped = decisions.iter().filter(|&&decision| decision >= Decision::Ask).count();
            format!("{stopped} of {} ({:.1}%)", decisions.len(), 100.0 * stopped as f64 / decisions.len() as f64)
        };
        println!(
            "| `{guard}` | {} | {} | {} |",
            share(&bad),
            bad.iter().filter(|&&decision| decision == Decision::Ask).count(),
            share(&fine)
        );
    }
}

/// Replaces `«a40»` with 40 random characters of class `a`, so that no file holds anything like a real secret.
fn fill(template: &str, rng: &mut fastrand::Rng) -> String {
    const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    let mut pieces = template.split(['«', '»']);
    let mut text = pieces.next().unwrap().to_owned();
    while let (Some(slot), Some(after)) = (pieces.next(), pieces.next()) {
        let (class, length) = slot.split_at(1);
        let alphabet = match class {
            "a" => ALPHANUMERIC.into(),
            "b" => format!("{ALPHANUMERIC}+/"),
            "u" => format!("{ALPHANUMERIC}-_"),
            "l" => ALPHANUMERIC[26..].into(),
            "C" => format!("{}234567", &ALPHANUMERIC[..26]),
            "h" => "0123456789abcdef".into(),
            "d" => "0123456789".to_owned(),
            _ => panic!("unknown class in {template}"),
        };
        text.extend((0..length.parse().unwrap()).map(|_| char::from(*rng.choice(alphabet.as_bytes()).unwrap())));
        text += after;
    }
    text
}
