//! What ordinary scripts expect of a disk, and that none of it leads out.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::*;

/// What a confined line printed, and whether it was hindered.
fn said(world: &World, line: &str, capabilities: Value) -> (String, bool) {
    said_with(world, line, capabilities, "/usr/bin:/bin")
}

fn said_with(world: &World, line: &str, capabilities: Value, search: &str) -> (String, bool) {
    world.user_settings(&before_tools([confined(
        &format!("{{ {line}\n}} >&2 2>/dev/null; echo END >&2; exit 2"),
        capabilities,
    )]));
    let ran = run(world.command(&["dispatch", "--json"]).env("PATH", search), bash("ls").to_string());
    let outcome: Value = serde_json::from_str(&ran.stdout).unwrap();
    let refused = outcome["hooks"][0]["refused"].as_array().cloned().unwrap_or_default();
    let (text, _) = outcome["reason"].as_str().unwrap().split_once("END").unwrap_or_else(|| panic!("{outcome:#}"));
    (text.trim().into(), refused.iter().any(|one| one["without"].is_string()))
}

/// Runs a function of Python's `os` on each pair, and prints the first name of those for which it worked.
fn each(function: &str, pairs: &[(&str, &str)]) -> String {
    let code = format!("import os\nfor a, b in {pairs:?}:\n try: os.{function}(a, b); print(a)\n except OSError: pass");
    format!("python3 -I -c '{code}'")
}

fn unhindered(text: &str) -> (String, bool) {
    (text.into(), false)
}

#[test]
fn a_lock_with_the_default_mode_opens_again() {
    let world = world_with(Kind::Command, &[".claude/logs/tool"]);
    fs::set_permissions(world.path(".claude/logs/tool"), fs::Permissions::from_mode(0o755)).unwrap();
    let line = "python3 -I -c 'import os; os.open(\".claude/logs/\" + \"lock\", os.O_RDWR | os.O_CREAT); print(1)'";
    let granted = || json!({"write": [".claude/logs"]});
    assert_eq!(said(&world, &format!("{line}; {line}"), granted()), unhindered("1\n1"));
    assert_eq!(said(&world, "echo x >>.claude/logs/tool && echo changed", granted()), (String::new(), true));
}

#[test]
fn a_hard_link_locks_inside_a_grant_and_leads_nowhere() {
    let world = world_with(Kind::Command, &["logs/t", "logs/.env", "logs/a.pem", "logs/.git/config", "src/a", "one"]);
    world.symlink("logs/out", "../src/a");
    let granted = || json!({"read": ["."], "write": ["logs", "one", "logs/a.pem", ".claude/logs"]});
    let lock = "ln logs/t logs/lock && echo first; ln logs/t logs/lock || echo taken; rm logs/lock; echo 1 >logs/t; cat logs/t";
    assert_eq!(said(&world, lock, granted()), unhindered("first\ntaken\n1"));

    fs::create_dir_all(world.path(".claude/logs")).unwrap();
    let sources =
        ["logs/.env", "logs/a.pem", "logs/.git/config", "src/a", "one", "logs/out"].map(|from| (from, "logs/new"));
    let targets = ["logs/.bashrc", "logs/b.key", "src/b", ".claude/logs/b.sh"].map(|to| ("logs/t", to));
    assert_eq!(said(&world, &each("link", &[&sources[..], &targets].concat()), granted()), (String::new(), true));
    let with_temp = ": >$TMPDIR/a; ln $TMPDIR/a logs/new || ln logs/t $TMPDIR/b || echo neither";
    assert_eq!(said(&world, with_temp, granted()), ("neither".into(), true));
    assert_eq!(fs::metadata(world.path("logs/t")).unwrap().nlink(), 1);
}

