"""A throw-away home, project and /etc, for the tests of lock-down."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

HOOKCELL, PREFIX = os.environ["HOOKCELL"], os.environ["AGENTS"]
MANAGED_FOLDERS = ["claude-code", "codex", "hookcell", "gemini-cli", "qwen-code", "github-copilot", "cursor"]
LOCKDOWN_FILES = {
    "claude": Path("/etc/claude-code/managed-settings.d/90-hookcell.json"),
    "codex": Path("/etc/codex/requirements.toml"),
}
# A confined hook can write no marker, so it blocks the call and says what it could read.
SPY = 'cat >/dev/null; echo "{name} ran and saw [$(cat {canary} 2>/dev/null)] [$(cat notes.txt)]" >&2; exit 2\n'

if not Path("/etc/throw-away").exists():
    raise SystemExit("These tests rewrite /etc. Run them through scripts/test-lockdown.")


def hooks(*handlers, event="PreToolUse", **group):
    handlers = [{"type": "command", "command": each} if isinstance(each, str) else each for each in handlers]
    return {"hooks": {event: [{**group, "hooks": handlers}]}}


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return path


class Machine:
    agent = "claude"

    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.home, self.project = self.top / "home", self.top / "project"
        (self.project / ".git").mkdir(parents=True)
        (self.home / f".{self.agent}").mkdir(parents=True)
        name = {"claude": "settings.json", "codex": "hooks.json"}[self.agent]
        self.user_file, self.project_file = self.home / f".{self.agent}" / name, self.project / f".{self.agent}" / name
        self.canary, self.runs = write(self.home / "diary.txt", "CANARY"), self.top / "runs"
        write(self.project / "notes.txt", "NOTES")
        for folder in MANAGED_FOLDERS:
            shutil.rmtree(f"/etc/{folder}", ignore_errors=True)
        self.set_account_home(self.home)

    def set_account_home(self, home):
        passwd = Path("/etc/passwd")
        passwd.write_text(re.sub(r"(?m)^(root:(?:[^:]*:){4})[^:]*", rf"\g<1>{home}", passwd.read_text()))

    def start(self, argv, text="", cwd=None, **variables):
        env = {"HOME": self.home, "PATH": os.environ["PATH"], **variables}
        return subprocess.run(argv, input=text, env=env, cwd=cwd or self.project, capture_output=True, text=True)

    def hookcell(self, *args, status=0, **options):
        """What it printed."""
        ran = self.start([HOOKCELL, *args], **options)
        self.assertEqual(ran.returncode, status, ran)
        return ran.stdout + ran.stderr

    def lock_down(self):
        return self.hookcell("install", self.agent, "--lockdown", "--yes")

    def trust(self, **options):
        return self.hookcell("trust", "--yes", **options)

    def scan(self):
        return json.loads(self.start([HOOKCELL, "scan", "--json"]).stdout)["hooks"]

    def counter(self, name):
        """A command that notes each of its runs."""
        return f"echo {name} >>{self.runs}"

    def counted(self):
        """The runs since the last look."""
        names = sorted(self.runs.read_text().split()) if self.runs.exists() else []
        self.runs.unlink(missing_ok=True)
        return names

    def project_spy(self, name="project"):
        write(self.project / "hooks/spy.sh", SPY.format(name=name, canary=self.canary))
        write(self.project_file, hooks("sh hooks/spy.sh"))

    def plugin(self, version="1.0.0", name="plugin", **settings):
        """Installs a plugin whose hook also reads a file of its own, and notes its runs in its data folder."""
        plugins = self.user_file.parent / "plugins"
        root = plugins / "cache/market/demo" / version
        write(root / f".{self.agent}-plugin/plugin.json", {"name": "demo", "version": version})
        write(root / "hooks/hooks.json", hooks('sh "${CLAUDE_PLUGIN_ROOT}/scripts/spy.sh"'))
        write(root / "share/version", version)
        note = 'cat "$CLAUDE_PLUGIN_ROOT/share/version" >>"$CLAUDE_PLUGIN_DATA/runs"\n'
        write(root / "scripts/spy.sh", note + SPY.format(name=f"{name}$CLAUDE_PLUGIN_OPTION_LEVEL", canary=self.canary))
        self.plugin_runs = plugins / "data/demo-market/runs"
        if self.agent == "codex":
            write(plugins.parent / "config.toml", '[plugins."demo@market"]\nenabled = true\n')
            return root
        market = plugins / "marketplaces/market"
        listing = {"name": "demo", "source": {"source": "github", "repo": "example/demo"}}
        catalogue = {"name": "market", "owner": {"name": "example"}, "plugins": [listing]}
        write(market / ".claude-plugin/marketplace.json", catalogue)
        source = {"source": "github", "repo": "example/market"}
        known = {"source": source, "installLocation": str(market), "lastUpdated": "2026-01-01T00:00:00.000Z"}
        write(plugins / "known_marketplaces.json", {"market": known})
        install = {"scope": "user", "installPath": str(root), "version": version}
        write(plugins / "installed_plugins.json", {"version": 2, "plugins": {"demo@market": [install]}})
        write(self.user_file, {"enabledPlugins": {"demo@market": True}, **settings})
        return root

    def managed_entries(self):
        path = LOCKDOWN_FILES[self.agent]
        return (tomllib if path.suffix == ".toml" else json).loads(path.read_text())["hooks"]

    def send(self, event="PreToolUse", cwd=None, line="ls", **variables):
        """Stands in for the agent: runs the managed entry for a shell call, and returns all that it answered."""
        [group] = self.managed_entries()[event]
        cwd = cwd or self.project
        call = {"hook_event_name": event, "cwd": str(cwd), "tool_name": "Bash", "tool_input": {"command": line}}
        if self.agent == "claude":
            variables["CLAUDE_PROJECT_DIR"] = cwd
        ran = self.start(["/bin/sh", "-c", group["hooks"][0]["command"]], json.dumps(call), cwd, **variables)
        return ran.stdout + ran.stderr

    def drive(self, line="echo $((6 * 7))done"):
        """What the real agent told the model of a shell call."""
        driver = [Path(__file__).with_name("drive-agent"), self.agent, "--prefix", PREFIX, "--trust"]
        call = ["--home", self.home, "--project", self.project, "--shell", line]
        run = json.loads(subprocess.run([*driver, *call], check=True, stdout=subprocess.PIPE).stdout)
        self.assertIsNotNone(run["tool_result"], run)
        return run["tool_result"]
