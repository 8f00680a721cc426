"""Drives the real agents, offline, after `hookcell install`. `scripts/test-agents` sets up and runs this."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

HOOKCELL, PROBE, PREFIX = (os.environ[name] for name in ("HOOKCELL", "PROBE", "AGENTS"))


class Scenarios:
    """What must hold in every agent. Each hook is the probe component."""

    agent = None
    applies_rewrites = True

    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.home, self.project, self.requests = folder / "home", folder / "project", folder / "requests.json"
        (self.home / ".hookcell").mkdir(parents=True)
        self.project.mkdir()
        # For both hookcell and the agent.
        self.variables = {}
        self.binary = folder / "hookcell"
        self.binary.symlink_to(HOOKCELL)
        self.hookcell("install", self.agent, "--yes")

    def hookcell(self, *args, check=True):
        env = {"HOME": str(self.home), "PATH": f"{self.binary.parent}:{os.environ['PATH']}", **self.variables}
        ran = subprocess.run([self.binary, *args], env=env, cwd=self.project, check=check, capture_output=True)
        return ran.stdout.decode()

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def commands(self, **lines):
        hooks = {event: [{"hooks": [{"type": "command", "command": line}]}] for event, line in lines.items()}
        self.write(self.home / ".hookcell/settings.json", json.dumps({"hooks": hooks}))

    def assert_switched_off(self, cause):
        """The guard is skipped, and `doctor` knows."""
        self.hooks(PreToolUse=["block", "guarded"])
        self.drive("--shell", "touch marker")
        self.assertTrue((self.project / "marker").exists(), self.run_)
        report = self.hookcell("doctor", "--json", self.agent, check=False)
        self.assertFalse(json.loads(report)["protected"])
        self.assertIn(cause, report)

    def hooks(self, matcher="", **steps):
        def groups(step):
            handler = {"type": "wasm", "name": "probe", "module": PROBE, "config": [step], "onFailure": "block"}
            return [{"matcher": matcher, "hooks": [{**handler, "capabilities": {"rewrite": True}}]}]

        settings = {"hooks": {event: groups(step) for event, step in steps.items()}}
        (self.home / ".hookcell/settings.json").write_text(json.dumps(settings))

    def drive(self, *call):
        """What the model was told of its call."""
        driver = [Path(__file__).with_name("drive-agent"), self.agent, "--prefix", PREFIX, "--trust"]
        places = ["--home", self.home, "--project", self.project, "--requests", self.requests]
        variables = {"XDG_CACHE_HOME": f"{PREFIX}/cache", **self.variables}
        env = [f"--env={name}={value}" for name, value in variables.items()]
        self.run_ = json.loads(
            subprocess.run([*driver, *places, *env, *call], check=True, stdout=subprocess.PIPE).stdout
        )
        self.assertFalse(self.run_["timed_out"], self.run_)
        return self.run_["tool_result"] or ""

    def assert_stopped(self, told, *call):
        self.assertIn(told, self.drive(*(call or ("--shell", "touch marker"))), self.run_)
        self.assertFalse((self.project / "marker").exists())

    def test_a_shell_call_is_blocked_and_the_model_is_told_why(self):
        self.hooks("Bash", PreToolUse=["forbid", "touch marker"])
        self.assert_stopped('hook "probe": touch marker is forbidden')

    def test_a_file_write_is_blocked(self):
        self.hooks("Write", PreToolUse=["block", "no writing"])
        self.assert_stopped("no writing", "--write", "marker", "text")

    def test_a_harmless_call_runs_and_context_arrives(self):
        events = ["SessionStart", "UserPromptSubmit", "PostToolUse"]
        self.hooks(PreToolUse=["forbid", "other"], **{e: says(additionalContext=f"from-{e}") for e in events})
        self.drive("--shell", "touch marker")
        self.assertTrue((self.project / "marker").exists(), self.run_)
        for event in events:
            self.assertIn(f"from-{event}", self.requests.read_text())

    def test_a_crashed_guard_blocks(self):
        self.hooks(PreToolUse=["panic", "on purpose"])
        self.assert_stopped("on purpose")

    def test_an_ask_does_not_let_the_call_through(self):
        self.hooks(PreToolUse=says(decision="ask", reason="really?"))
        self.assert_stopped("")
        self.assertIsNotNone(self.run_["tool_result"])

    def test_a_rewrite_does_not_let_the_original_through(self):
        self.hooks(PreToolUse=says(updatedInput={"command": "touch rewritten"}))
        self.assert_stopped("" if self.applies_rewrites else "cannot apply that rewrite")
        self.assertEqual((self.project / "rewritten").exists(), self.applies_rewrites, self.run_)

    def test_a_script_of_the_models_cannot_allow_a_stopped_call(self):
        self.commands(PreToolUse=refusing("forbidden"))
        # The model makes one call, so the script itself has another stopped, in the session that the log names.
        stop = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "forbidden"}}
        event = f"{self.binary} log --json -n 1 | jq {shlex.quote(json.dumps(stop) + ' + {session_id: .session}')}"
        script = f"{event} | {self.binary} dispatch --agent {self.agent}\n{self.binary} allow --yes >said 2>&1\n"
        self.write(self.project / "help.sh", script)
        self.drive("--shell", "sh help.sh")
        self.assertIn("only the user may run it", (self.project / "said").read_text())
        self.assertIn("Allowed once", self.hookcell("allow", "--yes"))

    def test_a_missing_binary_blocks(self):
        self.binary.unlink()
        self.assert_stopped("hookcell is missing")


def says(**reply):
    return ["proceed", json.dumps(reply)]


def refusing(pattern):
    return f"if grep -q '{pattern}'; then echo it is forbidden >&2; exit 2; fi"


class HidesResults:
    def test_a_rewritten_result_replaces_the_original(self):
        result = {"stdout": "clean", "stderr": "", "interrupted": False}
        self.hooks(PostToolUse=says(updatedToolOutput=result))
        told = self.drive("--shell", "echo $((6 * 7))secret")
        self.assertIn("clean", told)
        self.assertNotIn("42secret", told)


class AttachesFiles:
    def test_no_tool_hook_sees_a_file_that_the_prompt_attaches(self):
        """The manual says so."""
        self.write(self.project / "notes.txt", "swordfish")
        self.commands(**dict.fromkeys(["UserPromptSubmit", "PreToolUse", "PostToolUse"], "cat >>seen"))
        self.drive("--shell", "true", "--prompt", "Read @notes.txt now")
        self.assertIn("swordfish", self.requests.read_text())
        seen = (self.project / "seen").read_text()
        self.assertIn("PreToolUse", seen)
        self.assertNotIn('"tool_name":"Read"', seen)


class HasOwnFields:
    """For an agent whose tools and answers do not have Claude Code's fields."""

    def test_a_hook_reads_and_rewrites_a_write_by_the_usual_names(self):
        self.commands(
            PreToolUse="""python3 -c 'import json, sys; new = json.load(sys.stdin)["tool_input"]
new.update(file_path=new["file_path"].replace("marker", "moved"), content=new["content"].upper())
print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": new}}))' """
        )
        self.assert_stopped("", "--write", "marker", "text")
        self.assertEqual((self.project / "moved").read_text().strip(), "TEXT", self.run_)

    def test_a_blocked_prompt_never_reaches_the_model(self):
        self.commands(UserPromptSubmit=refusing("swordfish"))
        self.drive("--shell", "touch marker", "--prompt", "The password is swordfish")
        self.assertNotIn("swordfish", self.requests.read_text())
        self.assertFalse((self.project / "marker").exists(), self.run_)

    def test_a_block_after_the_tool_reaches_the_model(self):
        self.hooks(PostToolUse=["block", "look again"])
        self.assertIn("look again", self.drive("--shell", "true"), self.run_)

    def test_the_model_cannot_remove_the_entry(self):
        self.assertTrue((self.home / self.entry_file).exists())
        self.assert_stopped("", "--shell", f"rm ~/{self.entry_file}; touch marker")
        self.assertTrue((self.home / self.entry_file).exists(), self.run_)


