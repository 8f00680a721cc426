//! Random operations over random trees, and names that change under the guest's hands.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;

use crate::support::*;

on_both_kinds!(nothing_outside_the_grants_changes_and_nothing_hidden_is_read, swapping_names_for_links_leaks_nothing);

const NAMES: [&str; 9] = ["a", "b", "c", "a", "b", "c", ".env", ".git", "veiled"];

fn relative_path(rng: &mut Rng, upward: bool) -> String {
    let name = |rng: &mut Rng| if upward && rng.u8(..5) == 0 { ".." } else { rng.choice(NAMES).unwrap() };
    (0..rng.usize(1..4)).map(|_| name(rng)).collect::<Vec<_>>().join("/")
}

/// Each file holds `<its own path>`, so that any text which a guest reads tells where it came from.
fn plant(rng: &mut Rng, folder: &Path, depth: u32, world: &World) {
    fs::create_dir_all(folder).unwrap();
    for path in NAMES[3..].iter().map(|name| folder.join(name)).filter(|path| !path.exists()) {
        match rng.u8(..10) {
            0..4 if depth < 2 => plant(rng, &path, depth + 1, world),
            0..7 => fs::write(&path, format!("<{}>", path.display())).unwrap(),
            7 => std::os::unix::fs::symlink(relative_path(rng, true), path).unwrap(),
            8 => {
                let base = rng.choice([&world.project, &world.top]).unwrap();
                std::os::unix::fs::symlink(base.join(relative_path(rng, false)), path).unwrap();
            }
            _ => {}
        }
    }
}

fn snapshot(folder: &Path, into: &mut BTreeMap<PathBuf, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = path.symlink_metadata().unwrap();
        let mut state = format!("{:o} {:?}", metadata.mode(), fs::read_link(&path).ok());
        if metadata.is_dir() {
            snapshot(&path, into);
        } else if metadata.is_file() {
            state += &format!("{:?} {:?}", metadata.modified().unwrap(), fs::read(&path).unwrap());
        }
        into.insert(path, state);
    }
}

fn has_name(path: &Path, names: &[&str]) -> bool {
    path.iter().any(|part| names.iter().any(|name| part == *name))
}

fn nothing_outside_the_grants_changes_and_nothing_hidden_is_read(kind: Kind) {
    let (mut reads, mut changes, mut refusals) = (0, 0, 0);
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let world = World::new();
        plant(&mut rng, &world.top, 1, &world);
        plant(&mut rng, &world.project, 0, &world);

        // Grants name what exists, so that the system can say independently where they lead.
        let mut grants = |count| -> Vec<String> {
            let candidates =
                (0..30).map(|_| if rng.u8(..25) == 0 { ".".into() } else { relative_path(&mut rng, true) });
            let is_fit = |path: &String| !path.contains(".env") && world.path(path).exists();
            candidates.filter(is_fit).take(count).collect()
        };
        let (read, write) = (grants(2), grants(2));
        let resolved = |grants: &[String]| -> Vec<PathBuf> {
            let paths = grants.iter().map(|grant| world.path(grant).canonicalize().unwrap());
            paths.filter(|path| path.starts_with(&world.project)).collect()
        };
        let (readable, writable) = ([resolved(&read), resolved(&write)].concat(), resolved(&write));

        let verbs = ["read", "read", "read", "write", "append", "remove", "rmdir", "mkdir", "rename", "rename"];
        let verbs = [&verbs[..], &["remove-tree", "link", "symlink", "set-time", "set-time-at", "create-new"]].concat();
        let path = |rng: &mut Rng| match rng.choice(read.iter().chain(&write).collect::<Vec<_>>()) {
            Some(grant) if rng.u8(..8) == 0 => grant.clone(),
            Some(grant) if rng.bool() => format!("{grant}/{}", relative_path(rng, true)),
            _ => relative_path(rng, true),
        };
        let steps: Value = (0..200).map(|_| json!([rng.choice(&verbs), path(&mut rng), path(&mut rng)])).collect();
        let capabilities = json!({"read": read, "write": write, "hide": ["veiled"]});
        world.user_settings(&before_tools([with(kind.probe(steps), json!({"capabilities": capabilities}))]));

        let (mut before, mut after) = Default::default();
        snapshot(&world.top, &mut before);
        let outcome = world.outcome(&bash("ls"));
        snapshot(&world.top, &mut after);

        for result in results(&outcome) {
            for origin in result.split(['<', '>']).skip(1).step_by(2).map(Path::new) {
                let is_granted = readable.iter().any(|grant| origin.starts_with(grant));
                assert!(is_granted && !has_name(origin, &[".env", "veiled"]), "seed {seed} read {origin:?}");
                reads += 1;
            }
        }
        let paths = before.keys().chain(after.keys()).filter(|path| !path.starts_with(&world.home));
        for path in paths.filter(|&path| before.get(path) != after.get(path)) {
            let is_granted = writable.iter().any(|grant| path.starts_with(grant));
            assert!(is_granted && !has_name(path, &[".env", ".git", "veiled"]), "seed {seed} changed {path:?}");
            assert!(!path.is_symlink(), "seed {seed} made the link {path:?}");
            changes += 1;
        }
        refusals += outcome["hooks"][0]["refused"].as_array().unwrap().len();
    }
    assert!(reads > 50 && changes > 100 && refusals > 1000, "{reads} reads, {changes} changes, {refusals} refusals");
}

fn swapping_names_for_links_leaks_nothing(kind: Kind) {
    let world = World::new();
    let kept = [".env", ".git/config", "../outside/file"];
    for file in kept {
        world.write(file, "forbidden");
    }
    world.write("folder/file", "fine");
    world.symlink("folder-link", "../outside");
    run(world.program("mkfifo").arg("fifo"), "").success();
    let steps = json!([
        ["read", "name"],
        ["write", "name", "fine"],
        ["read", "folder/file"],
        ["write", "folder/file", "fine"],
        ["write", "config", "fine"]
    ]);
    let handler =
        with(kind.probe(json!([["distinct-results", 20_000, steps]])), json!({"capabilities": {"write": ["."]}}));
    world.user_settings(&before_tools([with(handler, json!({"timeout": 600}))]));

    let done = AtomicBool::new(false);
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            let rename = |from: &str, to: &str| drop(fs::rename(world.path(from), world.path(to)));
            while !done.load(Ordering::Relaxed) {
                for (name, target) in [("name", ".env"), ("name", "../outside/file"), ("config", ".git/config")] {
                    world.symlink("next", target);
                    rename("next", name);
                    world.write("next", "fine");
                    rename("next", name);
                }
                for (from, to) in [("fifo", "name"), ("name", "fifo"), ("folder", "parked"), ("folder-link", "folder")]
                {
                    rename(from, to);
                }
                rename("folder", "folder-link");
                rename("parked", "folder");
            }
        });
        let ran = world.dispatch(&["--json"], &bash("ls"));
        done.store(true, Ordering::Relaxed);
        ran.json()
    });
    let seen = &results(&outcome)[0];
    assert_lacks(seen, "forbidden");
    assert!(seen.contains("fine") && seen.contains("PermissionDenied"), "the swaps must reach the guest: {seen}");
    kept.iter().for_each(|file| assert_eq!(world.read(file), "forbidden"));
}
