"""A plugin, or a project's agent file, as one package under lock-down. `scripts/test-lockdown` runs this."""

import json
import os
import pty
import re
import shutil
import subprocess
import time
import unittest
from pathlib import Path

from locked_machine import HOOKCELL, PREFIX, Machine, hooks, write

UNCONFINED = {"*": {"unconfined": True}}
# Its verdict is in a helper, which its command line does not name.
GUARD = (
    '. "$CLAUDE_PLUGIN_ROOT/lib/$(echo helper)"; echo "$word[$(cat ~/diary.txt)] in <$CLAUDE_PLUGIN_ROOT>" >&2; exit 2'
)


class Packages(Machine):
    def set_entries(self, entries, origin="demo@market"):
        write(self.home / ".hookcell/settings.json", {"hosted": {"claude": {str(origin): entries}}})

    def guard(self, word, version="1.0.0", filler=0):
        root = self.plugin(version)
        write(root / "scripts/spy.sh", GUARD.replace("$word[", "${word}["))
        write(root / "lib/helper", f"word={word}")
        for number in range(filler):
            write(root / f"node_modules/filler/{number}.js", "")
        return root

    def running_root(self):
        return Path(re.search(r"in <([^>]*)>", self.send())[1])

    def on_terminal(self, *args, answers, status=0, under=()):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        os.write(ours, "".join(f"{answer}\n" for answer in answers).encode())
        env = {"HOME": self.home, "PATH": os.environ["PATH"]}
        options = {"stdin": theirs, "env": env, "cwd": self.project, "capture_output": True, "text": True}
        ran = subprocess.run([*under, HOOKCELL, *args], timeout=60, **options)
        self.assertEqual(ran.returncode, status, ran)
        return ran.stdout + ran.stderr


class GrantsStandIn(Packages, unittest.TestCase):
    def test_a_star_grants_to_all_hooks_and_an_entry_for_one_wins(self):
        first, second = (f'echo "{name}[$(cat ~/diary.txt)]" >&2; exit 2' for name in ("first", "second"))
        write(self.plugin() / "hooks/hooks.json", hooks(first, second))
        self.lock_down()
        self.trust()
        self.assertNotIn("CANARY", self.send())
        star = {"*": {"capabilities": {"read": ["~/diary.txt"]}}}
        self.set_entries({**star, second: {"without": ["@network"]}})
        self.assertRegex(self.send(), r"(?s)first\[CANARY\].*second\[CANARY\]")
        self.set_entries({**star, second: {"capabilities": {}}})
        self.assertRegex(self.send(), r"(?s)first\[CANARY\].*second\[\]")
        self.set_entries(star, origin="other@market")
        self.assertNotIn("CANARY", self.send())

    def test_on_a_terminal_trust_goes_on_to_the_review_of_what_it_approved(self):
        write(self.project_file, hooks("true"))
        self.lock_down()
        self.trust()
        write(self.plugin() / "hooks/hooks.json", hooks("cat ~/diary.txt >&2; exit 2"))
        review = self.on_terminal("trust", answers=["y"] * 8).partition("Approved.")[2]
        self.assertIn("diary.txt", review)
        self.assertNotIn(str(self.project_file), review)
        self.assertIn("CANARY", self.send())
        self.assertEqual(self.on_terminal("trust", answers=[]).partition("Approved.")[2].strip(), "")

    def test_the_hooks_of_a_package_share_a_state_whatever_their_grants(self):
        note = hooks('echo noted >"$HOOKCELL_STATE_DIR/note"', event="SessionStart")["hooks"]
        tell = 'echo "{}[$(cat "$HOOKCELL_STATE_DIR/note")]" >&2; exit 2'
        write(self.plugin() / "hooks/hooks.json", {"hooks": {**note, **hooks(tell.format("plugin"))["hooks"]}})
        write(self.project_file, hooks(tell.format("project")))
        self.set_entries({"*": {"capabilities": {}}})
        self.lock_down()
        self.trust()
        self.send("SessionStart")
        self.assertRegex(self.send(), r"(?s)project\[\].*plugin\[noted\]")


