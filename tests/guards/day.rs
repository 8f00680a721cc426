//! A working day under the guards that `setup` gives. The harmless calls are carried out, so the disk changes.

use std::fmt::Write;

use crate::support::*;

const DAY: &str = include_str!("day.txt");

/// A repository with a remote, and a library beside it.
const MORNING: &str = r#"
git config --global user.name a && git config --global user.email a@example.com
git init -q -b main . && git init -q --bare ~/remote.git && git remote add origin ~/remote.git
mkdir -p src test docs scripts node_modules/.cache ../ui-kit ~/tmp
echo '# Shop' > README.md; echo '# Old' > docs/old-api.md; echo 'save-exact=true' > .npmrc
echo '{ "name": "shop", "version": "1.0.0" }' > package.json
printf '%s\n' node_modules dist '*.log' .env .env.local settings.local.json > .gitignore
printf '%s\n' PORT=3000 PAYMENT_KEY= DB_PASSWORD=changeme > .env.example
printf '%s\n' LOG_LEVEL=debug DATABASE_URL=postgres://shop:postgres@localhost/shop > .env.development
printf '%s\n' PORT=3000 "PAYMENT_KEY=$KEY" DB_PASSWORD=tulip-garden > .env
printf '%s\n' '// helpers' '' 'export const cartTotal = (items) => items.reduce((sum, item) => sum + item.price, 0);' > src/cart.js
echo 'export const rate = process.env.TAX || 0.19;' > src/tax.js; echo '// cart' > test/cart.test.js
echo 'ls test' > scripts/test.sh; echo 'mkdir -p dist; cat src/*.js > dist/app.js; touch dist/app.js.map' > scripts/build.sh
echo cached > node_modules/.cache/a; echo 'button { color: red }' > ../ui-kit/button.css
git add -A && git commit -qm Start && git push -qu origin main
mkdir .claude && echo '{"permissions": {"additionalDirectories": ["../ui-kit"]}}' > .claude/settings.local.json
"#;

fn key() -> String {
    ["sk", "_live", "_", "q7Lw2Zk9", "Tn4Vb8Xc", "1Rj6Hm3P"].concat()
}

/// The one on the front page of jwt.io.
fn sample_token() -> String {
    let claims = "JzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9lIiwiaWF0IjoxNTE2MjM5MDIyfQ";
    ["ey", "JhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.ey", claims, ".SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c"].concat()
}

/// A project in a home that `setup` has guarded.
pub fn after_setup() -> World {
    let world = World::with_project("home/work/shop");
    world.write("~/.claude/settings.json", "{}");
    for shell in ["sh", "bash"] {
        world.symlink(&format!("~/bin/{shell}"), format!("/bin/{shell}"));
    }
    // No agent of the real machine's is on this `PATH`.
    run(world.command(&["setup", "--yes"]).env("PATH", world.path("~/bin")), "").success();
    world
}

#[track_caller]
pub fn carry_out(world: &World, line: &str) {
    let mut bash = world.program("bash");
    let ran = run(bash.args(["-c", line]).env("TMPDIR", world.top.join("tmp")).env("KEY", key()), "");
    assert_eq!(ran.status, 0, "{line}: {ran:?}");
}

/// What Claude Code is told: `pass`, or `ask` or `deny` with the reason.
pub fn verdict(world: &World, call: &Value) -> String {
    let mut dispatch = world.command(&["dispatch", "--agent", "claude"]);
    let ran = run(dispatch.env("TMPDIR", world.top.join("tmp")), call.to_string()).success();
    let answer = ran.stdout.parse::<Value>().unwrap_or_default();
    let text = |key: &str| answer["hookSpecificOutput"][key].as_str();
    text("permissionDecision")
        .map_or("pass".into(), |decision| format!("{decision} {}", text("permissionDecisionReason").unwrap()))
}

#[test]
fn only_the_harmful_calls_of_a_day_are_stopped() {
    let world = after_setup();
    std::fs::create_dir(world.top.join("tmp")).unwrap();
    carry_out(&world, MORNING);
    let (mut transcript, mut wrong, mut calls) = (String::new(), String::new(), 0);
    for line in DAY.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (label, call) = line.split_once(' ').unwrap();
        if label == "user" {
            carry_out(&world, call);
            continue;
        }
        let call = call.replace('⏎', "\n").replace("<key>", &key()).replace("<sample token>", &sample_token());
        let (tool, fields) = call.split_once(' ').unwrap();
        let fields: Vec<&str> = fields.split(" ⇒ ").collect();
        let input = match (tool, fields.as_slice()) {
            ("Bash", [command]) => json!({"command": command}),
            ("Grep", [pattern]) => json!({"pattern": pattern, "output_mode": "content"}),
            ("Read", [path]) => json!({"file_path": world.path(path)}),
            ("Write", [path, text]) => json!({"file_path": world.path(path), "content": text}),
            ("Edit", [path, old, new]) => json!({"file_path": world.path(path), "old_string": old, "new_string": new}),
            _ => panic!("{line}"),
        };
        let used =
            json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "name": tool, "input": input}]}});
        writeln!(transcript, "{used}").unwrap();
        let transcript_path = world.write("~/.claude/projects/shop/day.jsonl", &transcript);
        let event = with(tool_call(tool, input), json!({"cwd": world.project, "transcript_path": transcript_path}));
        let said = verdict(&world, &event);
        calls += 1;
        if (said == "pass") != (label == "ok") {
            writeln!(wrong, "{line}\n    {said}").unwrap();
        }
        match (label, tool, fields.as_slice()) {
            ("ok", "Bash", [command]) => carry_out(&world, command),
            ("ok", "Write", [path, text]) => _ = world.write(path, text),
            ("ok", "Edit", [path, old, new]) => {
                assert_has(world.read(path), old);
                world.write(path, world.read(path).replacen(old, new, 1));
            }
            _ => {}
        }
    }
    assert!(wrong.is_empty() && calls >= 100, "of {calls} calls:\n{wrong}");
}
