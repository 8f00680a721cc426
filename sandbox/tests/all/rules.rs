//! The verdict on a resolved path: each rule, beside what it allows.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use hookcell_sandbox::Denial::{self, *};
use hookcell_sandbox::Want::{self, *};
use hookcell_sandbox::{EventFiles, Lazy, Reach};
use serde_json::{Value, json};

use crate::scene::{Scene, capabilities};

/// The paths of `allowed` are, and each of `refused` gets its denial.
#[track_caller]
fn check(scene: &Scene, granted: Value, want: Want, allowed: &[&str], refused: &[(&str, Denial)]) {
    let view = scene.view(granted);
    for name in allowed {
        assert_eq!(view.check(&scene.path(name), want), Ok(()), "{name}");
    }
    for (name, denial) in refused {
        assert_eq!(view.check(&scene.path(name), want), Err(*denial), "{name}");
    }
}

#[test]
fn a_grant_opens_its_folder_for_what_it_says() {
    let scene = Scene::with(&["src/a", "out/a"]);
    let granted = || json!({"read": ["src"], "write": ["out"]});
    check(&scene, granted(), Read, &["src/a", "src/missing", "out/a"], &[("src2", NotReadable), (".", NotReadable)]);
    check(&scene, granted(), Write, &["out/a", "out/new/b"], &[("src/a", NotWritable), ("~/a", NotWritable)]);
}

#[test]
fn the_way_to_a_grant_can_be_crossed_and_made_but_not_read() {
    let scene = Scene::with(&[]);
    let granted = || json!({"write": ["~/a/b"]});
    check(&scene, granted(), Cross, &["~/a"], &[("~/other", NotReadable)]);
    check(&scene, granted(), MakeFolder, &["~/a"], &[("~/other", NotWritable)]);
    check(&scene, granted(), Read, &["~/a/b"], &[("~/a", NotReadable)]);
}

#[test]
fn a_file_that_is_granted_alone_stays_a_file() {
    let scene = Scene::with(&["one", "out/a"]);
    let granted = || json!({"write": ["one", "new.log", "out", "out/a"]});
    check(&scene, granted(), Write, &["one", "new.log"], &[("new.log/a", NotWritable)]);
    check(&scene, granted(), Remove, &["out/a"], &[("one", SingleFile)]);
    check(&scene, granted(), MakeFolder, &["out/b"], &[("new.log", SingleFile)]);
}

#[test]
fn a_secret_opens_only_to_a_grant_that_spells_it() {
    let scene = Scene::with(&["a.secret", "vault/a", "~/moved/keys"]);
    let secrets = ["a.secret", "deep/B.SECRET", "vault/a", "tool/login", "~/moved/keys"].map(|name| (name, Secret));
    check(&scene, json!({"read": [".", "~/"]}), Read, &["sample.secret", "login", "~/moved/other"], &secrets);
    let spelled = json!({"read": [".", "a.secret", "vault"]});
    check(&scene, spelled, Read, &["a.secret", "vault/a"], &[("vault/b.secret", Secret)]);
}

#[test]
fn a_link_unlocks_no_secret_and_a_secrets_target_is_one() {
    let scene = Scene::with(&["~/vault/a", "plain", "other"]);
    scene.link("~/notes", "~/vault");
    scene.link("a.secret", "plain");
    check(&scene, json!({"read": [".", "~/notes"]}), Read, &["other"], &[("~/vault/a", Secret), ("plain", Secret)]);
}

#[test]
fn a_run_that_learns_reads_no_secret_even_if_it_is_spelled() {
    let (scene, granted) = (Scene::with(&["a.secret", "a"]), json!({"read": ["a.secret", "a"]}));
    let mut reach = scene.reach(&granted);
    reach.learn();
    let view = scene.view_of(reach, &granted);
    assert_eq!(view.check(&scene.path("a.secret"), Read), Err(Secret));
    assert_eq!(view.check(&scene.path("a"), Read), Ok(()));
}

#[test]
fn the_projects_links_lead_no_grant_out_of_it() {
    let scene = Scene::with(&["~/private/a", "real/a"]);
    scene.link("out", "~/private");
    scene.link("in", "real");
    check(&scene, json!({"read": ["out", "in"]}), Read, &["real/a"], &[("~/private/a", NotReadable)]);
}

#[test]
fn without_a_project_a_relative_grant_opens_nothing() {
    let mut scene = Scene::with(&[]);
    scene.workspace.has_project = false;
    check(&scene, json!({"read": [".", "~/notes"]}), Read, &["~/notes/a"], &[("a", NotReadable)]);
}

#[test]
fn hide_covers_what_it_matches_through_links_too() {
    let scene = Scene::with(&["real/a"]);
    scene.link("alias", "real");
    let granted = json!({"read": ["."], "hide": ["*.db", "alias/a"]});
    check(&scene, granted, Read, &["a.txt", "real/b"], &[("deep/a.db", Hidden), ("real/a", Hidden)]);
}

