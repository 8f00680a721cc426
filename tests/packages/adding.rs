//! `add`, `remove` and `inspect`: what is shown, what is granted, and what is written.

use super::*;

#[test]
fn a_package_is_pinned_runs_confined_and_is_removed() {
    let world = World::new();
    world.write(SETTINGS, "{\n  // mine\n  \"audit\": {}\n}\n");
    let author = Author::new(&world);
    author.write("skills/a/SKILL.md", "").write(".mcp.json", "{}");
    let commit = author.commit();

    let unasked = author.add(&[]);
    assert_has(&unasked.stderr, "pass --yes or --accept-all");
    assert!(stored(&world).is_empty());
    let added = author.add(&["--yes"]).success();
    for shown in ["tally 1.0.0", &commit, "guard.sh on PreToolUse", "may read the whole project", "skills, MCP servers"]
    {
        assert_has(&added.stdout, shown);
    }
    assert_has(&added.stderr, &format!("Fetching {}", author.url()));
    assert_has(world.read(SETTINGS), "// mine");
    assert_has(world.read(SETTINGS), &commit);
    assert_guards(&world, "alpha");
    let listed = &world.run(&["list", "--json"]).json()["hooks"][0];
    assert_eq!((&listed["package"], &listed["sandboxed"]), (&json!("tally"), &json!(true)));
    let scanned = &world.run(&["scan", "--json"]).json()["hooks"][0];
    let expected = json!([true, "tally", world.path(SETTINGS), handler()["command"]]);
    assert_eq!(json!([scanned["sandboxed"], scanned["package"], scanned["file"], scanned["command"]]), expected);
    assert_has(world.run(&["check"]).success().stdout, "1 hook: 0 errors, 0 warnings");
    assert_has(author.add(&["--yes"]).success().stdout, "already");

    world.run(&["remove", "tally"]).success();
    assert_eq!(world.read(SETTINGS), "{\n  // mine\n  \"audit\": {}\n}\n");
    assert_eq!(decision(&world, "echo alpha"), "pass");
}

#[test]
fn a_folder_and_its_commit_have_one_digest() {
    let world = World::new();
    let author = Author::new(&world);
    world.symlink("../hooks/lib/again.sh", "refuse.sh");
    author.write(".gitignore", "target\n").write("lib/__pycache__/a.pyc", "").commit();
    author.write("target/junk", "");
    let digest = |source: &str| world.run(&["inspect", source, "--json"]).success().json()["sha256"].clone();
    let of_commit = digest(&author.url());
    assert_eq!(digest("../hooks"), of_commit);
    assert!(stored(&world).is_empty());

    fs::remove_dir_all(author.folder.join(".git")).unwrap();
    fs::remove_dir_all(author.folder.join("target")).unwrap();
    world.run(&["add", "../hooks", "--yes"]).success();
    assert_eq!((&entry(&world)["sha256"], &entry(&world)["source"]), (&of_commit, &json!(author.folder)));
    // The copy runs, whatever becomes of the folder.
    author.script("hooks/guard.sh", &guard_of("beta"));
    assert_guards(&world, "alpha");
    assert_ne!(digest("../hooks"), of_commit);
    assert_eq!(digest("tally"), of_commit);
}

#[test]
fn yes_takes_only_the_harmless_part_of_a_request() {
    let world = World::new();
    let author = Author::new(&world);
    let asked = json!({
        "read": ["src", "@git", ".env", "~/notes", "../other"], "write": ["@state", "logs/tally.log", ".", "Makefile"],
        "env": ["GITHUB_TOKEN"], "net": ["example.com"], "hide": ["private/**"], "approve": true,
    });
    let lenient = with(handler(), json!({"name": "audit", "capabilities": {}, "without": ["@secrets", "$DEBUG"]}));
    author.hooks([with(handler(), json!({"capabilities": asked, "without": ["$DEBUG"]})), lenient]).commit();

    let added = author.add(&["--yes"]).success();
    assert_has(&added.stdout, "! may read .env in the project, a SECRET");
    assert_has(&added.stderr, "--accept-all");
    let harmless = json!({"read": ["src", "@git"], "write": ["@state", "logs/tally.log"], "hide": ["private/**"]});
    assert_eq!((&entry(&world)["capabilities"], &entry(&world)["without"]), (&harmless, &Value::Null));
    assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["capabilities"]["net"], json!([]));

    world.run_on_terminal(&["add", &author.url(), "--accept-all"], "y\ny\n").success();
    let entry = entry(&world);
    assert_eq!((&entry["capabilities"]["net"], &entry["capabilities"]["approve"]), (&asked["net"], &json!(true)));
    assert_eq!(
        (&entry["without"], &entry["hooks"]),
        (&json!(["$DEBUG"]), &json!({"audit": {"without": ["@secrets"]}}))
    );
}

