//! `packages` in the user's settings, a project's and a policy.

use super::*;

const PROJECT: &str = ".hookcell/settings.json";

/// The entry of a package that has not been fetched.
fn unfetched(author: &Author<'_>) -> Value {
    author.add(&["--yes"]).success();
    let entry = entry(author.world);
    fs::remove_file(author.world.path(SETTINGS)).unwrap();
    forget_packages(author.world);
    entry
}

#[test]
fn a_missing_package_blocks_tool_calls_until_it_is_fetched() {
    let world = World::new();
    let author = Author::new(&world);
    let mut settings = before_tools([with(command("true"), json!({"name": "mine"}))]);
    world.user_settings(&with(json!({"packages": {"tally": unfetched(&author)}}), settings.take()));

    let blocked = world.outcome(&bash("ls"));
    assert_eq!(blocked["decision"], "block");
    assert_has(&blocked["reason"], "the package \"tally\" is missing; run `hookcell update`");
    let prompted = || world.outcome(&with(event("UserPromptSubmit"), json!({"prompt": "a"})));
    assert_eq!(prompted()["decision"], "pass");
    assert_has(&prompted()["notices"], "No hook of \"tally\" runs");
    assert!(stored(&world).is_empty());
    assert_has(world.run(&["list"]).stdout, "MISSING");
    assert_eq!([world.run(&["check"]).status, world.run(&["update", "--check"]).status], [1, 1]);

    world.run(&["update"]).success();
    assert_guards(&world, "alpha");
    assert_lacks(prompted(), "No hook of");
    let ran = world.outcome(&bash("ls"))["hooks"].clone();
    assert_eq!([&ran[0]["name"], &ran[1]["name"]], ["mine", "guard.sh"]);
}

#[test]
fn a_package_reads_itself_writes_its_data_and_reaches_no_other_state() {
    let world = World::new();
    let author = Author::new(&world);
    let script = "#!/bin/sh\necho x >> \"$CLAUDE_PLUGIN_DATA/n\"; echo x >> \"$HOOKCELL_STATE_DIR/n\"\nexec 2>/dev/null\n\
                  true > \"$CLAUDE_PLUGIN_ROOT/new\" && echo wrote; ls \"$CLAUDE_PLUGIN_ROOT/..\"; ls \"$CLAUDE_PLUGIN_ROOT/lib\"\n\
                  cat \"$CLAUDE_PLUGIN_DATA/n\" \"$HOOKCELL_STATE_DIR/n\" | wc -l\n";
    author
        .script("hooks/guard.sh", script)
        .write("hooks/hooks.json", on("SessionStart", [handler()]).to_string())
        .commit();
    let said = || world.outcome(&event("SessionStart"))["context"].to_string();
    author.add(&["--yes"]).success();
    assert_eq!(said(), r#"["refuse.sh\n2"]"#);
    author.write("more", "").commit();
    world.run(&["update", "--yes"]).success();
    assert_eq!(said(), r#"["refuse.sh\n4"]"#);
}

#[test]
fn a_slip_in_an_entry_blocks_and_an_unknown_top_level_key_is_a_warning() {
    let world = World::new();
    let author = Author::new(&world);
    author.add(&["--yes"]).success();
    let good = entry(&world);
    for slip in
        [json!({"capabilites": {}}), json!({"sha256": null}), json!({"unconfined": "yes"}), json!({"hooks": []})]
    {
        world.user_settings(&json!({"packages": {"tally": with(good.clone(), slip)}}));
        assert_eq!((decision(&world, "ls").as_str(), world.run(&["check"]).status), ("block", 1));
    }
    world.user_settings(&json!({"packages": [good]}));
    assert_eq!(decision(&world, "ls"), "block");

    world.user_settings(&json!({"$schema": "a", "//": "a note", "package": {"tally": good}, "bundles": {}}));
    let checked = world.run(&["check"]).success().stdout;
    assert_has(&checked, "write \"packages\"");
    assert_has(&checked, "unknown key \"bundles\" is ignored");
    assert_has(&checked, "2 warnings");
    for flags in [&["schema"][..], &["schema", "policy"]] {
        assert_eq!(world.run(flags).json()["properties"]["packages"]["additionalProperties"]["required"][1], "sha256");
    }
}

#[test]
fn a_projects_package_waits_for_trust_which_shows_its_source_first() {
    let world = World::new();
    let author = Author::new(&world);
    let pin = |entry: &Value| world.write(PROJECT, json!({"packages": {"tally": entry}}).to_string());
    let first = with(unfetched(&author), json!({"unconfined": true}));
    pin(&first);
    assert_eq!(decision(&world, "echo alpha"), "pass");
    assert_lacks(world.run(&["update", "--yes"]).stderr, "Fetching");
    let declined = world.run_on_terminal(&["trust"], "n\n");
    assert_has(&declined.stdout, &format!("from {}", author.url()));
    assert_lacks(&declined.stdout, "Fetching");
    assert_lacks(world.run(&["trust", "--digest", &"0".repeat(64)]).stderr, "Fetching");
    assert_has(world.run_on_terminal(&["trust"], "y\nn\n").stdout, "guard.sh on PreToolUse");
    assert!(stored(&world).is_empty());

    world.run(&["trust", "--yes"]).success();
    assert_guards(&world, "alpha");
    assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["sandboxed"], true);

    // Neither a new grant nor the entry's removal counts before it is approved.
    pin(&with(first, json!({"capabilities": {"net": ["example.com"]}})));
    assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["capabilities"]["net"], json!([]));
    world.write(PROJECT, "{}");
    assert_guards(&world, "alpha");
    forget_packages(&world);
    assert_eq!(decision(&world, "ls"), "block");
    assert_has(world.run(&["update"]).stdout, "Fetched tally");
    assert_guards(&world, "alpha");
}

