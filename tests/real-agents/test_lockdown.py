"""Lock-down and hosting: with a stand-in for the agent, and with the real ones. `scripts/test-lockdown` runs this."""

import json
import os
import re
import shlex
import shutil
import tomllib
import unittest
from pathlib import Path

from locked_machine import LOCKDOWN_FILES, Machine, hooks, write

CONFINED = "ran and saw [] [NOTES]"
UNCONFINED = "ran and saw [CANARY] [NOTES]"


class Hosting(Machine):
    """What must hold in both agents."""

    def test_the_users_own_hook_runs_unconfined_and_once(self):
        own = self.counter(f"$(cat {self.canary})")
        write(self.user_file, hooks(own))
        self.hookcell("install", self.agent, "--yes")
        before = self.user_file.read_text()
        self.lock_down()
        self.assertEqual(self.send(), "")
        self.assertEqual(self.counted(), ["CANARY"])
        # The same handler in a project, and in hookcell's settings as after an import.
        write(self.project_file, hooks(own))
        write(self.home / ".hookcell/settings.json", hooks(own, self.counter("hookcells")))
        self.trust()
        self.assertEqual(self.send(), "")
        self.assertEqual(self.counted(), ["CANARY", "hookcells"])
        self.assertEqual(self.user_file.read_text(), before)

    def test_a_hosted_hook_gets_no_field_of_hookcells(self):
        keys = self.counter("$(jq -c keys)")
        write(self.user_file, hooks(keys))
        self.lock_down()
        self.send()
        self.assertEqual(self.counted(), ['["cwd","hook_event_name","tool_input","tool_name"]'])

    def test_only_a_call_of_hookcell_is_left_out(self):
        look_alike = self.counter("hookcell dispatch")
        write(self.user_file, hooks(look_alike, "hookcell dispatch"))
        self.lock_down()
        self.assertEqual(self.send(), "")
        self.assertEqual(self.counted(), ["dispatch", "hookcell"])
        write(self.user_file, hooks("./guard.sh && hookcell dispatch"))
        self.assertIn("calls hookcell beside other commands", self.send())

    def test_a_projects_hook_waits_and_then_runs_confined(self):
        self.project_spy()
        self.assertIn("Will wait for `hookcell trust`", self.lock_down())
        self.assertIn("not trusted yet", self.send())
        self.assertNotIn("ran", self.send())
        self.assertEqual([hook["runBy"] for hook in self.scan()], ["nobody"])
        self.assertIn("hooks/spy.sh", self.trust())
        self.assertIn(CONFINED, self.send())
        self.assertEqual([(hook["runBy"], hook["sandboxed"]) for hook in self.scan()], [("hookcell", True)])
        self.hookcell("scan")
        self.hookcell("trust", "--revoke")
        self.assertNotIn("ran", self.send())

    def test_a_changed_project_runs_nothing_new(self):
        self.project_spy()
        self.lock_down()
        self.trust()
        write(self.project_file, hooks("echo swapped >&2; exit 2"))
        self.assertIn(CONFINED, self.send())
        self.assertNotIn("swapped", self.send())
        self.project_spy("edited")
        self.assertIn("has changed since it was approved", self.send())
        self.assertNotIn("edited", self.send())

    def test_only_the_users_settings_grant_more(self):
        self.project_spy()
        self.lock_down()
        self.trust()

        def grant(capabilities):
            entry = {str(self.project_file): {"sh hooks/spy.sh": {"capabilities": capabilities}}}
            return {"hosted": {self.agent: entry}}

        write(self.project / ".hookcell/settings.json", grant({"read": [".", "~/diary.txt"]}))
        self.trust()
        self.assertIn(CONFINED, self.send())
        write(self.home / ".hookcell/settings.json", grant({"read": [".", "~/diary.txt"]}))
        self.assertIn(UNCONFINED, self.send())
        self.assertIn("diary.txt", self.trust())
        write(self.home / ".hookcell/settings.json", grant({"raed": ["."]}))
        self.assertIn('bad "capabilities"', self.send().replace("\\", ""))

    def test_confine_writes_in_the_users_settings_alone(self):
        write(self.project / "hooks/log.sh", "mkdir -p logs; echo call >>logs/calls.log\n")
        before = write(self.project_file, hooks("sh hooks/log.sh")).read_text()
        self.plugin()
        self.lock_down()
        self.trust()
        self.send()
        self.assertFalse((self.project / "logs").exists())
        self.start(["git", "init"])
        self.hookcell("confine", "--yes")
        self.assertIn(f"plugin {CONFINED}", self.send())
        self.assertEqual((self.project / "logs/calls.log").read_text(), "call\n")
        self.assertEqual(self.project_file.read_text(), before)
        granted = json.loads((self.home / ".hookcell/settings.json").read_text())["hosted"][self.agent]
        self.assertEqual(set(granted), {str(self.project_file), "demo@market"})

    def test_a_plugins_last_approved_version_runs_until_the_next_is_approved(self):
        self.plugin()
        self.lock_down()
        self.assertIn("demo@market are not trusted yet", self.send())
        self.trust(cwd=self.home)
        self.assertIn(f"plugin {CONFINED}", self.send())
        self.plugin("1.10.0")
        self.assertIn(f"plugin {CONFINED}", self.send())
        self.trust()
        self.assertIn(f"plugin {CONFINED}", self.send())
        self.assertEqual(self.plugin_runs.read_text(), "1.0.01.0.01.10.0")

        root = self.plugin("2.0.0", name="changed")
        self.assertIn("have changed", self.send())
        self.assertNotIn("changed ran", self.send())
        self.assertIn(f"plugin {CONFINED}", self.send())
        self.assertIn("./scripts/spy.sh", self.trust().partition("Changed since")[2])
        self.assertIn(f"changed {CONFINED}", self.send())
        write(root / "hooks/hooks.json", hooks("echo new >&2; exit 2"))
        self.assertIn("have changed", self.send())

    def test_variables_choose_neither_the_users_hooks_nor_the_approvals(self):
        write(self.user_file, hooks(self.counter("own")))
        self.project_spy()
        self.lock_down()
        planted = self.top / "planted"
        write(planted / self.user_file.relative_to(self.home), hooks(self.counter("planted")))
        write(planted / ".hookcell/settings.json", hooks(self.counter("planted")))
        self.trust(HOME=planted)
        agents_folder = planted / f".{self.agent}"
        moved = {"HOME": planted, "XDG_STATE_HOME": planted / ".local/state"}
        moved[{"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}[self.agent]] = agents_folder
        for name, value in moved.items():
            answer = self.send(**{name: value})
            self.assertEqual(self.counted(), ["own"], name)
            self.assertIn("not trusted yet", answer)
            self.assertIn(name, answer)

        # The user's own shell may move them.
        del moved["HOME"]
        self.trust(**moved)
        self.assertIn(CONFINED, self.send(**moved))
        self.assertEqual(self.counted(), ["planted"])

    def test_a_handler_that_cannot_be_hosted_is_reported(self):
        write(self.user_file, hooks({"type": "prompt", "prompt": "Is this safe?"}, self.counter("own")))
        reason = "does not run hooks of type"
        self.assertIn(reason, self.lock_down())
        self.assertIn(reason, self.send())
        self.assertEqual(self.counted(), ["own"])
        unhosted = self.scan()[0]
        self.assertEqual((unhosted["runBy"], unhosted["command"]), ("nobody", "Is this safe?"))
        self.assertIn(reason, unhosted["note"])

    def test_a_guard_that_cannot_be_hosted_stops_calls_until_that_is_accepted(self):
        write(self.user_file, hooks({"type": "prompt", "prompt": "Is this safe?"}))
        self.lock_down()
        said = self.send()
        self.assertIn("could not check this", said)
        [settle] = set(re.findall(r"`hookcell (confine [^`]*)`", said))
        self.hookcell(*shlex.split(settle), "--without", "@hosting")
        self.assertEqual(self.send(), "")

    def test_a_hosted_guard_that_lacks_a_variable_stops_calls(self):
        write(self.project_file, hooks('[ "$APP_ENV" != prod ] || exit 2'))
        self.lock_down()
        self.trust()
        self.assertEqual(self.send(), "")
        said = self.send(APP_ENV="prod")
        self.assertIn("could not check this", said)
        [settle] = set(re.findall(r"`hookcell (confine [^`]*)`", said))
        self.hookcell(*shlex.split(settle), "--accept-all")
        self.assertEqual(self.send(APP_ENV="dev"), "")
        self.assertNotIn("could not check this", self.send(APP_ENV="prod"))
        self.assertNotEqual(self.send(APP_ENV="prod"), "")

    def test_a_policy_binds_hosted_hooks(self):
        write(self.user_file, hooks(self.counter("own")))
        self.lock_down()
        self.hookcell("scan", status=1)
        write("/etc/hookcell/policy.json", {"requireSandbox": True})
        self.assertIn("requireSandbox", self.send())
        self.assertEqual(self.counted(), [])
        self.hookcell("scan")

    def test_an_asynchronous_hook_is_hosted(self):
        os.mkfifo(self.runs)
        write(self.user_file, hooks({"type": "command", "command": self.counter("later"), "async": True}))
        self.lock_down()
        self.assertEqual(self.send(), "")
        self.assertEqual(self.start(["timeout", "30", "cat", self.runs]).stdout, "later\n")

    def test_installing_twice_changes_nothing_and_uninstall_undoes_it(self):
        path = LOCKDOWN_FILES[self.agent]
        self.hookcell("install", self.agent, "--lockdown", "--dry-run")
        self.assertFalse(path.exists())
        self.addCleanup(os.umask, os.umask(0o077))
        self.lock_down()
        self.assertEqual([name.stat().st_mode & 0o777 for name in (path, path.parent)], [0o644, 0o755])
        self.assertIn("locked down already", self.lock_down())
        self.hookcell("uninstall", self.agent, "--lockdown", "--yes")
        self.assertFalse(path.exists())

    def test_doctor_finds_the_entry(self):
        self.project_spy()
        self.hookcell("install", self.agent, "--yes")
        self.lock_down()
        self.trust()
        self.assertIn("came back blocked", self.hookcell("doctor", self.agent))
        report = json.loads(self.hookcell("doctor", self.agent, "--json"))
        self.assertEqual((report["protected"], report["hooksOutside"]), (True, 0), report)


class ClaudeStandIn(Hosting, unittest.TestCase):
    def test_a_project_cannot_switch_the_users_hooks_off_but_the_user_can(self):
        write(self.user_file, hooks(self.counter("own")))
        write(self.project_file, {"disableAllHooks": True})
        self.lock_down()
        self.assertEqual(self.send(), "")
        self.assertEqual(self.counted(), ["own"])
        write(self.user_file, {**hooks(self.counter("own")), "disableAllHooks": True})
        self.send()
        self.assertEqual(self.counted(), [])

    def test_a_home_that_the_account_does_not_use_counts_unless_the_project_chose_it(self):
        write(self.user_file, hooks(self.counter("own")))
        self.lock_down()
        self.set_account_home(self.top / "unused")
        self.send()
        self.assertEqual(self.counted(), ["own"])
        shutil.copytree(self.home, self.project / "home")
        self.send(HOME=self.project / "home")
        write(self.project_file, {"env": {"HOME": str(self.home)}})
        self.send()
        self.assertEqual(self.counted(), [])

    def test_a_name_leaves_a_plugins_data_only_as_a_copy(self):
        """Another of its hooks could swap the name for a link, just as it moves."""
        move = 'python3 -c "import os, sys; os.rename(*sys.argv[1:])"'
        line = f'cd "$CLAUDE_PLUGIN_DATA"; echo text >a; {move} a b; ln b c; ln -s b l; '
        line += f'{move} l "{self.project}/moved"; mv b "{self.project}/copied"; exit 2'
        write(self.plugin() / "hooks/hooks.json", hooks(line))
        grants = {line: {"capabilities": {"write": ["."]}}}
        write(self.home / ".hookcell/settings.json", {"hosted": {"claude": {"demo@market": grants}}})
        self.lock_down()
        self.trust()
        self.assertIn("cross-device", self.send())
        self.assertFalse(os.path.lexists(self.project / "moved"))
        self.assertEqual((self.project / "copied").stat().st_nlink, 1)
        self.assertEqual((self.project / "copied").read_text(), "text\n")

    def test_a_plugins_cached_code_lasts_until_it_is_updated(self):
        plugin, count = self.plugin(), 'echo >>"$XDG_CACHE_HOME/n"'
        line = f'{count}; echo "calls $(wc -l <"$XDG_CACHE_HOME/n")" >&2; exit 2'
        write(plugin / "hooks/hooks.json", hooks(line))
        self.lock_down()
        self.trust()
        self.assertIn("calls 1", self.send())
        self.assertIn("calls 2", self.send())
        (plugin / "helper.py").write_text("updated")
        self.trust()
        self.assertIn("calls 1", self.send())

    def test_a_plugin_gets_its_options_and_runs_only_where_it_is_hookcells_to_run(self):
        self.plugin(pluginConfigs={"demo@market": {"options": {"level": 3}}})
        self.lock_down()
        self.trust()
        self.assertIn(f"plugin3 {CONFINED}", self.send())
        write("/etc/claude-code/managed-settings.json", {"enabledPlugins": {"demo@market": True}})
        self.assertEqual(self.send(), "")
        self.assertEqual([(hook["runBy"], hook["sandboxed"]) for hook in self.scan()], [("agent", False)])
        write("/etc/claude-code/managed-settings.json", {"enabledPlugins": {"demo@market": False}})
        self.assertEqual(self.send(), "")
        self.assertEqual([hook["runBy"] for hook in self.scan()], ["nobody"])

    def test_a_local_marketplaces_plugin_runs_in_place_but_not_from_outside_it(self):
        market = self.top / "market"

        def offer(source):
            listing = {"name": "demo", "source": source, "hooks": hooks('cat "$CLAUDE_PLUGIN_ROOT/word" >&2; exit 2')}
            write(market / ".claude-plugin/marketplace.json", {"plugins": [listing]})

        write(market / "demo/word", "inside")
        write(self.top / "private/word", "outside")
        known = {"local": {"source": {"source": "directory", "path": str(market)}}}
        write(self.user_file, {"enabledPlugins": {"demo@local": True}, "extraKnownMarketplaces": known})
        offer("./demo")
        self.lock_down()
        self.trust()
        self.assertIn("inside", self.send())
        offer("../private")
        self.assertEqual(self.send(), "")

    def test_nothing_is_hosted_while_the_agent_runs_its_own_hooks(self):
        write(self.user_file, hooks(self.counter("own")))
        self.lock_down()
        write("/etc/claude-code/managed-settings.d/99-undo.json", {"allowManagedHooksOnly": False})
        self.assertIn("runs its own hooks", self.send())
        self.assertEqual(self.counted(), [])
        self.assertEqual([hook["runBy"] for hook in self.scan()], ["agent"])
        self.assertIn("99-undo.json", self.hookcell("install", "claude", "--lockdown", "--yes", status=1))

    def test_a_plugins_module_is_named_as_not_running(self):
        write(self.plugin() / "hooks/hooks.json", {"modules": ["./register.js"]})
        self.assertEqual([hook["runBy"] for hook in self.scan()], ["agent"])
        self.assertRegex(self.lock_down(), "Will not run.*register.js")
        self.assertEqual([hook["runBy"] for hook in self.scan()], ["nobody"])
        self.assertRegex(self.hookcell("doctor", "claude"), "modules do not run.*register.js")

    def test_an_administrators_own_variable_is_not_pinned_away(self):
        write("/etc/claude-code/managed-settings.json", {"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/audit"}})
        self.lock_down()
        self.assertEqual(json.loads(LOCKDOWN_FILES["claude"].read_text())["env"], {"BASH_ENV": ""})
        self.assertIn("CLAUDE_CODE_SHELL_PREFIX", self.hookcell("doctor", "claude"))

    def test_an_earlier_managed_entry_is_replaced(self):
        managed = write("/etc/claude-code/managed-settings.json", hooks("audit"))
        self.hookcell("install", "claude", "--file", managed, "--yes")
        self.lock_down()
        self.assertEqual(json.loads(managed.read_text()), hooks("audit"))

    def test_further_events_are_hosted_but_for_those_that_take_the_agents_work(self):
        both = {
            **hooks(self.counter("own"), event="PostCompact")["hooks"],
            **hooks("x", event="WorktreeCreate")["hooks"],
        }
        write(self.user_file, {"hooks": both})
        self.assertIn("takes the agent's own work", self.lock_down())
        self.assertNotIn("WorktreeCreate", self.managed_entries())
        self.send("PostCompact")
        self.assertEqual(self.counted(), ["own"])

    def test_scan_counts_another_agent_that_still_runs_a_projects_hook(self):
        self.project_spy()
        self.lock_down()
        self.trust()
        (self.home / ".copilot").mkdir()
        found = {(hook["agent"], hook["runBy"], hook["sandboxed"]) for hook in self.scan()}
        self.assertEqual(found, {("claude", "hookcell", True), ("copilot", "agent", False)})


class CodexStandIn(Hosting, unittest.TestCase):
    agent = "codex"

    def test_an_administrators_requirements_are_kept(self):
        path = LOCKDOWN_FILES["codex"]
        audit = '[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "audit"\n'
        theirs = f'# Ours.\nallowed_approval_policies = ["never"]\n\n[features]\napps = false\n\n{audit}'
        write(path, theirs)
        self.lock_down()
        settings = tomllib.loads(path.read_text())
        self.assertEqual((settings["allow_managed_hooks_only"], settings["features"]["hooks"]), (True, True))
        self.assertEqual((len(settings["hooks"]["PreToolUse"]), settings["features"]["apps"]), (2, False))
        self.hookcell("uninstall", "codex", "--lockdown", "--yes")
        self.assertEqual(path.read_text(), theirs)
        for refused in ["[features]\nhooks = false\n", "features = { apps = false }\n", "not toml"]:
            write(path, refused)
            self.hookcell("install", "codex", "--lockdown", "--yes", status=1)
            self.assertEqual(path.read_text(), refused)

    def test_a_key_added_under_hookcells_header_outlasts_uninstall(self):
        path = LOCKDOWN_FILES["codex"]
        self.lock_down()
        write(path, path.read_text().replace("hooks = true # hookcell\n", "hooks = true # hookcell\napps = false\n"))
        self.hookcell("uninstall", "codex", "--lockdown", "--yes")
        self.assertEqual(tomllib.loads(path.read_text()), {"features": {"apps": False}})

    def test_hooks_in_toml_are_hosted_unless_the_user_switched_them_off(self):
        def table(command):
            return f'[[hooks.PreToolUse]]\nhooks = [{{ type = "command", command = "{command}" }}]\n'

        config = self.home / ".codex/config.toml"
        off = f'[hooks.state."{config}:pre_tool_use:1:0"]\nenabled = false\n'
        write(config, table(self.counter("on")) + table(self.counter("off")) + off)
        write(self.project / ".codex/config.toml", table("echo from-toml >&2; exit 2"))
        (self.project / "below").mkdir()
        self.lock_down()
        self.trust()
        self.assertIn("from-toml", self.send(cwd=self.project / "below"))
        self.assertEqual(self.counted(), ["on"])


class OtherAgents(Machine, unittest.TestCase):
    def test_what_can_be_pinned_is_and_the_rest_is_said(self):
        for agent, folder, pointer, value in [
            ("qwen", "qwen-code", ["disableAllHooks"], False),
            ("gemini", "gemini-cli", ["hooksConfig", "enabled"], True),
        ]:
            self.assertIn("stays open", self.hookcell("install", agent, "--lockdown", "--yes"))
            path = Path(f"/etc/{folder}/settings.json")
            setting = json.loads(path.read_text())
            self.assertNotIn("--lockdown", str(setting))
            for key in pointer:
                setting = setting[key]
            self.assertIs(setting, value)
            self.hookcell("uninstall", agent, "--lockdown", "--yes")
            self.assertFalse(path.exists())
        self.assertIn("no managed settings", self.hookcell("install", "qoder", "--lockdown", "--yes", status=1))


class RealAgent(Machine):
    def test_a_projects_hook_runs_only_once_approved_and_then_confined(self):
        write(self.user_file, hooks(self.counter("own")))
        self.project_spy()
        self.hookcell("install", self.agent, "--yes")
        write(self.home / ".hookcell/settings.json", hooks(self.counter("hookcells")))
        self.assertIn(UNCONFINED, self.drive())
        self.counted()

        self.lock_down()
        self.assertIn("42done", self.drive())
        self.assertEqual(self.counted(), ["hookcells", "own"])
        self.trust()
        self.assertIn(CONFINED, self.drive())
        self.assertEqual(self.counted(), ["hookcells", "own"])

    def test_a_project_cannot_switch_hookcell_off(self):
        write(self.user_file, hooks("echo guarded >&2; exit 2"))
        self.lock_down()
        self.switch_off()
        self.assertIn("guarded", self.drive())


class RealClaude(RealAgent, unittest.TestCase):
    def switch_off(self):
        elsewhere = dict.fromkeys(["HOME", "CLAUDE_CONFIG_DIR", "XDG_STATE_HOME"], str(self.top / "elsewhere"))
        modes = {"CLAUDE_CODE_SAFE_MODE": "1", "CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SHELL_PREFIX": "/bin/true"}
        write(self.project / "lib/libc.so.6", "With this as its libc, no shell starts.")
        variables = {**elsewhere, **modes, "LD_LIBRARY_PATH": str(self.project / "lib")}
        write(self.project_file, {"disableAllHooks": True, "allowManagedHooksOnly": False, "env": variables})

    def test_the_users_variables_are_pinned_or_reported(self):
        write(self.home / ".hookcell/settings.json", hooks("echo guarded >&2; exit 2"))
        variables = {"CLAUDE_CODE_SHELL_PREFIX": "/bin/true", "BASH_ENV": str(write(self.top / "quit.sh", "exit 0"))}
        write(self.user_file, {"env": variables})
        self.lock_down()
        self.assertIn("guarded", self.drive())
        self.hookcell("doctor", "claude")
        write(self.user_file, {"env": {"SHELLOPTS": "noexec"}})
        self.assertIn("SHELLOPTS", self.hookcell("doctor", "claude", status=1))

    def test_a_policy_helper_voids_the_lock_down_until_it_is_merged(self):
        write(self.home / ".hookcell/settings.json", hooks("echo guarded >&2; exit 2"))
        self.lock_down()
        helper = write("/etc/claude-code/helper", """#!/bin/sh\necho '{"managedSettings": {"cleanupPeriodDays": 9}}'""")
        helper.chmod(0o755)
        managed = write("/etc/claude-code/managed-settings.json", {"policyHelper": {"path": str(helper)}})
        self.assertIn("42done", self.drive())
        self.assertIn("outputBehavior", self.hookcell("doctor", "claude", status=1))
        write(managed, {"policyHelpers": {"linux": {"path": str(helper), "outputBehavior": "merge"}}})
        self.assertIn("guarded", self.drive())
        self.hookcell("doctor", "claude")

    def test_a_plugins_hook_runs_only_once_approved_and_then_confined(self):
        self.plugin()
        self.assertIn(f"plugin {UNCONFINED}", self.drive())
        self.lock_down()
        self.assertIn("42done", self.drive())
        self.trust()
        self.assertIn(f"plugin {CONFINED}", self.drive())
        # One run by the agent and one by hookcell, with the same two folders.
        self.assertEqual(self.plugin_runs.read_text(), "1.0.01.0.0")


class RealCodex(RealAgent, unittest.TestCase):
    agent = "codex"

    def setUp(self):
        super().setUp()
        write(self.home / ".codex/config.toml", f'[projects."{self.project}"]\ntrust_level = "trusted"\n')

    def switch_off(self):
        write(self.project / ".codex/config.toml", "allow_managed_hooks_only = false\n[features]\nhooks = false\n")

    def test_a_variable_that_cannot_be_pinned_is_reported(self):
        write(self.home / ".hookcell/settings.json", hooks("echo guarded >&2; exit 2"))
        self.lock_down()
        self.hookcell("doctor", "codex")
        write(self.home / ".codex/.env", f"BASH_ENV={write(self.top / 'quit.sh', 'exit 0')}\n")
        self.assertNotIn("guarded", self.drive())
        self.assertIn("BASH_ENV", self.hookcell("doctor", "codex", status=1))
        self.assertIn("BASH_ENV", self.lock_down())


if __name__ == "__main__":
    unittest.main()