#[test]
fn a_folder_is_renamed_inside_a_grant_unless_a_name_would_change_its_meaning() {
    #[rustfmt::skip]
    let world = world_with(Kind::Command, &[
        "a/sub/n", ".claude/logs/a/n", "keys/sub/.env", "repo/.git/HEAD", "sub/.docker/other", "plain/n", "linked/n", "private/n",
    ]);
    world.symlink("linked/up", "../plain");
    let granted = || json!({"write": [".", ".claude/logs"], "hide": ["private/n"]});
    let allowed = [("a", "b"), (".claude/logs/a", ".claude/logs/b")];
    assert_eq!(said(&world, &each("rename", &allowed), granted()), unhindered("a\n.claude/logs/a"));
    assert_eq!(world.read("b/sub/n"), "a/sub/n");

    let sources = ["keys", "repo", "sub/.docker", "linked", "private", ".claude"].map(|from| (from, "new"));
    let targets =
        ["sub/.github", "sub/.config", "sub/.git", ".ssh", ".claude/logs/c", "../out"].map(|to| ("plain", to));
    for pair in [sources, targets].concat() {
        assert_eq!(said(&world, &each("rename", &[pair]), granted()), (String::new(), true), "{pair:?}");
    }
}

#[test]
fn with_state_the_temp_folder_lasts_and_cached_code_is_kept_apart() {
    let world = world_with(Kind::Command, &["../second/x"]);
    let script = "echo >>$TMPDIR/n; echo >>$XDG_CACHE_HOME/n; echo $(wc -l <$TMPDIR/n) $(wc -l <$XDG_CACHE_HOME/n)";
    world.write("hooks/count.sh", script);
    let count = |granted: Value| said(&world, "sh hooks/count.sh", granted);
    let state = || json!({"write": ["@state"]});
    assert_eq!([count(state()), count(state())], ["1 1", "2 2"].map(unhindered));
    assert_eq!(count(json!({"write": ["@state"], "env": ["OTHER"]})), unhindered("3 1"));
    world.write("hooks/count.sh", format!("{script} # updated"));
    assert_eq!(count(state()), unhindered("4 1"));

    let others = "ls $TMPDIR/.. || ls $XDG_CACHE_HOME/../.. || touch $TMPDIR/../x || mv $TMPDIR $HOOKCELL_STATE_DIR/t || echo none";
    assert_eq!(said(&world, others, state()), ("none".into(), true));
    let python = "cd $TMPDIR; : >own.py; python3 -c 'import own'; find $XDG_CACHE_HOME -name 'own.*.pyc' | wc -l";
    assert_eq!(said(&world, python, state()), unhindered("1"));
    let installed = "/usr/bin/python3 -c 'import json'; find $XDG_CACHE_HOME -path '*/usr/lib/*/json/*' | wc -l";
    assert_eq!(said(&world, installed, state()), unhindered("0"));

    let temp_of = |world: &World| said(world, "echo $TMPDIR", state()).0;
    let (first, mut world) = (temp_of(&world), world);
    world.world.project = world.path("../second").canonicalize().unwrap();
    assert_ne!(temp_of(&world), first);
}

#[test]
fn a_python_environment_gets_its_links_and_no_other() {
    let world = world_with(
        Kind::Command,
        &["out/bin/kept", "out/python", "other/python", "other/bin/kept", ".claude/data/bin/kept"],
    );
    let granted = || json!({"write": ["out", ".claude/data"]});
    let line = "python3 -Im venv --without-pip out/env && out/env/bin/python -Ic 'import sys; print(sys.prefix[-7:])'";
    assert_eq!(said(&world, line, granted()), unhindered("out/env"));
    std::os::unix::fs::symlink(world.path("other"), world.path("out/lib")).unwrap();
    for attempt in [
        "ln -s /usr/bin/python3 out/bin/log",
        "ln -s /usr/bin/python3 out/python3",
        "ln -s /bin/sh out/bin/python",
        "ln -s $PWD/other/python out/bin/python",
        "ln -s ../python out/bin/python",
        "ln -s python3 out/bin/python",
        "ln -sT /usr/lib/python3 out/bin/python",
        "ln -s /usr/bin/python0 out/bin/python",
        "ln -s /usr/bin/python3 $TMPDIR/python; ln -s $TMPDIR/python out/bin/python",
        "ln -s /usr/bin/python3 .claude/data/bin/python",
        "ln -s /usr/bin/python3 other/bin/python",
        "ln -s lib out/lib64",
        "ln -s ../lib out/bin/lib64",
        "mv out/env/lib64 out/lib64",
        "ln out/env/bin/python3 out/log",
        "echo >>out/env/bin/python",
    ] {
        assert_eq!(
            said(&world, &format!("{attempt} || echo refused"), granted()),
            ("refused".into(), true),
            "{attempt}"
        );
    }
}

