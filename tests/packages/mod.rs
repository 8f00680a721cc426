//! Packages: hooks that are added from git or a folder, pinned, and updated.

mod adding;
mod fetching;
mod hostile;
mod loading;
mod updating;

use std::fs;
use std::path::PathBuf;

use crate::support::*;

const SETTINGS: &str = "~/.hookcell/settings.json";
const STORE: &str = "~/.local/state/hookcell/packages/1";

/// Someone else's repository, beside the home and the project.
pub struct Author<'a> {
    world: &'a World,
    name: String,
    pub folder: PathBuf,
}

/// A script that blocks each call with this word in it, through a helper.
fn guard_of(word: &str) -> String {
    format!("#!/bin/sh\n. \"$CLAUDE_PLUGIN_ROOT/lib/refuse.sh\"\nif grep -q {word}; then refuse {word}; fi\n")
}

fn handler() -> Value {
    with(command(r#""${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh""#), json!({"capabilities": {"read": ["."]}}))
}

impl<'a> Author<'a> {
    pub fn empty(world: &'a World, name: &str) -> Self {
        let author = Self { world, name: name.into(), folder: world.top.join(name) };
        fs::create_dir_all(&author.folder).unwrap();
        author.git(&["init", "--quiet", "--initial-branch=main"]);
        author
    }

    /// With one commit of the plugin `tally`, which blocks "alpha".
    pub fn new(world: &'a World) -> Self {
        let author = Self::empty(world, "hooks");
        author.plugin_in("").commit();
        author
    }

    fn plugin_in(&self, folder: &str) -> &Self {
        self.write(&format!("{folder}.claude-plugin/plugin.json"), r#"{"name": "tally", "version": "1.0.0"}"#);
        self.write(&format!("{folder}lib/refuse.sh"), "refuse() { echo \"no $1\" >&2; exit 2; }\n");
        self.write(&format!("{folder}hooks/hooks.json"), before_tools([handler()]).to_string());
        self.script(&format!("{folder}hooks/guard.sh"), &guard_of("alpha"))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        self.world.write(&format!("{}/{path}", self.folder.display()), content);
        self
    }

    fn script(&self, path: &str, content: &str) -> &Self {
        self.world.script(&format!("{}/{path}", self.folder.display()), content);
        self
    }

    fn hooks(&self, handlers: impl IntoIterator<Item = Value>) -> &Self {
        self.write("hooks/hooks.json", before_tools(handlers).to_string())
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.git_with(args, "")
    }

    /// The user's settings have no say in what the author commits.
    fn git_with(&self, args: &[&str], input: impl AsRef<[u8]>) -> String {
        let mut git = self.world.program("git");
        git.current_dir(&self.folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=author", "-c", "user.email=author@example.com"]).args(args);
        run(&mut git, input).success().stdout.trim().to_owned()
    }

    pub fn commit(&self) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", &self.name]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.folder.display())
    }

    fn add(&self, flags: &[&str]) -> Ran {
        self.world.run(&[&["add", &self.url()], flags].concat())
    }
}

fn entry(world: &World) -> Value {
    entry_in(world, SETTINGS)
}

fn entry_in(world: &World, file: &str) -> Value {
    serde_json::from_str::<Value>(&world.read(file)).unwrap()["packages"]["tally"].clone()
}

/// All that is in the store, also a fetch's own folder.
fn stored(world: &World) -> Vec<String> {
    let entries = fs::read_dir(world.path(STORE)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn forget_packages(world: &World) {
    fs::remove_dir_all(world.path(STORE)).unwrap();
}

fn decision(world: &World, line: &str) -> String {
    world.outcome(&bash(line))["decision"].as_str().unwrap().to_owned()
}

/// The package itself blocks the word, and lets another call pass.
#[track_caller]
fn assert_guards(world: &World, word: &str) {
    assert_has(&world.outcome(&bash(&format!("echo {word}")))["reason"], &format!("no {word}"));
    let harmless = world.outcome(&bash("ls"));
    assert_eq!(harmless["decision"], "pass", "{harmless:#}");
}

#[track_caller]
fn assert_refused(ran: &Ran, world: &World, cause: &str) {
    assert_eq!(ran.status, 1, "{ran:?}");
    assert_has(&ran.stderr, cause);
    assert!(!world.exists(SETTINGS) && stored(world).is_empty(), "{:?} is left after {ran:?}", stored(world));
}

#[test]
fn a_package_is_paused_by_its_name() {
    let world = World::new();
    let author = Author::new(&world);
    author.commit();
    author.add(&["--yes"]).success();
    world.run(&["pause", "tally", "--for", "1m", "--yes"]).success();
    assert_eq!(decision(&world, "echo alpha"), "pass");
    world.run(&["pause", "tally", "--end"]).success();
    assert_guards(&world, "alpha");
}

#[test]
fn the_log_finds_a_packages_hooks_by_its_name() {
    let world = World::new();
    let own = with(command("true"), json!({"name": "guard.sh"}));
    world.user_settings(&before_tools([own]));
    world.outcome(&bash("ls"));
    Author::new(&world).add(&["--yes"]).success();
    assert_eq!(decision(&world, "echo alpha"), "block");

    let log = |flags: &[&str]| world.run(&[&["log", "--json", "--hook"], flags].concat()).success();
    let record = log(&["tally"]).json();
    assert_eq!((&record["version"], &record["decision"]), (&json!(1), &json!("block")));
    assert_eq!((record["hooks"][0].get("package"), &record["hooks"][1]["package"]), (None, &json!("tally")));
    assert_eq!(log(&["tally", "--summary"]).json()["hooks"][0]["calls"], 1);
    assert_eq!(log(&["tally", "--status", "ok"]).stdout, "");
    assert_eq!(log(&["guard.sh"]).stdout.lines().count(), 2);
}

#[test]
fn a_file_of_its_own_name_is_proposed_for_writing_only_to_a_plugin_that_writes() {
    for (rest, is_proposed) in [("", false), ("; echo seen >>seen.log", true)] {
        let world = World::new();
        let author = Author::new(&world);
        author.script("hooks/read.sh", &format!("#!/bin/sh\ncat '.tally/rules' 2>/dev/null{rest}\n"));
        author.hooks([command("${CLAUDE_PLUGIN_ROOT}/hooks/read.sh")]).commit();
        let shown = author.add(&["--yes"]).success().stdout;
        assert_eq!(shown.contains("write .tally"), is_proposed, "{shown}");
    }
}