#[test]
fn a_projects_own_folder_is_pinned_for_every_checkout() {
    let (world, other) = (World::new(), World::new());
    let digests = [&world, &other].map(|world| {
        Author { world, name: String::new(), folder: world.path("tools/tally") }.plugin_in("");
        world.run(&["add", "tools/tally", "--project", "--yes"]).success();
        assert_guards(world, "alpha");
        world.run(&["trust"]).success().stdout.lines().find(|line| line.starts_with("Digest")).unwrap().to_owned()
    });
    assert_eq!(entry_in(&world, PROJECT)["source"], "./tools/tally");
    assert_eq!(digests[0], digests[1]);
}

#[test]
fn a_policys_package_is_the_policys_own_and_its_user_cannot_change_it() {
    let world = World::new();
    let author = Author::new(&world);
    let entry = unfetched(&author);
    let policy = world.write(
        "~/policy/policy.json",
        json!({"deniedCapabilities": ["read"], "packages": {"tally": entry}}).to_string(),
    );
    let flags = ["--policy", policy.to_str().unwrap()];
    let reason = |line: &str| world.outcome_with(&flags, &bash(line))["reason"].clone();
    assert_has(reason("ls"), "is missing");
    world.run(&[&["update"], &flags[..]].concat()).success();
    assert_has(reason("echo alpha"), "no alpha");
    assert_eq!(reason("ls"), Value::Null);

    let digest = entry["sha256"].as_str().unwrap();
    world.write(&format!("{STORE}/{digest}/lib/refuse.sh"), "refuse() { :; }\n");
    assert_has(reason("echo alpha"), "no longer has the files that are pinned");
    world.run(&[&["update"], &flags[..]].concat()).success();
    assert_has(reason("echo alpha"), "no alpha");

    fs::rename(world.path(STORE), world.path("~/policy/packages")).unwrap();
    assert_has(reason("echo alpha"), "no alpha");
    // It binds the user's own packages.
    author.add(&["--yes"]).success();
    let listed = world.run(&[&["list", "--json"], &flags[..]].concat()).json()["hooks"].clone();
    assert_eq!([&listed[0]["capabilities"]["read"], &listed[1]["capabilities"]["read"]], [&json!(["."]), &json!([])]);
}

/// Entries keep digests, and releases keep folders by them. The names here are frozen.
#[test]
fn a_package_that_was_stored_in_version_1_is_found() {
    const DIGEST: &str = "6c55002bc73cc14ddbc724553fd1f23f547290535afb62ea955d2a7e6103b340";
    let world = World::new();
    let hooks = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo kept >&2; exit 2"}]}]}}"#;
    world.write(&format!("{STORE}/{DIGEST}/hooks/hooks.json"), hooks);
    world.user_settings(&json!({"packages": {"tally": {"source": "/nowhere", "sha256": DIGEST}}}));
    assert_eq!(world.outcome(&bash("ls"))["reason"], "kept");
    world.run(&["check"]).success();
}