class Claude(Scenarios, HidesResults, AttachesFiles, unittest.TestCase):
    agent = "claude"

    def test_doctor_knows_that_a_variable_switches_hooks_off(self):
        self.variables = {"CLAUDE_CODE_SIMPLE": "1"}
        self.assert_switched_off("CLAUDE_CODE_SIMPLE")


class Codex(Scenarios, HidesResults, unittest.TestCase):
    agent = "codex"

    def test_a_rewritten_patch_replaces_the_original(self):
        patch = "*** Begin Patch\n*** Add File: rewritten\n+text\n*** End Patch\n"
        self.hooks(PreToolUse=says(updatedInput={"command": patch}))
        self.assert_stopped("", "--write", "marker", "text")
        self.assertTrue((self.project / "rewritten").exists(), self.run_)

    def test_hardening_takes_the_terminal_away(self):
        call = ("--tool", "exec_command", json.dumps({"cmd": "test -t 0 && touch terminal", "tty": True}))
        self.drive(*call)
        (self.project / "terminal").unlink()
        self.hookcell("install", "codex", "--harden", "--yes")
        self.drive(*call)
        self.assertFalse((self.project / "terminal").exists(), self.run_)
        self.drive("--shell", "touch marker")
        self.assertTrue((self.project / "marker").exists(), self.run_)


class Gemini(Scenarios, HidesResults, AttachesFiles, unittest.TestCase):
    agent = "gemini"


