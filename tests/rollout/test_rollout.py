"""docs/guides/teams.md as written, on scratch machines. `scripts/test-rollout` runs this."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import unittest
from pathlib import Path

from scratch_machine import SCRATCH, USER, Machine, make_authority, write

CHECKOUT = Path(__file__).resolve().parents[2]
EVENT = '{"hook_event_name": "PreToolUse"}'
GUARD = """grep -q deploy || exit 0
echo "version {version} saw [$(cat ~/team.txt 2>/dev/null)] [$(cat ~/diary.txt 2>/dev/null)]" >&2; exit 2
"""
QUERY = """import duckdb, json, sys
duckdb.sql(open("queries.sql").read())
print(json.dumps(duckdb.sql(sys.stdin.read()).fetchall()))"""


def setUpModule():
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    make_authority()


def follow(heading, machine, folder, **variables):
    """Runs the commands of one section, and checks that they print what it says."""
    section = (CHECKOUT / "docs/guides/teams.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    steps, expected = ("".join(re.findall(rf"(?ms)^```{kind}\n(.*?)^```$", section)) for kind in ("sh", "text"))
    assert steps, heading
    printed = machine.run('sudo() { "$@"; }\n' + steps, cwd=folder, **variables)
    for line in expected.splitlines():
        assert line in printed, f"{heading} lacks {line!r}:\n{printed}"
    return printed


def install_plugin(home, version, seen_as=None):
    """`seen_as` is the home's path on its machine."""
    folder = f".claude/plugins/cache/market/demo/{version}"
    handler = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/guard.sh"'}
    write(home / folder / "hooks/hooks.json", {"hooks": {"PreToolUse": [{"hooks": [handler]}]}})
    install = {"scope": "user", "installPath": f"{seen_as or home}/{folder}", "version": version}
    write(home / ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": {"demo@market": [install]}})
    write(home / ".claude/settings.json", {"enabledPlugins": {"demo@market": True}})
    return write(home / folder / "guard.sh", GUARD.format(version=version))


def grant(home, *files):
    entry = {"*": {"capabilities": {"read": list(files)}, "without": ["~/diary.txt"]}}
    write(home / ".hookcell/settings.json", {"hosted": {"claude": {"demo@market": entry}}})


class Fleet(unittest.TestCase):
    def test_the_rollout(self):
        self.set_up_machines()
        one, two, three = self.laptops
        install_plugin(self.admin.roots_home, "1")
        grant(self.admin.roots_home, "~/team.txt")
        self.follow("Approve")
        self.follow("Collect")
        self.follow("Deliver")

        print("A plugin that was approved once runs with no prompt; one changed byte or grant does not.", flush=True)
        script = self.give_plugin(three, "1")
        script.write_text(script.read_text().replace("version 1", "version X"))
        self.assertNotIn("version", three.call("deploy"))
        self.assertIn("requireApproval", three.start("hookcell trust --yes", as_user=True).stderr)
        self.assertNotIn("version", three.call("deploy"))
        grant(two.home, "~/team.txt", "~/diary.txt")
        for laptop in self.laptops:
            self.give_plugin(laptop, "1")
            self.assertIn("version 1 saw [TEAM] []", laptop.call("deploy"))
            self.assertEqual(laptop.call("ls"), "")
            self.assertTrue(laptop.beat())

        print("Deleting a user's log loses nothing centrally, and a forged record keeps its uid.", flush=True)
        self.assertIn("deny", one.call("rm -rf ~"))
        logged = {json.loads(line)["id"] for line in one.run("hookcell log --json --all", as_user=True).splitlines()}
        one.run("rm -r ~/.local/state/hookcell/log", as_user=True)
        forged = json.dumps({"id": "forged", "user": "root", "host": "laptop-2"})
        one.run(f"logger -t hookcell 'no JSON'; logger -t hookcell '{forged}'", as_user=True)
        of_one = "SELECT record ->> 'id' FROM records WHERE host = 'laptop-1' AND uid = '4321' ORDER BY 1"
        self.expect(of_one, [[known] for known in sorted({*logged, "forged"})])

        print("The queries name the machine that was left out.", flush=True)
        self.inventory.write_text(self.inventory.read_text().replace("[developers]\n", "[developers]\nlaptop-4\n"))
        self.assertIn("laptop-4", self.follow("Watch"))
        self.expect("SELECT host FROM silent", [["laptop-4"]])
        self.expect("SELECT hook, blocks, machines FROM blocks_by_rule", [["guard.sh", 3, 3], ["shell-guard", 1, 1]])
        self.expect(
            "SELECT host FROM unlocked UNION SELECT host FROM old_policy UNION SELECT host FROM unprotected", []
        )

        print("An update waits for its approval, and the last version guards until then.", flush=True)
        self.give_plugin(one, "2")
        self.assertIn("version 1 saw", one.call("deploy"))
        install_plugin(self.admin.roots_home, "2")
        self.write_inventory([one, two])
        self.follow("Update")
        self.assertIn("version 2 saw [TEAM] []", one.call("deploy"))
        self.assertIn("version 1 saw", two.call("deploy"))

        print("A revocation holds at the next event.", flush=True)
        self.follow("Revoke")
        for laptop in (one, two):
            said = laptop.call("deploy")
            self.assertNotIn(" saw ", said)
            self.assertIn("revokedDigests", said)
            self.assertIn("deny", laptop.call("rm -rf ~"))
        two.run("hookcell uninstall codex --lockdown --yes")
        for laptop in self.laptops:
            laptop.beat()
        self.expect("SELECT host FROM old_policy", [["laptop-3"]])
        self.expect("SELECT host FROM unlocked", [["laptop-2"]])
        self.expect("SELECT host FROM unprotected", [["laptop-1"], ["laptop-2"]])

        print("With rsyslog down, calls are answered.", flush=True)
        three.run("service rsyslog stop")
        self.assertIn("version 1 saw", three.call("deploy"))
        self.assertEqual(three.call("ls"), "")
        self.assertFalse(three.beat())

    def set_up_machines(self):
        self.admin = Machine("logs.example.com")
        self.laptops = [Machine(f"laptop-{number}") for number in (1, 2, 3)]
        self.folder = Path(shutil.copytree(CHECKOUT / "examples/fleet", self.admin.roots_home / "fleet"))
        (self.folder / ".git").mkdir()
        write(self.folder / "machines.txt", "laptop-1\n")
        self.inventory = self.folder / "inventory.ini"
        self.shared_settings = self.inventory.read_text().partition("\n\n")[2]
        self.write_inventory(self.laptops)
        for laptop in self.laptops:
            write(laptop.home / "team.txt", "TEAM")
            write(laptop.home / "diary.txt", "DIARY")

    def write_inventory(self, laptops):
        way_in = "ansible_connection=local ansible_become=false ansible_python_interpreter"
        lines = [f"{one.name} hookcell_users='[\"{USER}\"]' {way_in}={one.python(sys.executable)}" for one in laptops]
        write(self.inventory, "\n".join(["[developers]", *lines, "", self.shared_settings]))

    def follow(self, heading):
        # There is no network to install packages from.
        return follow(heading, self.admin, self.folder, ANSIBLE_SKIP_TAGS="packages", ANSIBLE_PIPELINING="1")

    def give_plugin(self, laptop, version):
        script = install_plugin(laptop.home, version, f"/home/{USER}")
        laptop.give_home_to_user()
        return script

    def expect(self, query, rows):
        """Records take a moment to arrive."""
        deadline = time.monotonic() + 15
        while True:
            ran = self.admin.start('python3 -c "$QUERY"', query, cwd=self.folder, QUERY=QUERY)
            if (ran.returncode == 0 and json.loads(ran.stdout) == rows) or time.monotonic() > deadline:
                break
            time.sleep(0.2)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        self.assertEqual(json.loads(ran.stdout), rows, query)


class OneMachine(unittest.TestCase):
    def setUp(self):
        self.machine = Machine(self.id().rpartition(".")[2].replace("_", "-")[:40].strip("-"))
        shutil.copy(SCRATCH / "bin/hookcell", self.machine.root / "usr/local/bin")
        self.policy = self.machine.root / "etc/hookcell/policy.json"

    def status(self, line="hookcell dispatch", **options):
        return self.machine.start(line, EVENT, **options).returncode

    def test_a_guard_is_tried_and_a_project_approved(self):
        project = self.machine.roots_home / "project"
        (project / ".git").mkdir(parents=True)
        shutil.copy(SCRATCH / "shell-guard.wasm", project)
        follow("Try a guard first", self.machine, project)
        follow("Approve a project's hooks in CI", self.machine, project)

    def test_only_root_may_write_the_policy(self):
        write(self.policy, {})
        for path in (self.policy, self.policy.parent):
            mode = path.stat().st_mode
            path.chmod(mode | 0o002)
            self.assertEqual(self.status(), 2, path)
            path.chmod(mode)
            os.chown(path, 65534, 0)
            self.assertEqual(self.status(), 2, path)
            os.chown(path, 0, 0)
            self.assertEqual(self.status(), 0, path)
        write(self.machine.home / "new/policy.json", {})
        self.assertIn("as root", self.machine.start("hookcell policy install new --yes", as_user=True).stderr)
        write(self.policy, "{")
        self.assertEqual(self.status(), 2)

    def test_in_a_user_namespace_root_shows_as_nobody(self):
        write(self.policy, {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}})
        log = self.machine.home / ".local/state/hookcell/log/events.jsonl"
        for mapping in ("--map-root-user", "--map-current-user", "--map-user=65534"):
            line = f"unshare --user {mapping} hookcell dispatch"
            self.assertEqual(self.status(line, as_user=True), 0, mapping)
            self.assertEqual(json.loads(log.read_text().splitlines()[-1])["user"], USER)
            self.policy.chmod(0o444)
            os.chown(self.policy, 4321, 0)
            self.assertEqual(self.status(line, as_user=True), 2, mapping)
            os.chown(self.policy, 0, 0)


if __name__ == "__main__":
    unittest.main(warnings="ignore")
