"""A package from `hookcell new`, added from git, in each real agent. `scripts/test-agents` sets up and runs this."""

import json
import subprocess
import unittest

import test_agents


class Added:
    agent = None
    hookcell = test_agents.Scenarios.hookcell
    drive = test_agents.Scenarios.drive

    def setUp(self):
        test_agents.Scenarios.setUp(self)
        self.package = self.home.parent / "no-sudo"
        self.hookcell("new", self.package, "--language", "bash")
        author = ["-c", "user.name=author", "-c", "user.email=author@example.com"]
        for words in (["init"], ["add", "--all"], [*author, "commit", "--message", "new"]):
            subprocess.run(["git", "-C", self.package, *words], check=True, capture_output=True)

    def assert_guards(self):
        self.assertIn("sudo is not allowed here", self.drive("--shell", "touch marker sudo"), self.run_)
        self.assertFalse((self.project / "marker").exists())
        self.drive("--shell", "touch marker")
        self.assertTrue((self.project / "marker").exists(), self.run_)

    def test_it_blocks_one_call_and_lets_another_pass(self):
        self.hookcell("add", f"file://{self.package}", "--yes")
        self.assert_guards()


class AddedInClaude(Added, unittest.TestCase):
    agent = "claude"

    def test_it_is_a_plugin_too_although_it_has_capabilities(self):
        self.hookcell("uninstall", self.agent, "--yes")
        handler = json.loads((self.package / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"][0]["hooks"][0]
        self.assertIn("capabilities", handler)
        skills = self.home / ".claude/skills"
        skills.mkdir(parents=True)
        self.package.rename(skills / "no-sudo")
        self.assert_guards()


class AddedInCodex(Added, unittest.TestCase):
    agent = "codex"


class AddedInGemini(Added, unittest.TestCase):
    agent = "gemini"


class AddedInQwen(Added, unittest.TestCase):
    agent = "qwen"


class AddedInCopilot(Added, unittest.TestCase):
    agent = "copilot"


class AddedInKimi(Added, unittest.TestCase):
    agent = "kimi"


class AddedInOpenCode(Added, unittest.TestCase):
    agent = "opencode"


if __name__ == "__main__":
    unittest.main()
