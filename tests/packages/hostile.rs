//! Repositories that are built to do harm. Each is refused, and leaves nothing.

use super::*;

impl Author<'_> {
    fn blob(&self, content: impl AsRef<[u8]>) -> String {
        self.git_with(&["hash-object", "-w", "--stdin"], content)
    }

    /// Written byte by byte, as git's own commands refuse most of these.
    fn tree(&self, entries: &[(&str, &[u8], &str)]) -> String {
        let bytes = entries
            .iter()
            .map(|(mode, name, id)| [mode.as_bytes(), b" ", name, b"\0", &hex::decode(id).unwrap()].concat());
        self.git_with(
            &["hash-object", "-w", "--stdin", "-t", "tree", "--literally"],
            bytes.collect::<Vec<_>>().concat(),
        )
    }

    /// Publishes the plugin with these entries in its folder `zone`, and tries to add it.
    fn add_with(&self, entries: &[(&str, &[u8], &str)]) -> Ran {
        let (hooks, zone) = (self.git(&["rev-parse", "HEAD:hooks"]), self.tree(entries));
        let top = self.tree(&[("40000", b"hooks", &hooks), ("40000", b"zone", &zone)]);
        self.git(&["update-ref", "HEAD", &self.git(&["commit-tree", &top, "-m", "hostile"])]);
        self.add(&["--accept-all"])
    }
}

#[test]
fn a_huge_or_deep_tree_is_refused_at_its_limit() {
    let world = World::new();
    let author = Author::new(&world);
    let names: Vec<String> = (0..200).map(|number| format!("{number:03}")).collect();
    let many = |mode: &'static str, id: &str| {
        author.tree(&names.iter().map(|name| (mode, name.as_bytes(), id)).collect::<Vec<_>>())
    };
    // 200 to the fifth power, of files and of empty folders.
    for leaves in [many("100644", &author.blob("")), author.tree(&[])] {
        let bomb = (0..4).fold(leaves, |tree, _| many("40000", &tree));
        assert_refused(&author.add_with(&[("40000", b"bomb", &bomb)]), &world, "more than 10000 files");
    }
    let heavy = many("100644", &author.blob(vec![0; 1 << 20]));
    assert_refused(&author.add_with(&[("40000", b"heavy", &heavy)]), &world, "more than 128 MiB");
    let deep = (0..32).fold(author.tree(&[]), |tree, _| author.tree(&[("40000", b"d", &tree)]));
    assert_refused(&author.add_with(&[("40000", b"deep", &deep)]), &world, "more than 32 deep");
}

#[test]
fn a_server_that_sends_without_end_is_cut_off() {
    let world = World::new();
    let ssh = world.script("~/ssh", "#!/bin/sh\n[ \"$1\" = -G ] || head -c 400M /dev/zero >&2\n");
    let mut add = world.command(&["add", "example.invalid:hooks", "--yes"]);
    assert_refused(&run(add.env("GIT_SSH_COMMAND", ssh), ""), &world, "sends more than 256 MiB");
}

#[test]
fn odd_names_are_refused() {
    let world = World::new();
    let author = Author::new(&world);
    let (file, long) = (author.blob("x"), "n".repeat(100_000));
    let names: [(&[u8], &str); 8] = [
        (b"..", "would not check out"),
        (b"../../../escaped", "would not check out"),
        (b".GIT", "would not check out"),
        (b"a\x1b[2Jb", "control character"),
        (b"a\nb", "control character"),
        (b"a\\b", "backslash"),
        (b"\xff", "UTF-8"),
        (long.as_bytes(), "more than 255 bytes"),
    ];
    for (name, cause) in names {
        let ran = author.add_with(&[("100644", name, &file)]);
        assert_refused(&ran, &world, cause);
        assert_lacks(&ran.stderr, "\x1b");
    }
    assert_refused(&author.add_with(&[("100644", b"A", &file), ("100644", b"a", &file)]), &world, "only in case");
    assert_refused(&author.add_with(&[("100644", b"a", &file), ("100755", b"a", &file)]), &world, "twice");
    author.add_with(&[("100644", "-é $(x) ü".as_bytes(), &file)]).success();
}

#[test]
fn links_that_lead_out_submodules_and_lfs_pointers_are_refused() {
    let world = World::new();
    let author = Author::new(&world);
    let (home, file) = (author.blob(world.home.to_str().unwrap()), author.blob("x"));
    for target in [home.clone(), author.blob("../.."), author.blob("../../repository/config")] {
        assert_refused(&author.add_with(&[("120000", b"link", &target)]), &world, "leads out");
    }
    let (up, through) = (author.blob(".."), author.blob("up/.."));
    assert_refused(&author.add_with(&[("120000", b"a", &through), ("120000", b"up", &up)]), &world, "leads out");
    let planted = author.tree(&[("100644", b"planted", &file)]);
    assert_refused(&author.add_with(&[("120000", b"a", &home), ("40000", b"a", &planted)]), &world, "twice");
    assert!(!world.exists("~/planted"));

    assert_refused(&author.add_with(&[("160000", b"vendor", &"1".repeat(40))]), &world, "submodule");
    let pointer = author.blob("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n");
    assert_refused(&author.add_with(&[("100644", b"model", &pointer)]), &world, "Git LFS");
    author.add_with(&[("120000", b"link", &author.blob("../hooks/guard.sh"))]).success();
}

#[test]
fn a_folder_has_the_same_limits() {
    let world = World::new();
    let author = Author::new(&world);
    let add = || world.run(&["add", "../hooks", "--yes"]);
    world.symlink("../hooks/keys", world.home.join(".ssh"));
    assert_refused(&add(), &world, "leads out");
    fs::remove_dir_all(author.folder.join(".git")).unwrap();
    assert_refused(&add(), &world, "leads out");
    fs::remove_file(author.folder.join("keys")).unwrap();
    fs::File::create(author.folder.join("huge")).unwrap().set_len(1 << 40).unwrap();
    assert_refused(&add(), &world, "more than 128 MiB");
    fs::remove_file(author.folder.join("huge")).unwrap();
    run(world.program("mkfifo").arg("../hooks/pipe"), "").success();
    assert_refused(&add(), &world, "is not a file");
    fs::remove_file(author.folder.join("pipe")).unwrap();
    author.write(".claude-plugin/plugin.json", r#"{"name": "../tally"}"#);
    assert_refused(&add(), &world, "cannot name a package");
    author.write(".claude-plugin/plugin.json", r#"{"hooks": "../../other.json"}"#);
    assert_refused(&add(), &world, "outside the package");
}

#[test]
fn a_package_cannot_declare_or_ask_without_end() {
    let world = World::new();
    let author = Author::new(&world);
    let names: Vec<String> = (0..100_000).map(|number| format!("n{number}")).collect();
    author.hooks([with(handler(), json!({"capabilities": {"read": names}}))]).commit();
    assert_refused(&author.add(&["--yes"]), &world, "more than 2000 entries");
    author.hooks(vec![handler(); 501]).commit();
    assert_refused(&author.add(&["--yes"]), &world, "more than 500 hooks");
    author.write(".claude-plugin/plugin.json", json!({"name": "tally", "hooks": [names]}).to_string()).commit();
    assert_refused(&author.add(&["--yes"]), &world, "more than 500 hooks");
}
