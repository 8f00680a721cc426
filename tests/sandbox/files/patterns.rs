//! A `*` in a grant's last name covers the names that fit, and unlocks nothing.

use super::*;

on_both_kinds!(a_pattern_covers_the_names_that_fit, a_pattern_unlocks_nothing, a_variable_pattern_shows_what_fits);

fn a_pattern_covers_the_names_that_fit(kind: Kind) {
    let world = world_with(kind, &["docs/a.md", "docs/.b.md", "docs/a.txt", "docs/sub/c.md"]);
    #[rustfmt::skip]
    expect(&world, json!({"read": ["docs/*.md"], "write": [".claude/tally-*", "*.log"]}), json!([
        [["read", "docs/a.md"], "docs/a.md"], [["read", "docs/.b.md"], DENIED], [["read", "docs/a.txt"], DENIED],
        [["read", "docs/sub/c.md"], DENIED], [["list", "docs"], DENIED], [["write", "docs/a.md", "x"], DENIED],
        [["mkdir", ".claude/tally-1"], "ok"], [["write", ".claude/tally-1/n", "1"], "ok"],
        [["rename", ".claude/tally-1/n", ".claude/tally-2"], "ok"], [["read", ".claude/tally-2"], "1"],
        [["rename", ".claude/tally-2", ".claude/other"], DENIED], [["remove", ".claude/tally-2"], "ok"],
        [["write", "a.log", "x"], "ok"], [["mkdir", "b.log"], DENIED],
    ]));
}

fn a_pattern_unlocks_nothing(kind: Kind) {
    let world = world_with(kind, &[".env.local", "a.pem", "~/.aws/credentials", "~/notes", ".claude/hooks/a", "t-a"]);
    world.symlink("t-link", world.path("~/notes"));
    world.symlink("t-*", ".claude");
    let writes = [
        ".env.*",
        "*.pem",
        "~/.aws/*",
        ".cl*",
        ".g*",
        ".claude/*",
        ".claude/s*",
        ".claude/h*",
        ".claude/hooks/*",
        "t-*",
    ];
    #[rustfmt::skip]
    expect(&world, json!({"write": writes}), json!([
        [["read", ".env.local"], MISSING], [["read", "a.pem"], MISSING], [["read", world.path("~/.aws/credentials")], MISSING],
        [["write", ".gitconfig", "x"], DENIED], [["write", ".claude/settings.json", "x"], DENIED],
        [["write", ".claude/hooks/a", "x"], DENIED], [["write", ".claude/any", "x"], DENIED], [["write", ".claude/s.sh", "x"], DENIED],
        [["read", "t-link"], DENIED], [["write", "t-*/any", "x"], DENIED], [["rename", "t-a", ".claude/settings.json"], DENIED],
        [["rename", "a.pem", "t-b"], DENIED], [["write", ".claude/seen", "x"], "ok"], [["read", "t-a"], "t-a"],
    ]));
}

fn a_variable_pattern_shows_what_fits(kind: Kind) {
    let world = World::new();
    let hook = match kind {
        Kind::Command => command("env | grep TALLY >&2; exit 2"),
        Kind::Component => probe(json!([["env"]])),
    };
    world.user_settings(&before_tools([with(hook, json!({"capabilities": {"env": ["TALLY_*"]}}))]));
    let mut dispatch = world.command(&["dispatch", "--json"]);
    dispatch.envs([("TALLY_MODE", "is-shown"), ("TALLY_TOKEN", "is-kept"), ("MY_TALLY_MODE", "is-kept")]);
    let said = run(&mut dispatch, bash("ls").to_string()).stdout;
    assert!(said.contains("is-shown") && !said.contains("is-kept"), "{said}");
}

/// The first hook's hindrances that are still open, as the outcome's decision.
fn decision(world: &World, line: &str, capabilities: Value, without: Value) -> Value {
    world.user_settings(&before_tools([with(confined(line, capabilities), json!({"without": without}))]));
    let said = run(world.command(&["dispatch", "--json"]).env("TALLY_MODE", "1"), bash("ls").to_string()).stdout;
    serde_json::from_str::<Value>(&said).unwrap()["decision"].clone()
}

#[test]
fn a_temp_file_beside_its_target_is_renamed_over_it() {
    let world = world_with(Kind::Command, &[".claude/foo.local.md"]);
    let line = "f=.claude/foo.local.md; echo 2 >$f.tmp.$$ && mv $f.tmp.$$ $f && sed -i s/2/3/ $f";
    assert_ne!(decision(&world, line, json!({"write": [".claude/foo.local.md*"]}), json!([])), "ask");
    assert_eq!(world.read(".claude/foo.local.md"), "3\n");
}

#[test]
fn a_program_under_a_pattern_runs_or_is_heard() {
    let world = World::new();
    std::fs::create_dir(world.path("t-1")).unwrap();
    let granted = || json!({"write": ["t-*"]});
    assert_ne!(decision(&world, "cp /bin/true t-1/$$ && t-1/$$ && : >t-ran", granted(), json!([])), "ask");
    assert!(world.exists("t-ran"));
    assert_eq!(decision(&world, "cp /bin/true t-x$$ && ./t-x$$; true", granted(), json!([])), "ask");
}

#[test]
fn without_takes_patterns_that_stand_for_no_secret() {
    let world = world_with(Kind::Command, &["a.txt", "a.pem"]);
    let asks = |line: &str, without: &str| decision(&world, line, json!({}), json!([without])) == "ask";
    assert!(!asks("cat a.txt; true", "a.*") && asks("cat a.txt; true", "b.*") && asks("cat a.pem; true", "*.pem"));
    assert!(!asks(": $TALLY_MODE", "$TALLY_*") && asks(": $TALLY_MODE", "$OTHER_*"));
}

#[test]
fn a_name_with_a_star_is_offered_no_grant() {
    let world = world_with(Kind::Command, &[]);
    let refused =
        expect(&world, json!({}), json!([[["write", "*.log", "x"], DENIED], [["write", "a.log", "x"], DENIED]]));
    assert_eq!((&refused[1]["grant"], &refused[0]["grant"]), (&Value::Null, &json!(r#""write": ["a.log"]"#)));
}