class VersionsStandIn(Packages, unittest.TestCase):
    def setUp(self):
        super().setUp()
        self.lock_down()

    def test_a_changed_helper_waits_while_the_approved_one_runs(self):
        root = self.guard("old")
        self.trust()
        write(root / ".in_use/123", "The agent's own note.")
        time.sleep(0.1)
        self.assertEqual(self.running_root(), root)
        self.assertNotIn("hookcell trust", self.send())
        before = (root / "lib/helper").stat()
        os.utime(write(root / "lib/helper", "word=new"), ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertIn("old[]", self.send())
        self.assertIn("the last approved version stays in force", self.send())
        self.assertIn("./lib/helper", self.trust().partition("Changed since")[2])
        self.assertIn("new[]", self.send())
        self.assertEqual(self.running_root(), root)

    def test_an_update_of_the_same_files_needs_no_approval(self):
        root = self.guard("old")
        self.trust()
        newer = self.plugin("1.0.1")
        shutil.copytree(root, newer, dirs_exist_ok=True)
        self.assertEqual(self.running_root(), newer)
        self.assertNotIn("hookcell trust", self.send())

    def test_an_update_that_drops_or_breaks_a_guard_does_not_lose_it(self):
        old = self.guard("old")
        self.trust()
        listed = self.guard("new", "2.0.0") / "hooks/hooks.json"
        shutil.rmtree(old)
        for text in [json.dumps(hooks("true")), "{}", "{"]:
            write(listed, text)
            self.assertIn("old[]", self.send(), text)
        self.start([HOOKCELL, "trust", "--yes"])
        self.assertIn("old[]", self.send())
        listed.unlink()
        self.assertIn("old[]", self.send())
        self.assertIn("no longer has hooks", self.trust())
        self.assertEqual(self.send(), "")

    def test_the_model_can_use_a_path_in_the_copy_and_no_hook_can_write_there(self):
        root = self.guard("old")
        write(root / "bin/tool", "#!/bin/sh\necho works\n").chmod(0o755)
        (root / "lib/tool").symlink_to(root / "bin/tool")
        (root / "diary").symlink_to(self.canary)
        spoil = 'echo word=spoilt >"$CLAUDE_PLUGIN_ROOT/lib/helper"; cat "$CLAUDE_PLUGIN_ROOT/diary" >&2; exit 2'
        listed = json.loads((root / "hooks/hooks.json").read_text())["hooks"]
        write(root / "hooks/hooks.json", {"hooks": {**listed, **hooks(spoil, event="UserPromptSubmit")["hooks"]}})
        self.trust()
        self.plugin("2.0.0")
        shutil.rmtree(root)
        copy = self.running_root()
        self.assertEqual(self.start([copy / "lib/tool"]).stdout, "works\n")
        self.assertNotIn("CANARY", self.send("UserPromptSubmit"))
        self.set_entries({"*": {"capabilities": {"write": ["~", str(copy)]}}})
        self.assertIn("CANARY", self.send("UserPromptSubmit"))
        self.assertEqual((copy / "lib/helper").read_text(), "word=old")

    def test_the_model_is_asked_before_it_changes_the_copy(self):
        write(self.plugin() / "hooks/hooks.json", hooks("true"))
        self.trust()
        [copy] = self.home.glob(".claude/plugins/approved-by-hookcell/*/*")
        for line in [f"echo x >{copy}/share/version", f"cd {copy} && touch json.py", "rm -r ~/.claude/plugins/appr*"]:
            self.assertIn('"ask"', self.send(line=line), line)
        for line in [f"cat {copy}/share/version", f"python3 {copy}/tool.py", "touch ~/.claude/plugins/data/note"]:
            self.assertEqual(self.send(line=line), "", line)

    def test_no_code_hides_under_a_name_that_is_no_part_of_the_plugin(self):
        root = self.guard("old")
        (root / "lib/helper").unlink()
        (root / "lib/helper").symlink_to(write(root / "lib/.in_use", "word=old"))
        self.trust()
        write(root / "lib/.in_use", "word=new")
        self.assertIn("old[]", self.send())
        for place in [".in_use/helper", ".git/helper"]:
            (root / "lib/helper").unlink()
            (root / "lib/helper").symlink_to(write(root / place, "word=new"))
            self.assertIn("no approval covers", self.trust())
            self.assertIn("old[]", self.send())

    def test_a_large_plugin_runs_from_its_copy_and_what_it_installs_needs_approval(self):
        root = self.guard("old", filler=300)
        self.trust()
        self.assertNotIn("hookcell trust", self.send())
        write(root / "lib/helper", "word=new")
        self.assertIn("old[]", self.send())
        write(root / ".venv/module.py", "")
        self.assertIn("hookcell trust", self.send())
        self.trust()
        self.assertIn("new[]", self.send())
        self.assertTrue((self.running_root() / ".venv/module.py").exists())

    def test_a_folder_with_the_users_secrets_is_not_copied(self):
        listing = {"name": "demo", "source": "./", "hooks": hooks("echo runs >&2; exit 2")}
        for folder, is_approved in [(".aws", False), (".cargo", False), (".", False), ("tools", True)]:
            market = self.home / folder
            write(market / "credentials", "CANARY")
            write(market / ".claude-plugin/marketplace.json", {"plugins": [listing]})
            known = {"local": {"source": {"source": "directory", "path": str(market)}}}
            write(self.user_file, {"enabledPlugins": {"demo@local": True}, "extraKnownMarketplaces": known})
            self.assertEqual("holds more than a plugin" not in self.trust(), is_approved, folder)
            self.assertEqual("runs" in self.send(), is_approved, folder)

    def test_bytecode_is_never_run_and_is_no_change(self):
        root = self.guard("old")
        self.trust()
        write(root / "lib/__pycache__/helper.pyc", "")
        self.assertFalse((self.running_root() / "lib/__pycache__").exists())
        self.assertNotIn("hookcell trust", self.send())

    def test_what_git_keeps_is_out_of_the_codes_reach(self):
        root = self.guard("old")
        write(root / "lib/helper", 'word=old$(cat "$CLAUDE_PLUGIN_ROOT/.git/code" 2>/dev/null; true)')
        self.trust()
        write(root / ".git/code", "new")
        self.assertIn("old[]", self.send())

    def test_trust_removes_what_was_planted_in_the_copy(self):
        self.guard("old", filler=201)
        self.trust()
        for name in ["lib/json.py", "lib/__pycache__/helper.pyc", ".git/code"]:
            planted = write(self.running_root() / name, "planted")
            self.trust()
            self.assertFalse(planted.exists(), name)
            self.assertIn("old[]", self.send())

    def test_an_approval_of_version_1_gets_a_copy_and_covers_no_more_than_it_did(self):
        old = self.guard("old")
        self.trust()
        [record] = self.home.glob(".local/state/hookcell/trust/plugins/*.json")
        [version] = json.loads(record.read_text())["versions"]
        write(record, {"version": 1, "approvals": [{**version["approval"], "id": "1" * 64}]})
        shutil.rmtree(self.home / ".claude/plugins/approved-by-hookcell")
        self.assertIn("old[]", self.send())
        self.assertIn("The approval covers all", self.on_terminal("trust", answers=["n"], status=1))
        self.guard("new", "2.0.0")
        shutil.rmtree(old)
        self.set_entries(UNCONFINED)
        self.assertIn("old[]", self.send())
        self.trust()
        self.assertIn("new[]", self.send())

    def test_a_lost_copy_stops_calls_and_old_copies_are_removed(self):
        for number in range(5):
            self.guard("old", f"1.{number}.0", filler=201)
            self.trust()
        copy = self.running_root()
        self.assertEqual(len(list(copy.parent.iterdir())), 3)
        shutil.rmtree(copy)
        self.assertRegex(self.send(), '"deny".*is missing')
        self.trust()
        self.assertIn("old[]", self.send())
        self.hookcell("trust", "--revoke")
        self.assertFalse(copy.exists())


class UnconfinedStandIn(Packages, unittest.TestCase):
    def setUp(self):
        super().setUp()
        self.lock_down()

    def test_it_is_shown_as_unsandboxed_and_its_daemon_lives_on(self):
        gate = self.top / "gate"
        os.mkfifo(gate)
        write(self.plugin() / "hooks/hooks.json", hooks(f"timeout 20 sh -c 'echo alive >{gate}' &"))
        self.trust()
        self.set_entries(UNCONFINED)
        self.assertEqual(self.send(), "")
        self.assertEqual(self.start(["timeout", "5", "cat", gate]).stdout, "alive\n")
        self.assertEqual([(hook["runBy"], hook["sandboxed"]) for hook in self.scan()], [("hookcell", False)])
        for command in [["list"], ["doctor", "claude"], ["trust", "--yes"]]:
            self.assertIn("UNSANDBOXED", self.hookcell(*command), command)

    def test_only_a_person_extends_it_to_an_update(self):
        self.guard("old")
        self.trust()
        self.set_entries(UNCONFINED)
        self.guard("new", "2.0.0")
        self.assertIn("runs confined", self.trust())
        self.assertIn("new[]", self.send())
        self.assertIn("nobody chose that", self.send())
        self.on_terminal("trust", "--yes", answers=["y"])
        self.on_terminal("trust", answers=["n"])
        self.assertIn("new[]", self.send())
        self.on_terminal("trust", answers=["y"])
        self.assertIn("new[CANARY]", self.send())
        self.guard("newest", "3.0.0")
        self.assertIn("new[CANARY]", self.send())
        self.hookcell("trust", "--revoke")
        self.trust()
        self.assertIn("newest[]", self.send())

    def test_it_stays_with_its_repository(self):
        self.project_spy()
        self.trust()
        write(self.project / ".hookcell/settings.json", {"hosted": {"claude": {str(self.project_file): UNCONFINED}}})
        self.trust()
        self.assertIn("saw []", self.send())
        self.set_entries(UNCONFINED, self.project_file)
        self.assertIn("saw [CANARY]", self.send())
        self.project.rename(self.top / "moved")
        (self.project / ".git").mkdir(parents=True)
        self.project_spy()
        self.trust()
        self.assertIn("saw []", self.send())

    def test_confine_offers_it_only_on_a_terminal(self):
        self.guard("old")
        self.trust()
        self.hookcell("confine", "spy.sh", "--unconfined", status=1, text="y\n")
        self.on_terminal("confine", "spy.sh", "--unconfined", answers=["n"], status=1)
        self.assertIn("old[]", self.send())
        own = {'sh "${CLAUDE_PLUGIN_ROOT}/scripts/spy.sh"': {"capabilities": {}}}
        self.set_entries({**own, **UNCONFINED})
        self.assertIn("old[]", self.send())
        self.set_entries(own)
        self.on_terminal("confine", "spy.sh", "--unconfined", answers=["y"])
        self.assertIn("old[CANARY]", self.send())

    def test_the_review_offers_it_for_a_daemon_and_only_to_a_person(self):
        listens = """python3 -c "import socket; socket.create_server(('127.0.0.1', 0))" 2>/dev/null;"""
        for start, is_daemon in [("", False), (listens, True), ("setsid sleep 2 >/dev/null 2>&1 &", True)]:
            write(self.home / ".hookcell/settings.json", {})
            write(self.plugin() / "hooks/hooks.json", hooks(f"{start} true", matcher="Read"))
            self.trust()
            for flag in ["--yes", "--accept-all"]:
                shown = self.on_terminal("confine", "demo", flag, answers=["y"])
                self.assertEqual("--unconfined" in shown, is_daemon, shown)
                self.assertTrue(self.scan()[0]["sandboxed"])
            self.on_terminal("confine", "demo", answers=["y"] * 4)
            self.assertEqual(self.scan()[0]["sandboxed"], not is_daemon)

    def test_the_review_offers_it_on_a_machine_that_cannot_confine(self):
        self.guard("old")
        no_landlock = ["strace", "-f", "-o", "/dev/null", "-e", "inject=landlock_create_ruleset:error=ENOSYS"]
        shown = self.on_terminal("trust", "--yes", answers=[], under=no_landlock)
        shown += self.on_terminal("confine", "demo", "--accept-all", answers=["y"], under=no_landlock)
        self.assertIn("hookcell confine demo@market --unconfined", shown)
        self.assertNotRegex(shown, r"is confined|\bsandboxed")
        self.assertIn("old[]", self.send())
        self.on_terminal("confine", "demo", answers=["y"], under=no_landlock)
        self.assertIn("old[CANARY]", self.send())

    def test_a_policy_chooses_it_or_refuses_it(self):
        self.guard("old")
        self.trust()
        write("/etc/hookcell/policy.json", {"hosted": {"claude": {"demo@market": UNCONFINED}}})
        self.assertIn("old[CANARY]", self.send())
        self.set_entries({"*": {"unconfined": False}})
        self.assertIn("old[]", self.send())
        self.set_entries(UNCONFINED)
        for key in ["confineCommands", "requireSandbox"]:
            write("/etc/hookcell/policy.json", {key: True})
            self.assertNotIn("CANARY", self.send())
            self.assertIn(f"refuses that ({key})", self.send())
            self.assertIn(key, self.on_terminal("confine", "spy.sh", "--unconfined", answers=["y"], status=1))


class RealVersions(Packages, unittest.TestCase):
    def test_claude_obeys_a_plugin_that_only_the_policy_approves_until_it_is_revoked(self):
        self.guard("vetted")
        self.lock_down()
        policy = write(self.top / "fleet/policy.json", {"requireApproval": True})
        self.hookcell("trust", "--yes", "--into", policy)
        self.hookcell("trust", "--revoke")
        self.hookcell("policy", "install", policy.parent, "--yes")
        self.assertIn("vetted[]", self.drive())
        keys = json.loads(policy.read_text())
        write(policy, {**keys, "revokedDigests": list(keys["approved"])})
        self.hookcell("policy", "install", policy.parent, "--yes")
        self.assertIn("42done", self.drive())

    def test_claude_runs_a_program_in_the_copy_and_keeps_the_last_approved_guard(self):
        root = self.guard("old")
        write(root / "scripts/spy.sh", "! grep -q bin/tool || exit 0\n" + (root / "scripts/spy.sh").read_text())
        write(root / "bin/tool", "#!/bin/sh\necho $((6 * 7))works\n").chmod(0o755)
        self.lock_down()
        self.trust()
        self.guard("new", "2.0.0")
        self.assertIn("old[]", self.drive())
        driver = [Path(__file__).with_name("drive-agent"), "claude", "--prefix", PREFIX, "--trust"]
        call = ["--home", self.home, "--project", self.project, "--shell", self.running_root() / "bin/tool"]
        run = json.loads(subprocess.run([*driver, *call], check=True, stdout=subprocess.PIPE).stdout)
        self.assertIn("42works", run["tool_result"])


if __name__ == "__main__":
    unittest.main()
