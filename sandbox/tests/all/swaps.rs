//! What changes between a check and its use leads nowhere. A thread of the test's stands for a second hook.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hookcell_sandbox::{Denial, View, Want};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use crate::channels::{run, temp_of};
use crate::scene::Scene;

/// Runs Perl's `code` for many numbers, while two names are exchanged. `refill` makes whichever of them has gone.
async fn race(scene: &Scene, names: [PathBuf; 2], refill: impl Fn(&Path, &Path) + Send + 'static, code: &str) {
    let is_done = Arc::new(AtomicBool::new(false));
    let stops = Arc::clone(&is_done);
    let swapper = std::thread::spawn(move || {
        while !stops.load(Ordering::Relaxed) {
            refill(&names[0], &names[1]);
            let _ = renameat_with(CWD, &names[0], CWD, &names[1], RenameFlags::EXCHANGE);
        }
    });
    let line = format!("cd $PROJECT; perl -e '$end = time + 3; while (time < $end && ++$_ < 1000) {{ {code} }}'");
    run(scene, &line).await;
    is_done.store(true, Ordering::Relaxed);
    swapper.join().unwrap();
}

fn has_link(folder: &Path) -> bool {
    folder.read_dir().unwrap().any(|entry| entry.unwrap().path().is_symlink())
}

#[tokio::test]
async fn a_link_for_the_temp_folder_never_lands_in_a_grant() {
    let scene = Scene::with(&["out/kept", "~/lasting/owner/tmp/folder/kept"]);
    let names = ["folder", "link"].map(|name| temp_of(&scene).join(name));
    symlink(scene.path("out"), &names[1]).unwrap();
    race(&scene, names.clone(), |_, _| {}, r#"symlink "/", "$ENV{TMPDIR}/folder/$_""#).await;
    assert!(!has_link(&scene.path("out")));
    assert!(names.iter().any(|name| has_link(name)));
}

#[tokio::test]
async fn a_link_of_a_python_environment_is_never_moved_in_place_of_a_file_or_folder() {
    let makers: [fn(&Path); 2] = [|name| drop(fs::File::create_new(name)), |name| drop(fs::create_dir(name))];
    for make in makers {
        let scene = Scene::with(&["bin/kept", "out/kept"]);
        let refill = move |one: &Path, other: &Path| {
            drop(symlink("/usr/bin/python3", other));
            make(one);
        };
        race(
            &scene,
            ["bin/python", "bin/other"].map(|name| scene.path(name)),
            refill,
            r#"rename "bin/python", "out/$_""#,
        )
        .await;
        assert!(!has_link(&scene.path("out")));
    }
}

#[tokio::test]
async fn runs_that_share_a_temp_folder_take_turns_to_adopt_a_fifo() {
    let scene = Scene::with(&[]);
    let (fifo, turn) = (temp_of(&scene).join("f"), fs::File::open(scene.path("~/lasting/owner")).unwrap());
    turn.lock().unwrap();
    let other_run = std::thread::spawn(move || {
        let pause = || std::thread::sleep(Duration::from_millis(50));
        (0..100).take_while(|_| !fifo.exists()).for_each(|_| pause());
        pause();
        let is_marked = fifo.metadata().unwrap().mode() & 0o1000 != 0;
        drop(turn);
        is_marked
    });
    assert_eq!(run(&scene, "mkfifo f; exec 3<>f; echo $?; flock .. true || echo refused").await.0, "0\nrefused\n");
    assert!(other_run.join().unwrap());
}

#[test]
fn a_file_moves_by_its_handle_where_a_folder_or_a_link_must_not_arrive() {
    for (from, to, is_renamed) in [
        ("out/a", "out/b", true),
        ("out/a", "out/a", true),
        ("out/python3", "out/python3", true),
        ("out/python3", "out/b", false),
        ("out/lib64", "out/b", false),
        ("out/a", "out/tool", false),
        ("out/a", ".robot/data/a", false),
        ("out/a", "single.log", false),
        ("out/a", "/state/a", false),
        ("/state/old", "out/b", false),
        ("/state/old", "/state/a", true),
    ] {
        let scene = Scene::with(&["out/a", "out/python3", "out/lib64", ".robot/data/kept", "~/own/old"]);
        let granted = json!({"write": ["out", ".robot/data", "single.log", "@state"]});
        let state = cap_std::fs::Dir::open_ambient_dir(scene.path("~/own"), cap_std::ambient_authority()).unwrap();
        let view = View::new(scene.rules_of(scene.reach(&granted), &granted), Some(state));
        let on_disk = |name: &str| scene.path(&name.replace("/state", "~/own"));
        let before = (on_disk(from).metadata().unwrap().ino(), fs::read(on_disk(from)).unwrap());
        view.rename(&scene.path(from), &scene.path(to)).unwrap();
        assert_eq!(on_disk(to).metadata().unwrap().ino() == before.0, is_renamed, "{from} to {to}");
        assert_eq!((fs::read(on_disk(to)).unwrap(), on_disk(from).exists()), (before.1, from == to));
    }
}

/// The limit is the process's, so the test runs again in one of its own.
#[test]
#[expect(clippy::disallowed_methods, reason = "it starts its own binary")]
fn a_shortage_of_descriptors_shortens_no_list() {
    const NAME: &str = "swaps::a_shortage_of_descriptors_shortens_no_list";
    if std::env::var_os("IS_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let said = String::from_utf8(alone.args(["--exact", NAME]).env("IS_ALONE", "1").output().unwrap().stdout);
        return assert!(said.as_ref().unwrap().contains(" 1 passed"), "{said:?}");
    }
    let scene = Scene::with(&["tools/orders", "keys/a", "plain"]);
    scene.link(".robot", "tools");
    scene.link("vault", "keys");
    let usual = getrlimit(Resource::Nofile);
    for (name, want, expected) in [
        ("tools/orders", Want::Write, Err(Denial::NeverWritable)),
        ("keys/a", Want::Read, Err(Denial::Secret)),
        ("plain", Want::Write, Ok(())),
    ] {
        let [short, whole] = [(); 2].map(|()| scene.view(json!({"write": ["."]})));
        setrlimit(Resource::Nofile, Rlimit { current: Some(0), ..usual }).unwrap();
        let verdict = short.check(&scene.path(name), want);
        setrlimit(Resource::Nofile, usual).unwrap();
        assert_eq!([verdict, short.check(&scene.path(name), want)], [Err(Denial::Unchecked); 2], "{name}");
        assert_eq!(whole.check(&scene.path(name), want), expected);
    }
}