#[test]
fn an_unquoted_root_works_in_a_state_folder_with_a_space() {
    let world = World::new();
    let author = Author::new(&world);
    author.hooks([with(handler(), json!({"command": "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"}))]).commit();
    let state = world.path("~/Application Support");
    let with_state = |args: &[&str], input: String| run(world.command(args).env("XDG_STATE_HOME", &state), input);
    assert_lacks(with_state(&["add", &author.url(), "--yes"], String::new()).success().stderr, "warning");
    assert_has(with_state(&["dispatch"], bash("echo alpha").to_string()).stderr, "no alpha");
    assert_eq!(with_state(&["dispatch"], bash("ls").to_string()).success().stdout.trim(), "");
}

#[test]
fn data_passes_to_no_package_of_the_same_name_from_another_folder() {
    let world = World::new();
    let author = Author::empty(&world, "hooks");
    let script = "#!/bin/sh\necho x >> \"$CLAUDE_PLUGIN_DATA/n\"; echo \"run $(grep -c x \"$CLAUDE_PLUGIN_DATA/n\")\" >&2; exit 2";
    for folder in ["a/", "b/"] {
        author.plugin_in(folder).script(&format!("{folder}hooks/guard.sh"), script).commit();
    }
    for (folder, expected) in [("a", "run 1"), ("b", "run 1"), ("a", "run 2")] {
        author.add(&["--path", folder, "--yes"]).success();
        assert_has(&world.outcome(&bash("ls"))["reason"], expected);
        world.run(&["remove", "tally"]).success();
    }
}

#[test]
fn a_project_cannot_pin_the_folder_that_holds_its_settings() {
    let world = World::new();
    let author = Author::new(&world);
    let add = |flags: &[&str]| run(world.command(&["add", ".", "--yes"]).args(flags).current_dir(&author.folder), "");
    assert_refused(&add(&["--project"]), &world, "could never match");
    add(&[]).success();
    assert_guards(&world, "alpha");
}

#[test]
fn a_project_is_told_that_it_cannot_switch_rules_off() {
    let world = World::new();
    let settings = json!({"rulesOff": {world.project.to_str().unwrap(): ["git.clean"]}});
    world.user_settings(&settings);
    assert_lacks(world.run(&["check"]).stdout, "rulesOff");
    world.write(PROJECT, settings.to_string());
    assert_has(world.run(&["check"]).stdout, "a project cannot set \"rulesOff\"");
}

#[test]
fn what_is_said_about_a_hook_names_its_package() {
    let world = World::new();
    let author = Author::new(&world);
    author.script("hooks/guard.sh", "#!/bin/sh\nif grep -q alpha; then exit 2; fi\n").commit();
    author.add(&["--yes"]).success();
    let blocked = world.outcome(&bash("echo alpha"));
    assert_eq!(blocked["reason"], r#"hook "guard.sh" of package "tally" blocked this and gave no reason"#);
    assert_eq!([&blocked["hooks"][0]["name"], &blocked["hooks"][0]["package"]], ["guard.sh", "tally"]);

    world.user_settings(&before_tools([with(command("exit 2"), json!({"name": "mine"}))]));
    let blocked = world.outcome(&bash("echo alpha"));
    assert_eq!(blocked["reason"], r#"hook "mine" blocked this and gave no reason"#);
    assert_eq!(blocked["hooks"][0].get("package"), None);
}

#[test]
fn an_agent_is_told_whose_hook_blocked() {
    let world = World::new();
    Author::new(&world).add(&["--yes"]).success();
    let answer = |line: &str| world.dispatch(&["--agent", "claude"], &bash(line)).stdout;
    let blocked: Value = answer("echo alpha").parse().unwrap();
    assert_eq!(blocked["reason"], r#"hookcell hook "guard.sh" of package "tally": no alpha"#);
    assert_eq!(answer("ls"), "");
}

#[test]
fn allowing_a_call_sets_aside_no_namesake_in_another_package() {
    let world = World::new();
    let author = Author::new(&world);
    // In this format hooks run in turn, so the second is not heard.
    author.write("hooks/hookcell.json", before_tools([handler()]).to_string()).commit();
    author.add(&["--yes"]).success();
    author.add(&["--yes", "--name", "twin"]).success();
    let answer = || world.dispatch(&["--agent", "claude"], &bash("echo alpha")).stdout;
    assert_has(answer(), "tally");
    assert_has(world.run(&["allow", "--yes"]).success().stdout, "guard.sh of package tally: no alpha");
    assert_has(answer(), "twin");
}