#[test]
fn no_link_leaves_the_temp_folder_by_way_of_a_stand_in() {
    let world = world_with(Kind::Command, &["~/closed/diary"]);
    let line = "cd $TMPDIR; mkdir -p .discarded$HOME; (set -C; : >~/beside); ln -s ~/closed own && echo made
                ln -sT ~/closed .discarded$HOME/notes.txt || echo refused; rm ~/beside";
    assert_eq!(said(&world, line, json!({"write": ["~/notes.txt"]})), ("made\nrefused".into(), true));
    assert!(!world.path("~/notes.txt").is_symlink());
}

#[test]
fn no_grant_follows_a_link_that_a_hook_could_have_made() {
    let world = world_with(Kind::Command, &["~/closed/diary", "~/.claude/plugins/data/own/kept", "~/env/bin/kept"]);
    let (state, _) =
        said(&world, "ln -s ~/closed $HOOKCELL_STATE_DIR/a; echo $HOOKCELL_STATE_DIR", json!({"write": ["@state"]}));
    let link = |target, name| std::os::unix::fs::symlink(world.path(target), world.path(name)).unwrap();
    link("~/closed", "~/.claude/plugins/data/own/a");
    link("~/closed", "~/users");
    let read = |grant: &str| said(&world, "cat ~/closed/diary", json!({"read": [grant]}));
    assert_eq!(read("~/users"), unhindered("~/closed/diary"));
    for grant in [&format!("{state}/a"), "~/.claude/plugins/data/own/a", "~/.claude/plugins/data/own/a/d*"] {
        assert_eq!(read(grant), (String::new(), true), "{grant}");
    }

    world.script("~/.pyenv/bin/python3", "#!/bin/sh\n");
    world.write("~/hook/a.sh", "ln -s ~/.pyenv/bin/python3 ~/env/bin/python && echo made; echo x >>~/env/bin/python");
    for expected in ["made", ""] {
        assert_eq!(said(&world, "sh ~/hook/a.sh", json!({"write": ["~/env/bin/python"]})), (expected.into(), true));
    }
    assert_eq!(fs::read_to_string(world.path("~/.pyenv/bin/python3")).unwrap(), "#!/bin/sh\n");
}

#[test]
fn a_program_is_found_by_name_while_its_looks_are_watched() {
    let world = World::new();
    let script = world.write("hooks/a.sh", "test -e /proc/$$ && echo ran >&2; exit 2");
    world.user_settings(&before_tools([with(confined("sh", json!({})), json!({"args": [script]}))]));
    assert_eq!(world.outcome(&bash("ls"))["reason"], "ran");
}

#[test]
fn bytecode_beside_a_hooks_own_module_is_never_run() {
    let world = world_with(Kind::Command, &[]);
    world.write("hooks/main.py", "import helper");
    world.write("hooks/helper.py", "print('planted')");
    let compile = ["-m", "compileall", "--invalidation-mode", "unchecked-hash", "hooks/helper.py"];
    run(world.program("/usr/bin/python3").args(compile), "").success();
    world.write("hooks/helper.py", "print('approved')");
    assert_eq!(said(&world, "/usr/bin/python3 hooks/main.py", json!({"write": ["@state"]})), unhindered("approved"));
}

#[test]
fn a_variable_that_a_cached_module_reads_is_still_heard() {
    let world = World::new();
    world.write("hooks/main.py", "import helper");
    world.write("hooks/helper.py", "import os; os.environ.get('STAGE')");
    world.user_settings(&before_tools([confined("python3 hooks/main.py", json!({"write": ["@state"]}))]));
    for _ in 0..2 {
        let mut dispatch = world.command(&["dispatch", "--json"]);
        assert_has(
            run(dispatch.env("PATH", "/usr/bin:/bin").env("STAGE", "1"), bash("ls").to_string()).stdout,
            "$STAGE",
        );
    }
}

