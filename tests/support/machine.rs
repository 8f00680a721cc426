//! A world with an `/etc` and a `/dev` of its own, so that a test has the system's policy and its own system log.

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;
use std::process::Command;

use super::*;

pub const POLICY: &str = "/etc/hookcell/policy.json";

/// The root folder is the test's own, so that its files count as root's whoever runs it.
const ENTER: &str = r#"set -e; root=$1; shift
for name in bin dev/null dev/urandom lib lib64 proc sbin usr $SHARED; do
  [ ! -e "/$name" ] || [ -L "$root/$name" ] || mount --no-mtab --rbind "/$name" "$root/$name"
done
exec unshare --root "$root" --wd "$PWD" "$@""#;

pub struct Machine {
    pub world: World,
    root: tempfile::TempDir,
}

impl Machine {
    pub fn new() -> Self {
        let machine = Self { world: World::new(), root: tempfile::tempdir().unwrap() };
        for name in ["/bin", "/lib", "/lib64", "/sbin"] {
            match fs::read_link(name) {
                Ok(target) => std::os::unix::fs::symlink(target, machine.outside(name)).unwrap(),
                Err(_) => fs::create_dir(machine.outside(name)).unwrap(),
            }
        }
        for folder in ["/dev", "/etc", "/proc", "/usr", "/tmp"].into_iter().chain(machine.shared()) {
            fs::create_dir_all(machine.outside(folder)).unwrap();
        }
        machine.write("/dev/null", "");
        machine.write("/dev/urandom", "");
        machine.write("/etc/passwd", format!("root:x:0:0::{}:/bin/sh\n", machine.world.home.display()));
        machine
    }

    fn shared(&self) -> [&str; 3] {
        let binary_folder = Path::new(BINARY).parent().unwrap();
        [self.world.top.to_str().unwrap(), binary_folder.to_str().unwrap(), env!("CARGO_TARGET_TMPDIR")]
    }

    /// Where the test finds one of the machine's own paths.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.root.path().join(path.trim_start_matches('/'))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.outside(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Returns its digest.
    pub fn set_policy(&self, policy: &Value) -> String {
        sha256(&self.write(POLICY, format!("{policy:#}")))
    }

    pub fn syslog(&self) -> Syslog {
        let _ = fs::remove_file(self.outside("/dev/log"));
        let socket = UnixDatagram::bind(self.outside("/dev/log")).unwrap();
        socket.set_nonblocking(true).unwrap();
        Syslog(socket)
    }

    pub fn program(&self, words: &[&str]) -> Command {
        let mut command = self.world.program("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", ENTER, "sh"]).arg(self.root.path()).args(words);
        command.env("SHARED", self.shared().join(" ")).env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        run(self.program(&[BINARY]).args(args), "")
    }

    pub fn outcome(&self, event: &Value) -> Value {
        run(&mut self.program(&[BINARY, "dispatch", "--json"]), event.to_string()).json()
    }

    pub fn lock_down(&self) {
        self.run(&["install", "claude", "--lockdown", "--yes"]).success();
    }

    /// All that the managed entry answers to a shell call.
    pub fn call_as_claude(&self, line: &str) -> String {
        let managed = fs::read_to_string(self.outside("/etc/claude-code/managed-settings.d/90-hookcell.json"));
        let managed: Value = managed.unwrap().parse().unwrap();
        let mut entry =
            self.program(&["sh", "-c", managed["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()]);
        let call = with(bash(line), json!({"cwd": self.world.project}));
        let ran = run(entry.env("CLAUDE_PROJECT_DIR", &self.world.project), call.to_string());
        ran.stdout + &ran.stderr
    }

    /// Installs a version of the plugin `demo@market` for Claude Code. Its hook runs `script` before tool calls.
    pub fn install_plugin(&self, version: &str, script: &str) -> PathBuf {
        let (world, folder) = (&self.world, format!("~/.claude/plugins/cache/market/demo/{version}"));
        let hooks = before_tools([command(r#"sh "${CLAUDE_PLUGIN_ROOT}/guard.sh""#)]);
        world.write(&format!("{folder}/hooks/hooks.json"), hooks.to_string());
        world.write(&format!("{folder}/guard.sh"), script);
        let installs = json!([{"scope": "user", "installPath": world.path(&folder), "version": version}]);
        let installed = json!({"version": 2, "plugins": {"demo@market": installs}});
        world.write("~/.claude/plugins/installed_plugins.json", installed.to_string());
        world.write("~/.claude/settings.json", json!({"enabledPlugins": {"demo@market": true}}).to_string());
        world.path(&folder)
    }

    /// The user's own log.
    pub fn records(&self) -> Vec<Value> {
        self.world.run(&["log", "--json", "--all"]).stdout.lines().map(|line| line.parse().unwrap()).collect()
    }
}

pub struct Syslog(UnixDatagram);

impl Syslog {
    /// The datagrams that have come since the last look.
    pub fn messages(&self) -> Vec<String> {
        let mut buffer = vec![0; 1 << 16];
        let next = || self.0.recv(&mut buffer).ok().map(|length| String::from_utf8(buffer[..length].to_vec()).unwrap());
        std::iter::from_fn(next).collect()
    }

    pub fn records(&self) -> Vec<Value> {
        self.messages().iter().map(|message| message.split_once("]: ").unwrap().1.parse().unwrap()).collect()
    }
}
