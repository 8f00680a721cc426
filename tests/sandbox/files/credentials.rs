//! Credentials in the settings of toolchains and of git.

use super::*;
use crate::support::approving::{git, repository};

on_both_kinds!(gits_files_are_read_without_their_credentials, a_file_with_credentials_is_neither_moved_nor_changed);

fn said(world: &World, line: &str, capabilities: Value) -> String {
    world.user_settings(&before_tools([confined(&format!("{{ {line}\n}} >&2; exit 2"), capabilities)]));
    world.outcome(&bash("ls"))["reason"].as_str().unwrap().to_owned()
}

#[test]
fn toolchains_are_read_without_their_credentials() {
    let files = [
        ("~/.nvm/versions/node/v22/etc/npmrc", "fund=kept\n//r.example/:_authToken=hunter2\n"),
        ("~/miniconda3/.condarc", "channels:\n  - https://me:hunter2@c.example/kept\n"),
        ("~/miniconda3/condarc.d/a.yml", "channel_alias: https://c.example/t/ab-hunter2-0123456789/kept\n"),
        ("~/.pyenv/versions/3.12/pip.conf", "[global]\nindex-url = https://me:hunter2@p.example/kept\n"),
        ("~/.sdkman/candidates/maven/3/conf/settings.xml", "<id>kept</id><password>hunter2</password>"),
        ("~/.sdkman/candidates/gradle/8/gradle.properties", "a=kept\nrepoPassword=hunter2\n"),
        ("~/.volta/.yarnrc.yml", "a: kept\nnpmAuthToken: \"hunter2\"\n"),
        ("~/.rbenv/versions/3/etc/gemrc", ":sources:\n- https://hunter2@g.example/kept\n"),
        ("~/.local/share/mise/config.toml", "[env]\nA = 'kept'\nGITHUB_TOKEN = 'hunter2'\n"),
        ("~/miniconda3/envs/a/etc/conda/activate.d/keys.sh", "export A=kept\nexport API_KEY=hunter2\n"),
        ("~/.nodenv/vars", "A=kept\nNPM_TOKEN=hunter2\n"),
        ("~/.sdkman/candidates/sbt/1/conf/sbtopts", "-Da=kept\n-Dhttp.proxyPassword=hunter2\n"),
        ("~/.sdkman/candidates/tomcat/9/conf/tomcat-users.xml", r#"<user username="kept" password="hunter2"/>"#),
        ("~/.asdf/plugins/a/.git/config", "[remote \"o\"]\nurl = https://me:hunter2@h.example/kept\n"),
    ];
    let world = World::new();
    for (name, text) in files {
        world.write(name, text);
        let shown = said(&world, &format!("cat {name}"), json!({}));
        assert_has(&shown, "kept");
        assert_lacks(&shown, "hunter2");
        assert_has(said(&world, &format!("cat {name}"), json!({"read": [name]})), "hunter2");
    }
}

#[test]
fn wget_gets_its_stock_settings_and_is_hindered_by_a_copy() {
    let world = World::new();
    world.write("~/.wgetrc", "# header with your name\n#header = From: Name\nheader = Accept-Language: en\n");
    let reading = "wget -qi /dev/null 2>&1; echo ended";
    assert_eq!(said(&world, reading, json!({"read": ["~"]})), "ended");

    for (settings, decision) in [("tries = 1", "pass"), ("header = X-Key: hunter2", "ask")] {
        world.write("~/.wgetrc", settings);
        let granted = json!({"read": ["~"]});
        world.user_settings(&before_tools([confined("wget -qi /dev/null; true", granted)]));
        assert_eq!(world.outcome(&bash("ls"))["decision"], decision, "{settings}");
    }
}

#[test]
fn a_checkouts_own_logins_are_taken_out() {
    let world = World::new();
    for name in [".venv/pip.conf", ".bundle/config", ".hg/hgrc"] {
        world.write(name, "url = https://me:hunter2@h.example/kept\n");
        assert_has(said(&world, &format!("cat {name}"), json!({"read": ["."]})), "https://h.example/kept");
        assert_has(said(&world, &format!("cat {name}"), json!({"read": [name]})), "hunter2");
    }
}

fn gits_files_are_read_without_their_credentials(kind: Kind) {
    let world = world_with(kind, &[]);
    let (url, plain) = ("url = https://me:hunter2@h.example/a", "url = https://h.example/a");
    let header = ("[http]\nextraheader = Authorization: Basic hunter2", "[http]\nextraheader =");
    let including = |name: &str| format!("[include]\npath = {name}\n");
    world.write(".git/modules/lib/a/HEAD", "");
    let files = [
        (".git/config", including("../more") + url, including("../more") + plain),
        (".git/modules/lib/a/config", including("extra") + url, including("extra") + plain),
        ("~/.gitconfig", including("work") + header.0, including("work") + header.1),
    ];
    let others = ["more", ".git/modules/lib/a/extra", "~/work", ".gitmodules", ".git/FETCH_HEAD", ".git/logs/HEAD"];
    let files: Vec<_> = files.into_iter().chain(others.map(|name| (name, url.into(), plain.into()))).collect();
    let paths: Vec<_> = files.iter().map(|(name, text, _)| world.write(name, text)).collect();
    world.symlink("notes", ".git/config");

    let cleaned = paths.iter().zip(&files).map(|(path, file)| json!([["read", path], file.2]));
    expect(&world, json!({"read": [".", "@git", "notes"]}), cleaned.collect());
    let whole = paths.iter().zip(&files).map(|(path, file)| json!([["read", path], file.1]));
    expect(&world, json!({"read": paths}), whole.collect());
}

fn a_file_with_credentials_is_neither_moved_nor_changed(kind: Kind) {
    let world = world_with(kind, &["plain/.gitmodules"]);
    world.write(".gitmodules", "url = https://me:hunter2@h.example/a");
    #[rustfmt::skip]
    expect(&world, json!({"write": ["."]}), json!([
        [["rename", ".gitmodules", "seen"], DENIED], [["append", ".gitmodules", "x"], DENIED],
        [["append", "plain/.gitmodules", "x"], "ok"],
    ]));
    expect(&world, json!({"write": [".gitmodules"]}), json!([[["append", ".gitmodules", "x"], "ok"]]));
}

#[test]
fn git_works_without_its_credentials() {
    let world = repository();
    git(&world, "remote add origin https://me:hunter2@h.example/a.git");
    git(&world, "config --global url.https://hunter2@other.example/.insteadOf other:");
    git(&world, "config --global http.https://h.example/.extraheader hunter2");
    git(&world, "config --global credential.helper !echo;hunter2");
    git(&world, "config sendemail.smtpPass hunter2");
    let granted = || json!({"read": [".", "@git"]});
    let line = "git remote get-url origin; git ls-remote --get-url other:b; git status -sb; git log --format=%s";
    let printed = said(&world, line, granted());
    let (own, notice) = printed.split_once("\nhook ").unwrap();
    assert_eq!(own, "https://h.example/a.git\nhttps://other.example/b\n## main\nwork");
    assert_has(notice, "@secrets");
    assert_lacks(said(&world, "git config --list", granted()), "hunter2");

    world.user_settings(&before_tools([with(confined("git status -s", granted()), json!({"onFailure": "block"}))]));
    let outcome = world.outcome(&bash("ls"));
    assert_eq!((statuses(&outcome).as_str(), &outcome["notices"]), ("ok", &json!([])));
}