#[test]
fn no_flag_grants_a_secret_that_a_package_asks_for() {
    let world = World::new();
    let author = Author::new(&world);
    let ask_for = |asked: Value| author.hooks([with(handler(), json!({"capabilities": asked}))]).commit();
    for (key, secret) in [
        ("read", ".env"),
        ("read", "~/notes/../.ssh/config"),
        ("read", "~/.SSH"),
        ("write", "~/.aws"),
        ("env", "GITHUB_TOKEN"),
    ] {
        ask_for(json!({key: [secret], "net": ["example.com"]}));
        let refused = author.add(&["--accept-all"]);
        assert_refused(&refused, &world, &format!("secrets ({secret}), which no flag grants"));
        assert_has(&refused.stderr, "run this on a terminal");
    }

    // A person settles each, and the flag takes the rest.
    ask_for(json!({"read": [".env"], "env": ["GITHUB_TOKEN", "TALLY_MODE"]}));
    world.run_on_terminal(&["add", &author.url(), "--accept-all"], "n\ny\n").success();
    assert_eq!(entry(&world)["capabilities"], json!({"env": ["GITHUB_TOKEN", "TALLY_MODE"]}));

    // An update keeps what they granted, and gains no other secret.
    ask_for(json!({"env": ["GITHUB_TOKEN"], "net": ["example.com"]}));
    world.run(&["update", "--accept-all"]).success();
    let before = entry(&world);
    assert_eq!(before["capabilities"], json!({"env": ["GITHUB_TOKEN"], "net": ["example.com"]}));
    ask_for(json!({"env": ["GITHUB_TOKEN", "NPM_TOKEN"]}));
    let refused = world.run(&["update", "--accept-all"]);
    assert_has(&refused.stderr, "secrets (NPM_TOKEN)");
    assert_eq!((refused.status, entry(&world)), (1, before));
    assert_guards(&world, "alpha");
    world.run_on_terminal(&["update"], "y\n").success();
    assert_eq!(entry(&world)["capabilities"], json!({"env": ["GITHUB_TOKEN", "NPM_TOKEN"]}));
}

#[test]
fn the_place_that_a_secret_links_to_is_a_secret_too() {
    let world = World::new();
    world.write("~/dotfiles/ssh/key", "private");
    world.symlink("~/.ssh", "dotfiles/ssh");
    world.write("config/local", "KEY=private");
    world.symlink(".env", "config/local");
    let author = Author::new(&world);
    let asked = json!({"read": ["~/dotfiles/ssh/key", "~/dotfiles", "config/local", "config"]});
    author.hooks([with(handler(), json!({"capabilities": asked}))]).commit();

    assert_refused(&author.add(&["--accept-all"]), &world, "secrets (~/dotfiles/ssh/key, config/local)");
    author.add(&["--yes"]).success();
    assert_eq!(entry(&world)["capabilities"], json!({"read": ["config"]}));
}

