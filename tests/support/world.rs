//! A throw-away home and project, and the binary run inside them.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_hookcell");

pub struct World {
    _folder: tempfile::TempDir,
    /// Holds the home and the project.
    pub top: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    /// `XDG_CACHE_HOME`. Worlds share one, so that each guest is compiled once.
    pub cache: PathBuf,
}

/// A finished process.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        Self::with_project("project")
    }

    pub fn with_project(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (home, project) = (top.join("home"), top.join(name));
        fs::create_dir_all(&home).unwrap();
        fs::create_dir_all(project.join(".git")).unwrap();
        Self { _folder: folder, top, home, project, cache: Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache") }
    }

    /// For tests that look at the cache, or damage it.
    pub fn with_own_cache(mut self) -> Self {
        self.cache = self.home.join(".cache");
        self
    }

    /// Relative paths start at the project, and `~/` at the home.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| self.project.join(path), |rest| self.home.join(rest))
    }

    fn path_with_parents(&self, path: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path_with_parents(path);
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes an executable file.
    pub fn script(&self, path: &str, content: &str) -> PathBuf {
        // Written by another process: a fork on another test's thread would keep it open, and so "busy".
        let path = self.path_with_parents(path);
        run(Command::new("tee").arg(&path), content).success();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn symlink(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path_with_parents(path)).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn user_settings(&self, settings: &Value) -> &Self {
        self.write("~/.hookcell/settings.json", format!("{settings:#}"));
        self
    }

    /// Any program, started in the project with nothing of the real user's environment but `PATH`.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", &self.home).env("XDG_CACHE_HOME", &self.cache);
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    /// hookcell, with the kernel's answers to one system call replaced.
    pub fn with_answer(&self, injection: &str, args: &[&str]) -> Command {
        let mut traced = self.program("strace");
        traced.args(["-f", "-o", "/dev/null", "-e", &format!("inject={injection}"), BINARY]).args(args);
        traced
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        run(&mut self.command(args), "")
    }

    /// Runs with a terminal on stdin, on which `typed` has been typed.
    pub fn run_on_terminal(&self, args: &[&str], typed: &str) -> Ran {
        // One question too many would wait for ever.
        let words = ["timeout", "--foreground", "100", BINARY];
        run(&mut self.on_terminal(&shlex::try_join(words.iter().chain(args).copied()).unwrap()), typed)
    }

    /// A command line that will run on a terminal.
    pub fn on_terminal(&self, line: &str) -> Command {
        let mut command = self.program("script");
        command.args(["--quiet", "--return", "--command", line, "/dev/null"]);
        command
    }

    pub fn dispatch(&self, args: &[&str], event: &Value) -> Ran {
        run(self.command(&["dispatch"]).args(args), event.to_string())
    }

    pub fn outcome(&self, event: &Value) -> Value {
        self.outcome_with(&[], event)
    }

    /// What `dispatch --json` prints, having checked that the exit status agrees with it.
    pub fn outcome_with(&self, args: &[&str], event: &Value) -> Value {
        let ran = self.dispatch(&[&["--json"], args].concat(), event);
        let outcome = ran.json();
        assert_eq!(ran.status, if outcome["decision"] == "block" { 2 } else { 0 }, "{ran:?}");
        outcome
    }

    /// A copy of the binary outside the checkout.
    pub fn installed_binary(&self) -> PathBuf {
        let path = self.path_with_parents("~/bin/hookcell");
        // By another process, for the reason given at `script`.
        run(Command::new("cp").arg(BINARY).arg(&path), "").success();
        path
    }

    /// Options for the library.
    pub fn options(&self) -> hookcell::Options {
        hookcell::Options::new().home(&self.home).project(&self.project).binary(BINARY)
    }
}

/// Runs a process to its end with `input` on stdin.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // The process may refuse the input without reading it all.
        scope.spawn(move || drop(stdin.write_all(input)));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }
}
