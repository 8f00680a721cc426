"""Drives the real agents, offline, after `hookcell install`. `scripts/test-agents` sets up and runs this."""

import json
import os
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
        self.binary = folder / "hookcell"
        self.binary.symlink_to(HOOKCELL)
        env = {"HOME": str(self.home), "PATH": f"{folder}:{os.environ['PATH']}"}
        install = [self.binary, "install", self.agent, "--yes"]
        subprocess.run(install, env=env, cwd=self.project, check=True, capture_output=True)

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
        cache = ["--env", f"XDG_CACHE_HOME={PREFIX}/cache"]
        self.run_ = json.loads(
            subprocess.run([*driver, *places, *cache, *call], check=True, stdout=subprocess.PIPE).stdout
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

    def test_a_missing_binary_blocks(self):
        self.binary.unlink()
        self.assert_stopped("hookcell is missing")


def says(**reply):
    return ["proceed", json.dumps(reply)]


class HidesResults:
    def test_a_rewritten_result_replaces_the_original(self):
        result = {"stdout": "clean", "stderr": "", "interrupted": False}
        self.hooks(PostToolUse=says(updatedToolOutput=result))
        told = self.drive("--shell", "echo $((6 * 7))secret")
        self.assertIn("clean", told)
        self.assertNotIn("42secret", told)


class Claude(Scenarios, HidesResults, unittest.TestCase):
    agent = "claude"


class Codex(Scenarios, HidesResults, unittest.TestCase):
    agent = "codex"

    def test_a_rewritten_patch_replaces_the_original(self):
        patch = "*** Begin Patch\n*** Add File: rewritten\n+text\n*** End Patch\n"
        self.hooks(PreToolUse=says(updatedInput={"command": patch}))
        self.assert_stopped("", "--write", "marker", "text")
        self.assertTrue((self.project / "rewritten").exists(), self.run_)


class Gemini(Scenarios, HidesResults, unittest.TestCase):
    agent = "gemini"


class Qwen(Scenarios, unittest.TestCase):
    agent = "qwen"
    applies_rewrites = False


if __name__ == "__main__":
    unittest.main()