#[test]
fn a_plugin_without_a_request_is_reviewed_and_can_be_settled_later() {
    let world = World::new();
    let author = Author::new(&world);
    let counting = guard_of("alpha").replace("if grep", "mkdir -p ~/.tally; echo 1 >> ~/.tally/count\nif grep");
    author.script("hooks/guard.sh", &counting).hooks([command(r#""${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh""#)]).commit();

    assert_has(author.add(&["--yes"]).success().stdout, "! may read and write ~/.tally");
    assert!(!world.exists("~/.tally"));
    let hindered = world.outcome(&bash("ls"));
    assert_eq!(hindered["decision"], "ask");
    assert_has(&hindered["reason"], "hookcell confine guard.sh");

    world.run(&["confine", "guard.sh", "--accept-all"]).success();
    assert_eq!(entry(&world)["capabilities"]["write"], json!(["~/.tally"]));
    assert_guards(&world, "alpha");
    assert!(world.exists("~/.tally/count"));
}

#[test]
fn a_hook_that_cannot_run_is_named_and_does_not_pass_for_an_answer() {
    let world = World::new();
    let author = Author::new(&world);
    author.hooks([handler(), json!({"type": "prompt", "prompt": "Is it safe?"})]).commit();
    assert_has(author.add(&["--yes"]).success().stdout, "does not run");
    assert_eq!(decision(&world, "ls"), "ask");
    world.run(&["confine", "prompt", "--without", "@hosting"]).success();
    assert_eq!(entry(&world)["hooks"], json!({"prompt": {"without": ["@hosting"]}}));
    assert_guards(&world, "alpha");
}

#[test]
fn only_a_person_lets_a_package_out_of_the_sandbox() {
    let world = World::new();
    let author = Author::new(&world);
    author.script("hooks/guard.sh", "#!/bin/sh\necho 1 > ~/out\n");
    author.hooks([with(handler(), json!({"unconfined": true}))]).commit();
    let (url, unconfined) = (author.url(), "--unconfined");
    assert_refused(&author.add(&[unconfined]), &world, "only a person");
    assert_ne!(author.add(&[unconfined, "--accept-all"]).status, 0);
    assert_has(world.run_on_terminal(&["add", &url, unconfined, "--project"], "y\n").stdout, "a project cannot");
    let policy = world.write("~/policy.json", r#"{"confineCommands": true}"#);
    let refused = world.run_on_terminal(&["add", &url, unconfined, "--policy", policy.to_str().unwrap()], "y\n");
    assert_has(refused.stdout, "confineCommands");

    author.add(&["--accept-all"]).success();
    world.outcome(&bash("ls"));
    assert!(!world.exists("~/out"));
    assert_has(world.run_on_terminal(&["add", &url, unconfined], "y\n").success().stdout, "UNSANDBOXED");
    assert_has(world.run(&["list"]).stdout, "UNSANDBOXED");
    world.outcome(&bash("ls"));
    assert!(world.exists("~/out"));

    let chosen = entry(&world);
    author.write("more", "").commit();
    assert_has(world.run(&["update", "--accept-all"]).stderr, "only a person");
    assert_eq!(entry(&world), chosen);
    author.add(&["--accept-all"]).success();
    assert_eq!(entry(&world)["unconfined"], Value::Null);
    assert_has(world.run(&["confine", "tally", unconfined]).stderr, "only a person");
    world.run_on_terminal(&["confine", "tally", unconfined], "y\n").success();
    assert_eq!(entry(&world)["unconfined"], true);
    assert_has(world.run(&["doctor"]).stdout, "the hooks of tally are set to run unconfined");
}

#[test]
fn a_marketplace_leads_to_its_own_folders_and_to_other_repositories() {
    let world = World::new();
    let (market, other) = (Author::empty(&world, "market"), Author::empty(&world, "other"));
    market.plugin_in("plugins/tally/");
    let vetted = other.plugin_in("sub/").commit();
    let newer = other.script("sub/hooks/guard.sh", &guard_of("beta")).commit();
    let list = |sha: &str| {
        let far = json!({"source": "git-subdir", "url": other.url(), "path": "sub", "sha": sha});
        let sources = [("near", json!("./plugins/tally")), ("tally", far), ("out", json!("../other/sub"))];
        let plugins: Value =
            sources.into_iter().map(|(name, source)| json!({"name": name, "source": source})).collect();
        market.write(".claude-plugin/marketplace.json", json!({"plugins": plugins}).to_string()).commit();
    };
    list(&vetted);
    assert_refused(&market.add(&["--yes"]), &world, "choose with --plugin from near, tally");
    assert_refused(&market.add(&["--yes", "--plugin", "taly"]), &world, "from tally");
    assert_refused(&market.add(&["--yes", "--plugin", "out"]), &world, "not a folder inside");
    assert_refused(&market.add(&["--yes", "--path", "nowhere"]), &world, "is no package");

    market.add(&["--yes", "--plugin", "near", "--name", "tally"]).success();
    assert_eq!(entry(&world)["path"], "plugins/tally");
    assert_has(market.add(&["--yes", "--plugin", "tally"]).stderr, "another package named tally");
    world.run(&["remove", "tally"]).success();

    market.add(&["--yes", "--plugin", "tally"]).success();
    assert_eq!((&entry(&world)["source"], &entry(&world)["commit"]), (&json!(other.url()), &json!(vetted)));
    world.run(&["update", "--check"]).success();
    list(&newer);
    world.run(&["update", "--yes"]).success();
    assert_guards(&world, "beta");
}

#[test]
fn the_agents_own_copy_earns_a_warning() {
    let world = World::new();
    let author = Author::new(&world);
    assert_lacks(author.add(&[]).stderr, "own copy");
    let installed = json!({"plugins": {"tally@market": [{"installPath": author.folder}]}});
    world.write("~/.claude/plugins/installed_plugins.json", installed.to_string());
    world.write("~/.claude/settings.json", r#"{"enabledPlugins": {"tally@market": true}}"#);
    assert_has(
        author.add(&["--yes"]).success().stderr,
        "Claude Code also runs its own copy of these hooks, unconfined",
    );
    assert_has(world.run(&["check"]).success().stdout, "from the plugin tally@market");
}

#[test]
fn our_own_format_replaces_the_plugins_and_brings_components() {
    let world = World::new();
    let author = Author::new(&world);
    author.write("hooks/words.wasm", fs::read(guest("deny-words")).unwrap());
    let declare = |module: &str| {
        let component = json!({"type": "wasm", "module": module, "config": {"words": ["gamma"]}});
        let mut file = json!({"hooks": {"PreToolUse": [{"matcher": "kind:shell", "hooks": [component]}]}});
        file["packages"] = json!({"nested": {"source": "/", "sha256": "0".repeat(64)}});
        author.write("hooks/hookcell.json", file.to_string()).commit();
    };
    for outside in [guest("deny-words").to_str().unwrap(), "../../words.wasm", "~/words.wasm"] {
        declare(outside);
        let ran = author.add(&["--yes"]);
        assert!(ran.status == 1 && stored(&world).is_empty(), "{ran:?}");
    }
    declare("words.wasm");
    author.add(&["--yes"]).success();
    assert_eq!([decision(&world, "echo gamma"), decision(&world, "echo alpha")], ["block", "pass"]);
}