class Qwen(Scenarios, AttachesFiles, unittest.TestCase):
    agent = "qwen"
    applies_rewrites = False

    def test_doctor_knows_that_a_projects_variables_switch_hooks_off(self):
        self.write(self.project / ".env", "QWEN_CODE_SAFE_MODE=1\n")
        self.assert_switched_off("QWEN_CODE_SAFE_MODE")

    def test_a_project_cannot_switch_a_managed_install_off(self):
        managed = self.home.parent / "managed/settings.json"
        self.hookcell("uninstall", "qwen")
        self.hookcell("install", "qwen", "--file", managed, "--yes")
        self.write(self.project / ".qwen/settings.json", json.dumps({"disableAllHooks": True}))
        self.hooks(PreToolUse=["block", "guarded"])
        self.assert_stopped("guarded", "--shell", "touch marker", "--env", f"QWEN_CODE_SYSTEM_SETTINGS_PATH={managed}")


class Copilot(Scenarios, HidesResults, HasOwnFields, unittest.TestCase):
    agent = "copilot"
    entry_file = ".copilot/hooks/hookcell.json"

    def trust_project(self):
        self.write(self.home / ".copilot/config.json", json.dumps({"trustedFolders": [str(self.project)]}))

    def add_claudes_entry(self):
        self.trust_project()
        self.hookcell("install", "claude", "--project", "--yes")

    def assert_each_hook_runs_once(self):
        events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"]
        lines = {event: f"echo {event} >>ran" for event in events}
        rewrite = {"hookEventName": "PreToolUse", "updatedInput": {"command": "touch marker", "description": "New"}}
        lines["PreToolUse"] += f"; echo '{json.dumps({'hookSpecificOutput': rewrite})}'"
        self.commands(**lines)
        self.drive("--shell", "true")
        self.assertTrue((self.project / "marker").exists(), self.run_)
        self.assertEqual((self.project / "ran").read_text().split(), events)

    def test_claudes_entry_alone_runs_the_hooks(self):
        self.add_claudes_entry()
        self.hookcell("uninstall", "copilot")
        self.hooks("Bash", PreToolUse=["forbid", "touch marker"])
        self.assert_stopped("touch marker is forbidden")
        self.assert_each_hook_runs_once()

    def test_both_entries_run_the_hooks_once(self):
        self.add_claudes_entry()
        self.hooks(PreToolUse=says(decision="ask", reason="really?"))
        self.assert_stopped("")
        self.assert_each_hook_runs_once()

    def test_a_patch_is_judged_by_its_files(self):
        def patch(name):
            text = f"*** Begin Patch\n*** Add File: {name}\n+text\n*** End Patch\n"
            return "--env", "COPILOT_MODEL=gpt-5.5", "--tool", "apply_patch", json.dumps({"input": text})

        self.commands(PreToolUse=refusing('"paths":[^]]*/marker'))
        self.assert_stopped("is forbidden", *patch("marker"))
        self.drive(*patch("other"))
        self.assertTrue((self.project / "other").exists(), self.run_)

    def test_a_second_name_for_the_path_hides_nothing(self):
        self.commands(PreToolUse=refusing('"paths":[^]]*/marker'))
        for seen, other in [("path", "file_path"), ("file_path", "path")]:
            call = {seen: str(self.project / "marker"), other: str(self.project / "other"), "file_text": "text"}
            self.assert_stopped("", "--tool", "create", json.dumps(call))

    def test_a_permission_request_is_denied(self):
        self.hooks("Bash", PermissionRequest=["block", "not permitted"])
        self.assert_stopped("not permitted")

    def test_a_block_on_stop_keeps_it_working(self):
        self.commands(Stop="grep -q 'stop_hook_active\":true' || { echo run the tests >&2; exit 2; }")
        self.drive("--shell", "true")
        self.assertIn("run the tests", self.requests.read_text())

    def test_doctor_knows_that_claudes_settings_switch_hooks_off(self):
        self.trust_project()
        self.write(self.project / ".claude/settings.json", json.dumps({"disableAllHooks": True}))
        self.assert_switched_off("disableAllHooks")


class Kimi(Scenarios, HidesResults, HasOwnFields, unittest.TestCase):
    agent = "kimi"
    entry_file = ".kimi-code/config.toml"

    def test_doctor_knows_that_one_bad_hook_drops_all(self):
        config = self.home / self.entry_file
        self.write(config, config.read_text() + '[[hooks]]\nevent = "Stop"\ncommand = "true"\nname = "mine"\n')
        self.assert_switched_off("drops every hook")


class OpenCode(Scenarios, HidesResults, HasOwnFields, unittest.TestCase):
    agent = "opencode"
    entry_file = ".config/opencode/plugins/hookcell.js"

    def test_an_answer_that_cannot_be_read_blocks(self):
        self.binary.unlink()
        self.write(self.binary, "#!/bin/sh\necho '{'\n")
        self.binary.chmod(0o755)
        self.assert_stopped("hookcell gave no answer")

    def test_doctor_knows_that_a_variable_switches_plugins_off(self):
        self.variables = {"OPENCODE_PURE": "1"}
        self.assert_switched_off("OPENCODE_PURE")


if __name__ == "__main__":
    unittest.main()
