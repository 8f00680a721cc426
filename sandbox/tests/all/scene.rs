//! A throw-away home and project, and the rules that the tests give the sandbox.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hookcell_protocol::names::NameList;
use hookcell_protocol::{Capabilities, Capability};
use hookcell_sandbox::path_glob::PathGlobs;
use hookcell_sandbox::{EventFiles, Lazy, OffLimits, PathRules, Reach, Variables, View, Workspace};
use serde_json::Value;

pub struct Scene {
    _folder: tempfile::TempDir,
    pub workspace: Workspace,
    pub event: EventFiles,
    pub time: Duration,
}

pub fn capabilities(granted: &Value) -> Capabilities {
    serde_json::from_value(granted.clone()).unwrap()
}

impl Scene {
    /// Each file holds its own name.
    pub fn with(files: &[&str]) -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let top = folder.path().canonicalize().unwrap();
        let workspace = Workspace {
            home: top.join("home"),
            root: top.join("project"),
            has_project: true,
            other_roots: Vec::new(),
            spelled_start: top.join("project"),
            state: top.join("home/state"),
            variables: Variables::new([("PATH", "/usr/bin:/bin"), ("SHOWN", "yes"), ("TOKEN", "no")]),
        };
        fs::create_dir(&workspace.home).unwrap();
        fs::create_dir(&workspace.root).unwrap();
        let scene = Self { _folder: folder, workspace, event: EventFiles::default(), time: Duration::from_secs(600) };
        for name in files {
            fs::create_dir_all(scene.path(name).parent().unwrap()).unwrap();
            fs::write(scene.path(name), name).unwrap();
        }
        scene
    }

    pub fn path(&self, name: &str) -> PathBuf {
        hookcell_sandbox::os::files::absolute(name, &self.workspace.root, &self.workspace.home)
    }

    pub fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(self.path(target), self.path(name)).unwrap();
    }

    pub fn reach(&self, granted: &Value) -> Reach {
        let (secret, fixed, data) = (self.path("~/moved/keys"), self.path("~/moved"), self.path("~/data"));
        let off_limits = Lazy::new(Box::new(move || OffLimits {
            secrets: NameList::new(&["*.secret", "vault", "tool/login"]),
            not_secrets: NameList::new(&["sample.secret"]),
            secret_paths: vec![secret],
            partly_shown: Vec::new(),
            never_writable: NameList::new(&[".robot", "startup"]),
            never_writable_paths: vec![fixed],
            data_folders: vec![data],
            agent_folders: NameList::new(&[".robot"]),
            obeyed: NameList::new(&["orders*"]),
            partly_obeyed: NameList::new(&["jobs"]),
            code: NameList::new(&["*.code"]),
        }));
        Reach::of(&capabilities(granted), &self.event, self.workspace.clone(), off_limits)
    }

    /// `own.json` stands for hookcell's own files.
    pub fn rules_of(&self, reach: Reach, granted: &Value) -> PathRules {
        let globs: Vec<String> = capabilities(granted).entries(Capability::Hide).collect();
        let hidden = PathGlobs::new(globs.iter().map(String::as_str), self.workspace.clone()).unwrap();
        let own_files = Arc::from([self.path("own.json")]);
        PathRules::new(reach, Some(Arc::new(hidden)), own_files, Instant::now() + self.time)
    }

    pub fn view_of(&self, reach: Reach, granted: &Value) -> View {
        View::new(self.rules_of(reach, granted), None)
    }

    pub fn view(&self, granted: Value) -> View {
        self.view_of(self.reach(&granted), &granted)
    }
}
