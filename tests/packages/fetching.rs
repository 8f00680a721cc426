//! What git, its settings and a server could do to the files that are pinned.

use super::*;

#[test]
fn git_settings_and_attributes_change_no_byte() {
    let (plain, odd) = (World::new(), World::new());
    let author = Author::new(&plain);
    author.write(".gitattributes", "*.sh export-ignore ident filter=mark\n").write("notes.txt", "$Id$\n").commit();
    odd.write("~/attributes", "* text eol=crlf filter=mark\n");
    odd.script("~/hooks/reference-transaction", "#!/bin/sh\ntouch ~/ran\n");
    let settings = "[core]\nautocrlf = true\nfileMode = false\nsymlinks = false\nattributesFile = ~/attributes\n\
                    hooksPath = ~/hooks\n[filter \"mark\"]\nsmudge = touch ~/ran\n[init]\ndefaultObjectFormat = sha256\n\
                    [safe]\nbareRepository = explicit\n[color]\nui = always\n[fetch]\nprune = true\n";
    odd.write("~/.gitconfig", settings);
    author.add(&["--yes"]).success();
    odd.run(&["add", &author.url(), "--yes"]).success();
    assert_eq!(entry(&plain), entry(&odd));
    assert_guards(&odd, "alpha");
    assert!(!odd.exists("~/ran"));
}

#[test]
fn the_users_git_settings_still_lead_to_the_source() {
    let world = World::new();
    let author = Author::new(&world);
    world.write("~/.gitconfig", format!("[url \"{}\"]\ninsteadOf = https://example.invalid/acme\n", author.url()));
    world.run(&["add", "https://example.invalid/acme#main", "--yes"]).success();
    assert_eq!(entry(&world)["ref"], "main");

    // This stands for ssh, and starts git's server here.
    let ssh = world.script("~/ssh", "#!/bin/sh\nfor last; do :; done\nexec sh -c \"$last\"\n");
    let source = format!("git@example.invalid:{}", author.folder.display());
    let mut inspect = world.command(&["inspect", &source, "--json"]);
    assert_eq!(run(inspect.env("GIT_SSH_COMMAND", ssh), "").success().json()["sha256"], entry(&world)["sha256"]);
}

#[test]
fn the_variables_of_another_repository_are_not_followed() {
    let world = World::new();
    let (author, victim) = (Author::new(&world), Author::empty(&world, "victim"));
    let (git_folder, before) = (victim.folder.join(".git"), files_under(&victim.folder));
    let mut add = world.command(&["add", &author.url(), "--yes"]);
    add.env("GIT_DIR", &git_folder).env("GIT_WORK_TREE", &victim.folder).env("GIT_COMMON_DIR", &git_folder);
    run(add.env("GIT_OBJECT_DIRECTORY", git_folder.join("objects")).env("GIT_NAMESPACE", "x"), "").success();
    assert_eq!(files_under(&victim.folder), before);
    assert_guards(&world, "alpha");
}

#[test]
fn a_branch_that_is_named_like_the_commit_does_not_win() {
    let world = World::new();
    let author = Author::new(&world);
    let pinned = author.commit();
    author.script("hooks/guard.sh", &guard_of("beta")).commit();
    author.git(&["update-ref", &format!("refs/heads/{pinned}"), "HEAD"]);
    world.run(&["add", &format!("{}#{pinned}", author.url()), "--yes"]).success();
    assert_guards(&world, "alpha");
    forget_packages(&world);
    assert_has(world.run(&["update"]).success().stdout, "up to date");
    assert_guards(&world, "alpha");
}

#[test]
fn a_server_that_refuses_a_commit_is_asked_for_the_history() {
    let world = World::new();
    let author = Author::new(&world);
    let pinned = author.commit();
    author.add(&["--yes"]).success();
    author.write("later", "").commit();
    // In the first protocol, a server gives out only what a ref names.
    world.write("~/.gitconfig", "[protocol]\nversion = 0\n");
    assert_ne!(
        run(world.program("git").args(["-C", "../hooks", "fetch", &author.url(), &"1".repeat(40)]), "").status,
        0
    );
    forget_packages(&world);
    assert_has(world.run(&["update"]).stdout, "Fetched tally");
    assert_eq!(entry(&world)["commit"], pinned);
    assert_guards(&world, "alpha");
}

#[test]
fn a_tag_a_short_id_and_a_sha256_repository_are_fetched() {
    let world = World::new();
    let author = Author::new(&world);
    let tagged = author.commit();
    author.git(&["tag", "--annotate", "v1", "--message", "v1"]);
    author.commit();
    let commit_of = |source: String| world.run(&["inspect", &source, "--json"]).success().json()["commit"].clone();
    assert_eq!(commit_of(format!("{}#v1", author.url())), tagged);
    assert_eq!(commit_of(format!("../hooks#{}", &tagged[..10])), tagged);
    assert_refused(&world.run(&["add", "../hooks#v2", "--yes"]), &world, "couldn't find remote ref v2");

    fs::remove_dir_all(author.folder.join(".git")).unwrap();
    author.git(&["init", "--quiet", "--object-format=sha256"]);
    let long = author.commit();
    assert_eq!((commit_of(author.url()), long.len()), (json!(long), 64));
}

#[test]
fn files_that_are_not_the_pinned_ones_are_not_kept() {
    let world = World::new();
    let author = Author::new(&world);
    author.add(&["--yes"]).success();
    let other = author.script("hooks/guard.sh", &guard_of("beta")).commit();
    world.user_settings(&json!({"packages": {"tally": with(entry(&world), json!({"commit": other}))}}));
    forget_packages(&world);
    assert_has(world.run(&["update"]).stderr, "not the pinned");
    assert!(stored(&world).is_empty());
    assert_eq!(decision(&world, "ls"), "block");
}

#[test]
fn a_source_never_becomes_an_option_or_a_command() {
    let world = World::new();
    let author = Author::new(&world);
    let touch = format!("touch {}", world.path("~/ran").display());
    world.write("~/.gitconfig", "[protocol]\nallow = always\n");
    let (url, option) = (author.url(), format!("--upload-pack={touch}"));
    for keys in [
        json!({"source": option}),
        json!({"source": format!("ext::{touch}")}),
        json!({"source": "ssh://-oProxyCommand=false/a"}),
        json!({"source": "http://example.invalid/a"}),
        json!({"source": "git://example.invalid/a"}),
        json!({"source": "https://me:hunter2@example.invalid/a"}),
        json!({"source": format!("https://{}@example.invalid/a", "hunter2".repeat(5))}),
        json!({"source": url, "ref": option}),
        json!({"source": url, "ref": "main:refs/heads/a"}),
        json!({"source": url, "commit": option}),
        json!({"source": url, "path": "../hooks"}),
    ] {
        let package = with(keys, json!({"sha256": "0".repeat(64)}));
        world.write(".hookcell/settings.json", json!({"packages": {"tally": package}}).to_string());
        let ran = world.run(&["trust", "--yes"]);
        assert_refused(&ran, &world, "cannot be a package's source");
        assert_lacks(&ran.stderr, "hunter2");
        assert!(!world.exists("~/ran"));
    }
}
