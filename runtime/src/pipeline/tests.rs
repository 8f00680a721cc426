//! Seeded random chains, checked against the rules of the fold.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::*;
use crate::model::event::Form;
use crate::model::{Exit, Handler};
use crate::settings::tests::{hooks_from, stores};

/// Plays each hook by reading its command as `verb [argument]`.
struct Script {
    places: Places,
    /// Each run: the hook's name and the command that it saw.
    seen: Mutex<Vec<(String, String)>>,
}

impl HookRunner for Script {
    fn places(&self) -> &Places {
        &self.places
    }

    fn profile(&self) -> Profile {
        Profile::Hookcell
    }

    async fn run(&self, hook: &Hook, event: &Event, viewpoint: &Viewpoint) -> Run {
        let Handler::Command(handler) = &hook.handler else { panic!("not a command") };
        let event: Value = serde_json::from_str(&event.payload(viewpoint, Form::Whole, &self.places).json).unwrap();
        let command = event["action"]["command"].as_str().unwrap();
        self.seen.lock().unwrap().push((hook.name.clone(), command.to_owned()));
        let say = |reply: Value| Exit::Proceed(reply.to_string());
        Run::from(match handler.command.split_once(' ').unwrap() {
            ("forbid", word) if word == command => Exit::Block(hook.name.clone()),
            ("forbid", _) => Exit::Proceed(String::new()),
            ("decide", word) => say(json!({"decision": word, "reason": hook.name})),
            ("rewrite", word) => say(json!({"updatedInput": {"command": word}})),
            _ => Exit::Failed(Failure::error("on purpose")),
        })
    }

    fn start(&self, _: &Hook, _: &Event) -> Result<(), Failure> {
        panic!("no hook here is async")
    }
}

async fn play(commands: &[&str]) -> (Outcome, Vec<(String, String)>) {
    play_some_in_parallel(commands, 0).await
}

/// `parallel` has a bit for each hook.
async fn play_some_in_parallel(commands: &[&str], parallel: u8) -> (Outcome, Vec<(String, String)>) {
    let handlers = commands.iter().enumerate();
    let handlers: Vec<Value> =
        handlers.map(|(n, command)| json!({"type": "command", "name": n.to_string(), "command": command, "parallel": parallel >> n & 1 == 1})).collect();
    let hooks = hooks_from(&json!({"hooks": {"PreToolUse": [{"hooks": handlers}]}}));
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "a"}});
    let mut event = Event::from_value(event).unwrap();
    let runner = Script { places: stores().places, seen: Mutex::default() };
    let outcome = run(&select(&hooks, &event), &mut event, &runner).await;
    (outcome.with_parsed_rewrites(), runner.seen.into_inner().unwrap())
}

fn chain<'a>(rng: &mut fastrand::Rng, parts: &[&'a str]) -> Vec<&'a str> {
    (0..rng.usize(1..7)).map(|_| *rng.choice(parts).unwrap()).collect()
}

#[tokio::test]
async fn the_strongest_answer_wins_in_any_order() {
    let parts = ["decide pass", "fail now", "decide allow", "decide ask", "decide deny"];
    let meaning = [Decision::Pass, Decision::Pass, Decision::Allow, Decision::Ask, Decision::Block];
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..1000 {
        let commands = chain(&mut rng, &parts);
        let (outcome, seen) = play(&commands).await;
        let answers = commands.iter().map(|c| meaning[parts.iter().position(|p| p == c).unwrap()]);
        assert_eq!(Some(outcome.decision), answers.max(), "{commands:?}");
        assert_eq!(outcome.reason.is_some(), outcome.decision != Decision::Pass);
        let first_block = commands.iter().position(|&command| command == "decide deny");
        assert_eq!(seen.len(), first_block.map_or(commands.len(), |at| at + 1));
        assert_eq!(outcome.hooks.len(), commands.len());
    }
}

#[tokio::test]
async fn nothing_goes_ahead_that_a_guard_has_not_seen() {
    let parts = ["forbid b", "forbid c", "rewrite b", "rewrite c", "rewrite d", "decide allow", "fail now"];
    let mut rng = fastrand::Rng::with_seed(3);
    let mut rewritten = 0;
    for round in 0..4000 {
        let commands = chain(&mut rng, &parts);
        let parallel = if round < 2000 { 0 } else { rng.u8(..) | rng.u8(..) };
        let (outcome, seen) = play_some_in_parallel(&commands, parallel).await;
        if outcome.decision == Decision::Block {
            assert!(outcome.reason.is_some() && outcome.updated_input.is_none());
            continue;
        }
        let input = outcome.updated_input.as_ref();
        let last = input.map_or("a", |input| input["command"].as_str().unwrap());
        rewritten += usize::from(input.is_some());
        assert!(!commands.contains(&format!("forbid {last}").as_str()), "{commands:?}");
        for (n, command) in commands.iter().enumerate() {
            let saw_it = seen.contains(&(n.to_string(), last.to_owned()));
            assert!(saw_it || *command == format!("rewrite {last}"), "{commands:?}");
        }
    }
    assert!(rewritten > 100, "the chains must exercise rewrites that go ahead");
}
