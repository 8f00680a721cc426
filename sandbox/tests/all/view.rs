//! Paths as a hook spells them, and the refusals that are noted.

use std::fs;

use hookcell_protocol::{Grant, PathGrant};
use hookcell_sandbox::{Denial, FileError, Listed, OpenMode, Opened, Refusal};
use serde_json::json;

use crate::scene::Scene;

const READ: OpenMode =
    OpenMode { follow: true, write: false, create: false, exclusive: false, truncate: false, folder_only: false };

#[test]
fn a_path_is_judged_where_it_leads_and_its_refusal_names_the_grant() {
    let scene = Scene::with(&["a", "~/b"]);
    scene.link("in", "a");
    scene.link("out", "~/b");
    let view = scene.view(json!({"read": ["."]}));
    let Ok(Opened::File(file)) = view.open(&scene.path("in"), READ) else { panic!("the link did not open") };
    assert_eq!(file.read_at(10, 0).unwrap(), b"a");
    for name in ["out", "../home/b"] {
        assert!(matches!(view.open(&scene.path(name), READ), Err(FileError::Refused(Denial::NotReadable))), "{name}");
    }
    let grant = Some(Grant::Read(PathGrant::Path("~/b".into())));
    assert_eq!(
        view.refusals().take().refused,
        [Refusal::File { path: scene.path("~/b"), why: Denial::NotReadable, grant }]
    );
}

#[test]
fn a_secret_looks_as_if_it_were_not_there() {
    let scene = Scene::with(&["a", "a.secret"]);
    let view = scene.view(json!({"read": ["."]}));
    assert!(matches!(view.open(&scene.path("a.secret"), READ), Err(FileError::Invisible)));
    let mut listing = view.list(&scene.workspace.root).unwrap();
    assert!(matches!(view.next_entry(&mut listing), Ok(Listed::Entry(name, _)) if name == "a"));
    assert!(matches!(view.next_entry(&mut listing), Ok(Listed::End)));
}

#[test]
fn a_file_with_another_name_is_not_changed() {
    let scene = Scene::with(&["a", "~/b"]);
    fs::hard_link(scene.path("~/b"), scene.path("b")).unwrap();
    let (view, emptying) = (scene.view(json!({"write": ["."]})), OpenMode { write: true, truncate: true, ..READ });
    assert!(view.open(&scene.path("a"), emptying).is_ok());
    assert!(matches!(view.open(&scene.path("b"), emptying), Err(FileError::Refused(Denial::HardLinked))));
    assert_eq!(["a", "~/b"].map(|name| fs::read_to_string(scene.path(name)).unwrap()), ["", "~/b"]);
}

#[test]
fn a_file_moves_and_a_folder_does_not() {
    let scene = Scene::with(&["a", "folder/a.secret"]);
    let view = scene.view(json!({"write": ["."]}));
    view.rename(&scene.path("a"), &scene.path("b")).unwrap();
    let moved = view.rename(&scene.path("folder"), &scene.path("other"));
    assert!(matches!(moved, Err(FileError::Refused(Denial::NotRegular))));
    assert!(scene.path("b").exists() && scene.path("folder").exists());
}
