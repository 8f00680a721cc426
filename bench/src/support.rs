//! Throw-away projects, and ways to measure.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// A program that was built beside this one.
pub fn built(name: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(name)
}

/// The binary that is measured: the one that `HOOKCELL` names, which `scripts/bench` sets.
fn measured() -> PathBuf {
    std::env::var_os("HOOKCELL").expect("HOOKCELL names the binary to measure").into()
}

/// The copy of `hookcell` or `native` that is run.
pub fn installed(name: &str) -> PathBuf {
    built("installed").join(name)
}

pub fn install() {
    install_as("hookcell", &measured());
    install_as("native", &built("native"));
}

/// Writes the copy at one go. The page cache then holds it in large pieces, which the kernel maps fastest.
pub fn install_as(name: &str, original: &Path) -> PathBuf {
    fs::create_dir_all(built("installed")).unwrap();
    let _ = fs::remove_file(installed(name));
    fs::write(installed(name), fs::read(original).unwrap()).unwrap();
    fs::set_permissions(installed(name), fs::Permissions::from_mode(0o755)).unwrap();
    installed(name)
}

/// Drops the copies from the page cache. Their next start reads them in small pieces, as after a reboot.
pub fn forget_installed() {
    for name in ["hookcell", "native"] {
        fs::File::open(installed(name)).unwrap().sync_all().unwrap();
        let file = format!("if={}", installed(name).display());
        assert!(
            Command::new("dd").args([&file, "iflag=nocache", "count=0", "status=none"]).status().unwrap().success()
        );
    }
}

pub fn guest(package: &str) -> PathBuf {
    built("../wasm32-wasip2/guest").join(format!("{}.wasm", package.replace('-', "_"))).canonicalize().unwrap()
}

pub fn component(module: impl AsRef<Path>) -> Value {
    json!({"type": "wasm", "module": module.as_ref(), "onFailure": "block"})
}

pub fn group(matcher: &str, handlers: impl IntoIterator<Item = Value>) -> Value {
    json!({"matcher": matcher, "hooks": Vec::from_iter(handlers)})
}

/// A home, and a project whose hooks are approved. All else is as by default, so the log is on.
pub struct Project {
    pub home: tempfile::TempDir,
    pub root: PathBuf,
}

impl Project {
    pub fn new(groups: impl IntoIterator<Item = Value>) -> Self {
        Self::under(&std::env::temp_dir(), groups)
    }

    pub fn under(folder: &Path, groups: impl IntoIterator<Item = Value>) -> Self {
        let home = tempfile::tempdir_in(folder).unwrap();
        let project = Self { root: home.path().canonicalize().unwrap().join("project"), home };
        fs::create_dir_all(project.root.join(".hookcell")).unwrap();
        fs::create_dir(project.root.join(".git")).unwrap();
        let settings = json!({"hooks": {"PreToolUse": Vec::from_iter(groups)}});
        fs::write(project.root.join(".hookcell/settings.json"), format!("{settings:#}")).unwrap();
        assert!(feed(&mut project.hookcell(&["trust", "--yes"]), b"").status.success());
        project
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("HOME", self.home.path()).env("PATH", "/usr/bin:/bin");
        command
    }

    pub fn hookcell(&self, args: &[&str]) -> Command {
        let mut command = self.program(installed("hookcell"));
        command.args(args);
        command
    }

    pub fn runtime(&self) -> hookcell::Runtime {
        hookcell::Runtime::load(
            hookcell::Options::new().home(self.home.path()).project(&self.root).binary(installed("hookcell")),
        )
        .unwrap()
    }

    /// An event that Claude Code really sent, with another command in it.
    pub fn shell_call(&self, line: &str) -> Value {
        let mut event: Value = include_str!("../../tests/payloads/claude/PreToolUse-Bash.json").parse().unwrap();
        (event["cwd"], event["tool_input"]["command"]) = (json!(self.root), json!(line));
        event
    }

    pub fn peak_mib(&self, args: &[&str], input: &[u8]) -> f64 {
        let output = feed(self.program(built("peak")).arg(installed("hookcell")).args(args), input);
        String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().unwrap_or_else(|_| panic!("{output:?}")) / 1024.0
    }
}

/// A project without hooks, with this many small files under `src`.
pub fn project_of(files: usize) -> Project {
    const FILES_IN_FOLDER: usize = 100;
    let project = Project::new([]);
    for number in 0..files {
        let folder = project.root.join(format!("src/{}", number / FILES_IN_FOLDER));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{number}.txt")), "text\n").unwrap();
    }
    // Or the disk would be written to while jobs are timed.
    assert!(Command::new("sync").status().unwrap().success());
    project
}

/// Runs a process as an agent would: through pipes, to its end.
pub fn feed(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

/// The median time of each job. They take turns in a shuffled order, so that the machine's moods hit all alike.
pub fn medians(rounds: usize, jobs: &mut [Box<dyn FnMut() + '_>]) -> Vec<Duration> {
    let mut times = vec![Vec::new(); jobs.len()];
    let mut order: Vec<usize> = (0..jobs.len()).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..rounds {
        rng.shuffle(&mut order);
        for &job in &order {
            let started = Instant::now();
            jobs[job]();
            times[job].push(started.elapsed());
        }
    }
    times.into_iter().map(median).collect()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

pub fn ms(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1000.0)
}

/// A number from `/proc/PID/status`.
pub fn status_field(pid: u32, name: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1)?.parse().ok()).unwrap()
}

pub fn heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn executor() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}
