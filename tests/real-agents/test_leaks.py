"""Searches and opened folders in the real Claude Code. `scripts/test-agents` sets up and runs this."""

import unittest

import test_agents
import test_guards
from test_guards import TOKEN


class LeaksInClaude(unittest.TestCase):
    agent = "claude"
    hookcell = test_agents.Scenarios.hookcell
    drive = test_agents.Scenarios.drive
    setUp = test_guards.GuardsInClaude.setUp

    def test_a_search_that_would_print_a_secret_is_not_run(self):
        (self.project / ".env").write_text(f"PORT=1\nTOKEN={TOKEN}\n")
        self.assertIn("[secret-files.read]", self.drive("--shell", "grep -r TOKEN . && false"))
        self.assertNotIn(TOKEN, self.requests.read_text())
        self.assertIn("PORT=1", self.drive("--shell", "grep -r PORT ."))

    def test_a_folder_of_add_dir_can_be_written(self):
        file = self.home / "lib/a.txt"
        file.parent.mkdir()
        self.assertIn("[paths.outside]", self.drive("--write", str(file), "text"))
        self.drive("--write", str(file), "text", f"--agent-arg=--add-dir={file.parent}")
        self.assertTrue(file.exists(), self.run_)

    def test_the_user_is_told_to_rotate_what_a_failed_call_printed(self):
        (self.project / "notes.txt").write_text(f"DEPLOY_TOKEN={TOKEN}\n")
        stream = ("--agent-arg=--output-format=stream-json", "--agent-arg=--verbose")
        self.drive("--shell", "cat notes.txt && false", *stream)
        self.assertIn("Rotate DEPLOY_TOKEN (GitHub token)", self.run_["stdout"])


if __name__ == "__main__":
    unittest.main()