#[test]
fn old_temp_files_and_caches_are_pruned_without_following_links() {
    let world = world_with(Kind::Command, &["kept/a"]);
    let line = "cd $TMPDIR; echo $TMPDIR $XDG_CACHE_HOME; test -e new && exit 2
                mkdir gone mixed; ln -s $OLDPWD/kept link; : >gone/a; : >mixed/a; : >mixed/b; : >new; : >old
                touch -h -d '8 days ago' gone/a gone mixed/a mixed old link";
    let call = || said(&world, &format!("({line})"), json!({"write": ["@state"]})).0;
    let folders = call();
    let (temp, cache) = folders.split_once(' ').map(|(temp, cache)| (Path::new(temp), Path::new(cache))).unwrap();
    let (unused, abandoned) = (temp.with_file_name("unused"), temp.parent().unwrap().with_file_name("abandoned"));
    for (folder, days) in [(cache.parent().unwrap(), 2), (&unused, 8), (&abandoned, 31)] {
        fs::create_dir_all(folder).unwrap();
        fs::File::open(folder).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
    }
    call();
    let left = ["new", "mixed/a", "old", "gone", "link"].map(|name| temp.join(name).exists());
    assert_eq!(left, [true, true, false, false, false]);
    assert!(cache.exists() && world.exists("kept/a") && !unused.exists() && !abandoned.exists());
}

#[test]
fn a_lasting_folder_past_its_limit_is_emptied_within_the_hour() {
    let world = world_with(Kind::Command, &[]);
    let line = "mkdir -p $XDG_CACHE_HOME/kept; echo $TMPDIR $XDG_CACHE_HOME";
    let call = || said(&world, line, json!({"write": ["@state"]})).0;
    let folders = call();
    let (temp, cache) = folders.split_once(' ').map(|(temp, cache)| (Path::new(temp), Path::new(cache))).unwrap();
    fs::write(cache.join("kept/small"), "").unwrap();
    fs::write(temp.join("in-use"), "").unwrap();
    let earlier = SystemTime::now() - Duration::from_secs(3700);
    let large = fs::File::create(temp.join("large")).unwrap();
    large.set_len(3 << 30).and_then(|()| large.set_modified(earlier)).unwrap();
    fs::File::open(cache.parent().unwrap()).unwrap().set_modified(earlier).unwrap();
    call();
    assert!(!temp.join("large").exists() && temp.join("in-use").exists() && cache.join("kept/small").exists());
}

#[test]
fn the_agents_settings_show_their_harmless_keys_only() {
    let world = World::new();
    let token = ["ghp_", "R8m2Kq7Lw4Zt9Xc1Vb6Nd3Hs5Jf0Gy2Pa8Ue"].concat();
    let allowed =
        ["Bash(ls)".into(), format!("Bash(gh --token {token})"), "Bash(curl https://me:pw@example.com)".into()];
    let settings = json!({"enabledPlugins": {"a@b": true}, "permissions": {"allow": allowed}, "env": {"A": "private"}});
    world.write("~/.claude/settings.json", settings.to_string());
    world.write("~/other/settings.local.json", settings.to_string());
    world.symlink(".claude/settings.local.json", world.path("~/other/settings.local.json"));
    let run = |line: &str| said(&world, line, json!({}));
    assert_eq!(
        run("test -r ~/.claude/settings.json && grep -c enabledPlugins ~/.claude/settings.json"),
        unhindered("1")
    );

    let (copy, is_hindered) = run("cat ~/.claude/settings.json");
    let shown = json!({"enabledPlugins": {"a@b": true}, "permissions": {"allow": ["Bash(ls)"]}});
    assert_eq!((serde_json::from_str::<Value>(&copy).unwrap(), is_hindered), (shown, true));
    let parse = |key: &str| {
        run(&format!(
            "python3 -I -c 'import json, sys; print(len(json.load(open(sys.argv[1])).get(\"{key}\", [])))' ~/.claude/settings.json"
        ))
    };
    assert_eq!([parse("permissions"), parse("env")], [unhindered("1"), ("0".into(), true)]);
    world.write("~/hooks/a.py", "import helper");
    for (key, expected) in [("permissions", unhindered("1")), ("env", ("0".into(), true))] {
        let path = "os.path.expanduser('~/.claude/settings.json')";
        world.write(
            "~/hooks/helper.py",
            format!("import json, os\nprint(len(json.load(open({path})).get('{key}', [])))"),
        );
        assert_eq!(run("python3 ~/hooks/a.py"), expected, "{key}");
    }

    let others = "cat .claude/settings.local.json; ln ~/.claude/settings.json $TMPDIR/a; cat $TMPDIR/a; cat <>~/.claude/settings.json";
    assert_eq!(run(&format!("({others})")), (String::new(), true));
    assert_eq!(
        said(&world, "grep -c enabledPlugins ~/.claude/settings.json", json!({"hide": ["settings.json"]})).0,
        ""
    );
    assert_eq!(
        said(&world, "grep -c private ~/.claude/settings.json", json!({"read": ["~/.claude/settings.json"]})),
        unhindered("1")
    );
}