#[test]
fn no_grant_shows_the_kernels_folders_or_hookcells_own() {
    let never = ["/proc/1", "/sys", "/dev/null", "~/state/a", "/tmp/hookcell-private-x/a"];
    let granted = json!({"read": ["/", "/proc", "~/state"]});
    check(&Scene::with(&[]), granted, Read, &["~/a"], &never.map(|name| (name, NeverVisible)));
}

#[test]
fn no_grant_makes_a_listed_name_or_an_own_file_writable() {
    let scene = Scene::with(&["target/a"]);
    scene.link("startup", "target");
    let never = ["deep/STARTUP", ".robot/orders", "own.json", "~/moved/a", "target/a"];
    let granted = || json!({"write": [".", "~/", "own.json", ".robot"]});
    check(&scene, granted(), Write, &["a", "~/a"], &never.map(|name| (name, NeverWritable)));
    check(&scene, granted(), Read, &never, &[]);
}

#[test]
fn the_way_to_a_listed_name_cannot_be_changed() {
    let scene = Scene::with(&["deep/target/a"]);
    scene.link("step", "deep/target");
    scene.link("startup", "step");
    check(&scene, json!({"write": ["."]}), Remove, &["other"], &[("step", NeverWritable)]);
    check(&scene, json!({"write": ["."]}), Replace, &["deep/other"], &[("deep", NeverWritable)]);
}

#[test]
fn what_git_obeys_is_never_writable() {
    let scene = Scene::with(&[".git/config"]);
    fs::write(scene.path(".git/config"), "[core]\nhooksPath = checks\n").unwrap();
    let never = [("checks/pre-commit", NeverWritable), (".git/config", NeverWritable)];
    check(&scene, json!({"write": ["."]}), Write, &["other/pre-commit"], &never);
    check(&scene, json!({"read": ["@git"]}), Read, &[".git/config", "~/.gitconfig"], &[("a", NotReadable)]);
}

#[test]
fn a_spelled_path_in_an_agents_folder_holds_only_data() {
    let scene = Scene::with(&[".robot/logs/run"]);
    fs::set_permissions(scene.path(".robot/logs/run"), fs::Permissions::from_mode(0o755)).unwrap();
    let granted = json!({"write": [".robot/logs", ".robot/orders", ".robot/jobs", ".robot/jobs/logs"]});
    let refused = [
        (".robot/logs/a.CODE", NeverWritable),
        (".robot/logs/run", NeverWritable),
        (".robot/orders/a", NeverWritable),
        (".robot/jobs/a", NotWritable),
    ];
    check(&scene, granted, Write, &[".robot/logs/a", ".robot/logs/orders", ".robot/jobs/logs/a"], &refused);
}

#[test]
fn names_above_the_project_do_not_count_inside_it() {
    let mut scene = Scene::with(&["~/.robot/vault/app/a"]);
    scene.workspace.root = scene.path("~/.robot/vault/app");
    check(&scene, json!({"write": ["."]}), Write, &["a"], &[(".robot/orders", NeverWritable)]);
}

#[test]
fn touched_is_the_calls_own_files_in_the_project() {
    let mut scene = Scene::with(&["a", "b", "a.secret", "~/a"]);
    scene.event.touched = ["a", "a.secret", "~/a"].map(|name| scene.path(name)).into();
    let granted = || json!({"write": ["@touched"]});
    check(&scene, granted(), Read, &["a"], &[("b", NotReadable), ("a.secret", Secret), ("~/a", NotReadable)]);
    check(&scene, granted(), Write, &[], &[("a", NotWritable)]);
    scene.event.are_written = true;
    check(&scene, granted(), Write, &["a"], &[("b", NotWritable)]);
}

#[test]
fn past_the_deadline_all_is_refused() {
    let mut scene = Scene::with(&[]);
    check(&scene, json!({"read": ["."]}), Read, &["a"], &[]);
    scene.time = Duration::ZERO;
    check(&scene, json!({"read": ["."]}), Read, &[], &[("a", OutOfTime)]);
}

#[test]
fn a_call_that_touches_no_file_never_asks_for_the_lists() {
    let scene = Scene::with(&[]);
    let view_with = |granted: Value| {
        let unasked = Lazy::new(Box::new(|| panic!("the lists were made")));
        let reach = Reach::of(&capabilities(&granted), &EventFiles::default(), scene.workspace.clone(), unasked);
        scene.view_of(reach, &granted)
    };
    assert_eq!(view_with(json!({"write": ["."]})).root(), scene.workspace.root);
    // A component does this as it starts.
    assert!(view_with(json!({})).stat(&scene.workspace.root, true).unwrap().0.is_dir());
}
