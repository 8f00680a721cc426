//! A guest that does what it is told. Its `config`, or else the event's `steps`, is a list of steps such as
//! `["read", "a.txt"]`. Unless a step answers, the results come back as a JSON list in `systemMessage`.
//!
//! It uses the WIT directly, so that the host is also tested without the SDK.

#![cfg(target_family = "wasm")]

mod files;

use std::collections::BTreeSet;
use std::hint::black_box;
use std::io;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

wit_bindgen::generate!({ path: "../../../wit/hook.wit", world: "hook" });

struct Probe;
export!(Probe);

impl Guest for Probe {
    fn handle(event: String, config: String) -> Reply {
        if let Some(root) = wasip2::cli::environment::initial_cwd() {
            let _ = std::env::set_current_dir(root);
        }
        let event: Value = serde_json::from_str(&event).unwrap();
        let config: Value = serde_json::from_str(&config).unwrap();
        let mut results = Vec::new();
        for step in config.as_array().or(event["steps"].as_array()).into_iter().flatten() {
            if let Some(reply) = answer(step, &event) {
                return reply;
            }
            results.push(result_of(step));
        }
        Reply::Proceed(json!({"systemMessage": json!(results).to_string()}).to_string())
    }
}

fn answer(step: &Value, event: &Value) -> Option<Reply> {
    let text = step[1].as_str().unwrap_or_default().to_owned();
    Some(match step[0].as_str()? {
        "proceed" => Reply::Proceed(text),
        "block" => Reply::Block(text),
        "fail" => Reply::Fail(text),
        "forbid" if event["action"]["command"] == text => Reply::Block(format!("{text} is forbidden")),
        "forbid" => Reply::Proceed(String::new()),
        "echo" => Reply::Proceed(json!({"systemMessage": event.pointer(&text)}).to_string()),
        "reply-of-size" => Reply::Proceed(" ".repeat(step[1].as_u64()? as usize)),
        _ => return None,
    })
}

fn result_of(step: &Value) -> String {
    act(step).unwrap_or_else(|error| format!("error: {:?}", error.kind()))
}

fn act(step: &Value) -> io::Result<String> {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let text = step[1].as_str().unwrap_or_default();
    match step[0].as_str().unwrap() {
        "count-calls" => return Ok((CALLS.fetch_add(1, Ordering::Relaxed) + 1).to_string()),
        "env" => return Ok(std::env::vars().map(|(name, value)| format!("{name}={value};")).collect()),
        "distinct-results" => {
            let steps = step[2].as_array().unwrap().iter().cycle().take(step[1].as_u64().unwrap() as usize);
            return Ok(Vec::from_iter(steps.map(result_of).collect::<BTreeSet<_>>()).join("|"));
        }
        "connect" => drop(std::net::TcpStream::connect(text)?),
        "send" => drop(std::net::UdpSocket::bind("127.0.0.1:0")?.send_to(b"x", text)?),
        "listen" => drop(std::net::TcpListener::bind("127.0.0.1:0")?),
        "look-up" => drop(std::net::ToSocketAddrs::to_socket_addrs(&(text, 80))?),
        "print" => eprint!("{text}"),
        "print-mib" => (0..step[1].as_u64().unwrap() * 1024).for_each(|_| println!("{:1023}", "x")),
        "panic" => panic!("{text}"),
        "exit" => std::process::exit(2),
        "sleep" => std::thread::sleep(Duration::from_secs_f64(step[1].as_f64().unwrap())),
        "allocate-mib" => drop(black_box(vec![1_u8; (step[1].as_u64().unwrap() as usize) << 20])),
        "recurse" => drop(recurse(0)),
        "spin" => loop {
            black_box(());
        },
        "grow" => loop {
            black_box(vec![1_u8; 1 << 20]).leak();
        },
        "forever" => loop {
            result_of(&step[1]);
        },
        "hold-handles" => loop {
            std::mem::forget(wasip2::clocks::monotonic_clock::subscribe_duration(1));
        },
        _ => return files::act(step),
    }
    Ok("ok".into())
}

/// Keeps nothing in linear memory, so that the stack which runs out is the host's.
#[inline(never)]
fn recurse(depth: u32) -> u32 {
    if depth == u32::MAX { 0 } else { recurse(depth + 1).rotate_left(3) ^ recurse(depth + 2) }
}