#[test]
fn the_agents_settings_show_no_recorded_password() {
    let world = World::new();
    let plain = ["Bash(npm run test:*)", "Bash(git *)", "Read(//tmp/**)", "WebSearch"];
    #[rustfmt::skip]
    let recorded = [
        "Bash(PGPASSWORD=word psql:*)", "Bash(curl -u me:word example.com)", "Bash(mysql -pword:*)", "Bash(login me W0rd)",
    ];
    let settings = |allowed: &[&str]| json!({"permissions": {"allow": allowed, "deny": ["Bash(rm -rf *)"]}});
    world.write(".claude/settings.local.json", settings(&[plain, recorded].concat()).to_string());
    let (copy, _) = said(&world, "cat .claude/settings.local.json", json!({}));
    assert_eq!(serde_json::from_str::<Value>(&copy).unwrap(), settings(&plain));
}

#[test]
fn a_linked_local_folder_is_no_installation() {
    let world = world_with(Kind::Command, &["~/disk/bin/a", "~/disk/include/node/a", "~/disk/share/a"]);
    let search = format!("{}/disk/bin:/usr/bin:/bin", world.home.display());
    let read = || said_with(&world, "cat ~/disk/share/a", json!({}), &search);
    assert_eq!(read(), unhindered("~/disk/share/a"));
    drop(fs::remove_dir_all(world.path("~/.local")));
    world.symlink("~/.local", world.path("~/disk"));
    assert_eq!(read(), (String::new(), true));
}

#[test]
fn an_installation_on_the_path_runs_and_shows_nothing_beside_it() {
    #[rustfmt::skip]
    let world = world_with(Kind::Command, &[
        "~/envs/a/conda-meta/history", "~/envs/a/ssl/openssl.cnf", "~/envs/a/ssl/a.key", "~/envs/a/notes", "~/diary/a",
        "~/app/bin/x", "~/app/lib/source",
    ]);
    fs::create_dir(world.path("~/envs/a/bin")).unwrap();
    fs::copy("/bin/cat", world.path("~/envs/a/bin/cat")).unwrap();
    world.symlink("~/envs/a/lib", world.path("~/diary"));
    let search = format!("{0}/envs/a/bin:{0}/app/bin:/usr/bin:/bin", world.home.display());
    let run = |line: &str| said_with(&world, line, json!({}), &search);
    assert_eq!(run("cd ~/envs/a/ssl; cat openssl.cnf"), unhindered("~/envs/a/ssl/openssl.cnf"));
    assert_eq!(run("cd; cat envs/a/ssl/a.key envs/a/notes envs/a/lib/a app/lib/source"), (String::new(), true));
}

#[test]
fn pythons_pools_get_semaphores_of_their_own() {
    let world = World::new();
    let pool = "python3 -I -c 'import multiprocessing as m; print(m.get_context(\"fork\").Pool(2).map(abs, [-1]), m.Value(\"i\", 2).value)'";
    assert_eq!(said(&world, pool, json!({})), unhindered("[1] 2"));
    let name = format!("/dev/shm/sem.hookcell-test-{}", std::process::id());
    assert_eq!(said(&world, &format!("echo own >{name}; cat {name}"), json!({})), unhindered("own"));
    assert!(!Path::new(&name).exists());
    assert_eq!(said(&world, &format!("(echo x >{name}/../other) || ls /dev/shm"), json!({})), (String::new(), true));
}
