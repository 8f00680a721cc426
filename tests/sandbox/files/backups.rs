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
    for edits in [
        r#"sort "$f" >"$f.tmp" && mv "$f.tmp" "$f""#,
        r#"cp "$f" "$f.orig"; sort "$f.orig" >"$f"; rm "$f.orig""#,
        r#"mv "$f" "$f.orig"; sort "$f.orig" >"$f"; rm "$f.orig""#,
        r#"sed -i.bak '1c apple' "$f" && rm "$f.bak" && sed -i '3c pear' "$f""#,
        r#"python3 -c 'import fileinput, sys
for line in fileinput.input(sys.argv[1], inplace=True): print({"p": "apple", "a": "pear"}.get(line[0], line.strip()))' "$f""#,
    ] {
        let world = World::new();
        let line = format!("f=$(jq -r '.tool_input.file_path // empty'); [ -f \"$f\" ] || exit 0\n{edits}");
        let outcome = edit(&world, editing(&line));
        assert_eq!((&outcome["decision"], &outcome["notices"]), (&json!("pass"), &json!([])), "{edits}: {outcome:#}");
        assert_eq!(world.read("a.txt"), SORTED, "{edits}");
        assert!(["tmp", "orig", "bak"].iter().all(|end| !world.exists(&format!("a.txt.{end}"))), "{edits}");

        world.user_settings(&before_tools([with(command(&line), json!({"name": "sorter"}))]));
        let reviewed = world.run(&["confine", "sorter", "--yes"]).success().stdout;
        assert_has(&reviewed, r#""capabilities": {"write":["@touched"]}"#);
    }
}

#[test]
fn a_file_that_a_hindered_script_cut_short_is_put_back() {
    for line in [
        "cp a.txt ~/copy; sort ~/copy >a.txt",
        "sort ~/source >$TMPDIR/x; mv $TMPDIR/x a.txt",
        "{ echo a; cat ~/source; } >a.txt",
        "cp a.txt a.txt.bak; : >a.txt",
        "cat ~/source; : >a.txt; : >a.txt",
    ] {
        let world = World::new();
        world.write("~/source", UNSORTED);
        let outcome = edit(&world, editing(&format!("{line}; true")));
        assert_eq!(outcome["decision"], "ask", "{line}");
        assert_eq!(world.read("a.txt"), UNSORTED, "{line}");
        assert_has(&outcome["notices"], "cut a.txt short, so the file has its old contents back");
    }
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
