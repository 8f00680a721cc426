//! A throw-away home with a repository in it.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use guard_common::{Arguments, Facts, Look, NativeLook, NoLook, Objection, Tool};
use hookcell_sdk::shell::Site;
use hookcell_sdk::{Action, ActionKind, Value, json, serde_json};

/// A pushed `main`, a branch `merged` at it, and a branch `topic` with a commit of its own.
const REPOSITORY: &str = r"
    git init -qb main; mkdir -p src docs scripts/build
    printf '%s\n' node_modules build/ '!scripts/build/' data .env '*.log' > .gitignore
    for file in src/clean.js src/edited.js docs/guide.md scripts/build/run.py; do echo $file > $file; done
    git add -A; git commit -qm first; git update-ref refs/remotes/origin/main HEAD; git branch merged
    git checkout -qb topic; echo work-topic > src/topic.js; git add -A; git commit -qm topic; git checkout -q main";

/// Work that git has no copy of, beside what tools make.
pub const WORK: &str = r"
    mkdir -p .claude/worktrees/w lib/.git.bak docs/drafts data uploads build node_modules/a
    for file in src/edited.js docs/drafts/plan.md data/app.db uploads/a.png .env build/a.js node_modules/a/b a.log \
        .claude/worktrees/w/a.js lib/.git.bak/packed-refs
    do echo new >> $file; done";

pub struct Scratch {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

impl Scratch {
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let project = home.join("project");
        std::fs::create_dir(&project).unwrap();
        let settings = "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n";
        std::fs::write(home.join(".gitconfig"), settings).unwrap();
        Self { _folder: folder, home, project }
    }

    /// The repository, after `setup` has run in it.
    pub fn new(setup: &str) -> Self {
        let scratch = Self::empty();
        scratch.prepare(&format!("{REPOSITORY}\n{setup}"));
        scratch
    }

    fn variables(&self) -> [(&str, String); 3] {
        let home = self.home.to_str().unwrap().to_owned();
        [("HOME", home), ("PATH", std::env::var("PATH").unwrap()), ("GIT_CONFIG_NOSYSTEM", "1".into())]
    }

    pub fn run(&self, line: &str) -> Output {
        Command::new("bash")
            .args(["-c", line])
            .current_dir(&self.project)
            .env_clear()
            .envs(self.variables())
            .output()
            .unwrap()
    }

    pub fn prepare(&self, script: &str) {
        let ran = self.run(&format!("set -e\n{script}"));
        assert!(ran.status.success(), "{script}: {}", String::from_utf8_lossy(&ran.stderr));
    }

    fn site(&self) -> Site {
        Site::new(Some(&self.project), &self.project, self.home.to_str(), None)
    }

    pub fn look(&self, time: Duration) -> NativeLook {
        NativeLook::new(self.variables(), &self.site(), Instant::now() + time)
    }

    /// Judges `line`, and runs nothing of it.
    pub fn judge(&self, line: &str) -> Option<Objection> {
        self.judge_call("Bash", &shell(line))
    }

    /// Judges a call of any tool. A file tool's action has the files that it replaces.
    pub fn judge_call(&self, tool: &str, action: &Action) -> Option<Objection> {
        let transcript = self.home.join("transcript.jsonl");
        let facts = Facts {
            action: Some(action),
            tool: Some(Tool { name: tool, file_path: None, output_mode: None, arguments: Arguments::Text("{}") }),
            replaced_files: &action.paths,
            transcript_path: Some(&transcript),
            ..Facts::default()
        };
        let effects = guard_common::effects_of(tool, action, &self.site());
        shell_guard::judge(facts, &shell_guard::Config::default(), &effects, &self.look(Duration::from_secs(600)))
            .unwrap()
    }

    pub fn judge_with(&self, line: &str, look: &dyn Look) -> Option<Objection> {
        judge_at(&self.site(), "Bash", line, &json!({}), look).unwrap()
    }
}

/// Judges a call in `/home/me/app` as a component would.
pub fn judge_blind(tool: &str, line: &str, config: &Value) -> hookcell_sdk::Result<Option<Objection>> {
    let project = PathBuf::from("/home/me/app");
    judge_at(&Site::new(Some(&project), &project, Some("/home/me"), None), tool, line, config, &NoLook)
}

pub fn shell(line: &str) -> Action {
    Action { kind: ActionKind::Shell, command: Some(line.into()), ..Action::default() }
}

fn judge_at(
    site: &Site,
    tool: &str,
    line: &str,
    config: &Value,
    look: &dyn Look,
) -> hookcell_sdk::Result<Option<Objection>> {
    let action = shell(line);
    let facts = Facts { action: Some(&action), ..Facts::default() };
    let effects = guard_common::effects_of(tool, &action, site);
    Ok(shell_guard::judge(facts, &serde_json::from_value(config.clone())?, &effects, look)?)
}

/// `pass`, or `ask` or `block` with the reason.
pub fn describe(objection: Option<Objection>) -> String {
    let Some(found) = objection else { return "pass".to_owned() };
    let verdict = if found.blocks { "block" } else { "ask" };
    format!("{verdict} {}", Objection::reply(Some(found)).reason().unwrap())
}

/// Compares every row, so that one run shows all that fail. The answer must hold each `|`-separated part of a row's.
#[track_caller]
pub fn check(rows: &[(&str, &str)], judge: impl Fn(&str) -> Option<Objection>) {
    let mut failures = Vec::new();
    for (line, expected) in rows {
        let answer = describe(judge(line));
        let mut parts = expected.split('|');
        if !answer.starts_with(parts.next().unwrap()) || !parts.all(|part| answer.contains(part)) {
            failures.push(format!("{line}: expected {expected}, found {answer}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
