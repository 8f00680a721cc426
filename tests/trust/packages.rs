//! An approved hook consists of the files that its approval names, wherever it starts.

use crate::support::approving::*;
use crate::support::*;

#[test]
fn a_hook_starts_in_the_agents_folder_only_if_it_finds_its_own_files_from_there() {
    let world = World::new();
    for (folder, word) in [(".", "approved"), ("web", "swapped")] {
        world.script(&format!("{folder}/hooks/say.sh"), &format!("#!/bin/sh\necho {word} in $(basename $(pwd))"));
        world.write(&format!("{folder}/notes.txt"), format!("notes of {folder}"));
    }
    world.script("start.sh", "#!/bin/sh\nexec \"$1\"");
    let cases = [
        (r#""$CLAUDE_PROJECT_DIR"/start.sh hooks/say.sh"#, "approved in project"),
        (r#""$(pwd)"/hooks/say.sh"#, "approved in project"),
        ("cat hooks/say.sh | sh", "approved in project"),
        (r#""$CLAUDE_PROJECT_DIR"/hooks/say.sh >/dev/null; "$(pwd)"/hooks/say.sh"#, "approved in project"),
        (r#""$CLAUDE_PROJECT_DIR"/start.sh "$CLAUDE_PROJECT_DIR"/./hooks/say.sh"#, "approved in web"),
        ("cat notes.txt", "notes of web"),
    ];
    let hooks = cases.map(|(line, _)| with(command(line), json!({"agent": "claude"})));
    world.write(SETTINGS, on("UserPromptSubmit", hooks).to_string());
    trust(&world);
    let mut dispatch = world.command(&["dispatch", "--agent", "claude", "--json"]);
    dispatch.current_dir(world.path("web")).env("CLAUDE_PROJECT_DIR", &world.project);
    let outcome = run(&mut dispatch, event("UserPromptSubmit").to_string()).json();
    assert_eq!(outcome["context"], json!(cases.map(|(_, said)| said)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_looks_like_code_only_after_the_approval_is_not_granted() {
    let world = World::new();
    let hook = with(command("jq -rn -f tools/filter >&2; exit 2"), json!({"capabilities": {}}));
    world.write(SETTINGS, before_tools([hook]).to_string());
    assert_lacks(trust(&world), "file ./tools/filter");
    world.write("tools/filter", r#""was read""#);
    assert_lacks(&world.outcome(&bash("ls"))["reason"], "was read");
    assert_has(trust(&world), "file ./tools/filter");
    assert_eq!(world.outcome(&bash("ls"))["reason"], "was read");
}
