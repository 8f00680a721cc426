//! Texts that are written over a file, and the files that the agent has made itself.

use hookcell_sdk::{Action, ActionKind, json};

use crate::scratch::{Scratch, check};

fn numbers(count: u32) -> String {
    (1..=count).map(|number| number.to_string() + "\n").collect()
}

#[test]
fn a_write_is_asked_about_when_most_of_a_large_unsaved_file_would_go() {
    let scratch = Scratch::new(
        r"seq 900 | tee saved.md touched.md; git add -A; git commit -qm more; echo a >> touched.md; mkdir build
        seq 300 | tee new.md build/a.js; seq 900 >> src/edited.js; seq 20 > small.md; printf %09000d 0 > one-line.json",
    );
    let call = |kind, file: &str, text: &str| {
        let action =
            Action { kind, paths: vec![scratch.project.join(file)], text: Some(text.into()), ..Action::default() };
        scratch.judge_call("Write", &action)
    };
    let rows = [
        ("new.md", "ask [deletes.overwrite] `Write`|300 lines of new.md"),
        ("src/edited.js", "ask|900 lines of src/edited.js"),
        ("one-line.json", "ask|most of one-line.json"),
        ("saved.md", "pass"),
        ("touched.md", "pass"),
        ("small.md", "pass"),
        ("build/a.js", "pass"),
        ("missing.md", "pass"),
    ];
    check(&rows, |file| call(ActionKind::Write, file, "one line\n"));
    check(&[("new.md", "pass")], |file| call(ActionKind::Write, file, &numbers(200)));
    check(&[("new.md", "ask [deletes.unsaved]"), ("saved.md", "pass")], |file| call(ActionKind::Delete, file, ""));
    let rows = [
        ("cat > new.md <<E\none line\nE", "ask|new.md"),
        ("echo a | tee new.md", "ask"),
        ("cat > touched.md <<E\none line\nE", "pass"),
        ("echo a | tee -a new.md", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
    scratch.prepare("echo broken > .git/index");
    check(&[("saved.md", "ask"), ("small.md", "pass")], |file| call(ActionKind::Write, file, "one line\n"));
}

#[test]
fn a_file_may_go_if_the_agent_wrote_all_of_it() {
    let scratch = Scratch::new(
        r"echo 'print(1)' | tee claude.py codex.py gemini.py shell.py edited.py read.py; echo mine >> edited.py
        echo x > x.txt; mkdir folder; cp claude.py folder",
    );
    let write = |name: &str| json!({"file_path": name, "content": "print(1)\n"});
    let records = [
        json!({"message": {"content": [{"type": "tool_use", "input": write("claude.py")}]}}),
        json!({"message": {"content": [{"type": "tool_use", "input": write("edited.py")}]}}),
        json!({"message": {"content": [{"type": "tool_use", "input": {"command": "rm x.txt read.py"}}]}}),
        json!({"toolUseResult": write("read.py")}),
        json!({"payload": {"input": "*** Begin Patch\n*** Add File: codex.py\n+print(1)\n*** End Patch"}}),
        json!({"payload": {"arguments": json!({"cmd": "echo 'print(1)' > shell.py"}).to_string()}}),
        json!({"toolCalls": [{"args": write("gemini.py")}]}),
    ];
    check(&[("rm claude.py", "ask")], |line| scratch.judge(line));
    std::fs::write(scratch.home.join("transcript.jsonl"), records.map(|record| record.to_string()).join("\n")).unwrap();
    let rows = [
        ("rm -f claude.py codex.py gemini.py shell.py", "pass"),
        ("echo 'print(2)' > shell.py", "pass"),
        ("rm claude.py edited.py", "ask|copy of: edited.py."),
        ("rm read.py", "ask"),
        ("rm x.txt", "ask"),
        ("rm c*.py", "ask"),
        ("rm -r folder", "ask"),
    ];
    check(&rows, |line| scratch.judge(line));
}
