//! A script that edits a file by way of a copy works under `@touched`, and costs no file when it is refused that copy.

use super::*;

const UNSORTED: &str = "pear\nbean, which has so long a line that the file is no mere flag or counter\napple\n";
const SORTED: &str = "apple\nbean, which has so long a line that the file is no mere flag or counter\npear\n";

fn edit(world: &World, handler: Value) -> Value {
    world.write("a.txt", UNSORTED);
    world.user_settings(&before_tools([handler]));
    world.outcome(&tool_call("Edit", json!({"file_path": "a.txt"})))
}

fn editing(line: &str) -> Value {
    confined(line, json!({"write": ["@touched"]}))
}

#[test]
fn a_scratch_file_beside_the_edited_one_works_and_is_all_that_a_review_needs() {
    for edits in
        [r#"sort "$f" >"$f.tmp" && mv "$f.tmp" "$f""#, r#"cp "$f" "$f.tmp.$$"; sort "$f.tmp.$$" >"$f"; rm "$f.tmp.$$""#]
    {
        let world = World::new();
        let line = format!("f=$(jq -r '.tool_input.file_path // empty'); [ -f \"$f\" ] || exit 0\n{edits}");
        let outcome = edit(&world, editing(&line));
        assert_eq!((&outcome["decision"], &outcome["notices"]), (&json!("pass"), &json!([])), "{edits}: {outcome:#}");
        assert_eq!(world.read("a.txt"), SORTED, "{edits}");
        assert!(!world.exists("a.txt.tmp"), "{edits}");

        world.user_settings(&before_tools([with(command(&line), json!({"name": "sorter"}))]));
        let reviewed = world.run(&["confine", "sorter", "--yes"]).success().stdout;
        assert_has(&reviewed, r#""capabilities": {"write":["@touched"]}"#);
    }
}

#[test]
fn a_scratch_file_that_a_listing_missed_is_heard_unless_it_is_used() {
    for (line, expected) in [
        ("echo bad >a.txt.tmp; grep -qs bad *.tmp && exit 2; rm a.txt.tmp", "ask"),
        ("echo bad >a.txt.tmp; ls; grep -qs bad a.txt.tmp && exit 2; rm a.txt.tmp", "block"),
        ("cat a.txt >a.txt.tmp; ls >&2; cmp a.txt a.txt.tmp; rm a.txt.tmp", "pass"),
        ("sort a.txt >a.txt.tmp; ls >&2; mv a.txt.tmp a.txt", "pass"),
    ] {
        let outcome = edit(&World::new(), confined(line, json!({"read": ["."], "write": ["@touched"]})));
        assert_eq!(outcome["decision"], expected, "{line}: {outcome:#}");
    }
}

#[test]
fn a_backup_never_only_seems_to_be_made() {
    for line in ["cp a.txt a.txt.bak && sed -i 1d a.txt", "sed -i.bak 1d a.txt", "mv a.txt a.txt.tmp && echo a >a.txt"]
    {
        let world = World::new();
        assert_eq!(edit(&world, editing(&format!("{line}; true")))["decision"], "ask", "{line}");
        assert_eq!(world.read("a.txt"), UNSORTED, "{line}");
    }
}

#[test]
fn a_file_that_a_hindered_script_emptied_is_put_back() {
    for line in [
        "cp a.txt ~/copy; sort ~/copy >a.txt",
        "mv a.txt a.txt.old; sort a.txt.old >a.txt; rm -f a.txt.old",
        "sort ~/source >$TMPDIR/x; mv $TMPDIR/x a.txt",
        "sort ~/source >a.txt; sed -i s/a/b/ a.txt",
        "cp a.txt a.txt.bak; : >a.txt",
        "cat ~/source; : >a.txt; : >a.txt",
    ] {
        let world = World::new();
        world.write("~/source", UNSORTED);
        let outcome = edit(&world, editing(&format!("{line}; true")));
        assert_eq!(outcome["decision"], "ask", "{line}");
        assert_eq!(world.read("a.txt"), UNSORTED, "{line}");
        assert_has(&outcome["notices"], "emptied a.txt, so the file has its old contents back");
    }
}

#[test]
fn a_file_that_is_not_empty_keeps_what_it_holds_and_the_old_contents_are_saved() {
    let world = World::new();
    world.write("~/source", UNSORTED);
    let outcome = edit(&world, editing("{ echo a; cat ~/source; } >a.txt; true"));
    let (_, copy) = outcome["notices"][0].as_str().unwrap().split_once("its old contents are in ").unwrap();
    assert_eq!((world.read("a.txt").as_str(), world.read(copy).as_str()), ("a\n", UNSORTED));
}

#[test]
fn what_a_script_meant_to_write_stays() {
    let world = World::new();
    world.write("~/source", "");
    for (handler, expected) in [
        (editing(": >a.txt"), ""),
        (with(editing("cat ~/source; : >a.txt"), json!({"without": ["~/source"]})), ""),
        (editing("cat ~/source; sorted=$(sort a.txt); echo \"$sorted\" >a.txt"), SORTED),
    ] {
        let outcome = edit(&world, handler);
        assert_eq!((world.read("a.txt").as_str(), &outcome["notices"]), (expected, &json!([])), "{outcome:#}");
    }
}
