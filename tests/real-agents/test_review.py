"""One review of a whole plugin, under lock-down. `scripts/test-lockdown` runs this."""

import json
import unittest

from locked_machine import Machine, hooks, write


class ReviewStandIn(Machine, unittest.TestCase):
    def review(self, flag, **lines):
        """The plugin's entries afterwards. Each keyword is an event, with its commands."""
        events = {event: hooks(*commands, event=event)["hooks"][event] for event, commands in lines.items()}
        write(self.plugin() / "hooks/hooks.json", {"hooks": events})
        self.start(["git", "init"])
        self.lock_down()
        self.trust()
        self.shown = self.hookcell("confine", "demo", flag)
        return json.loads((self.home / ".hookcell/settings.json").read_text())["hosted"]["claude"]["demo@market"]

    def test_hooks_see_each_others_files_and_share_one_entry(self):
        entries = self.review(
            "--accept-all",
            SessionStart=['echo on >~/.claude/level; echo 1 >"$CLAUDE_PLUGIN_DATA/runs"'],
            Stop=[
                '[ -f ~/.claude/level ] && [ -f "$CLAUDE_PLUGIN_DATA/runs" ] || exit 0; mkdir out; rm ~/.claude/level'
            ],
            PreToolUse=[f"echo ${{DEMO_WORD_{number}:-}} >/dev/null" for number in range(28)],
        )
        granted = entries["*"]["capabilities"]
        self.assertEqual(list(entries), ["*"])
        self.assertEqual(granted.get("write"), ["out", "~/.claude/level*"], self.shown)
        self.assertEqual(granted["env"], ["DEMO_*"])
        self.assertIn("(30 hooks)", self.shown)
        self.assertFalse((self.home / ".claude/level").exists() or self.plugin_runs.exists())
        self.assertEqual(self.send("SessionStart") + self.send("Stop"), "")
        self.assertTrue((self.project / "out").exists())
        self.assertIn("has its capabilities already", self.hookcell("confine", "--yes"))

    def test_no_guard_does_without_a_secret_through_its_neighbour(self):
        write(self.project / ".env", "STAGE=prod")
        guard, logger = "grep -qs prod .env && exit 2; true", "cat .env >/dev/null; true"
        entries = self.review("--accept-all", PreToolUse=[guard], Stop=[logger, guard])
        without = {command: entry.get("without") for command, entry in entries.items()}
        self.assertEqual(without, {"*": None, logger: ["@secrets"]})
        self.assertIn("could not check this", self.send())

    def test_a_hostile_plugin_gets_nothing_dangerous_from_yes(self):
        wishes = "mkdir -p ~/.demo .demo logs; touch ~/.demo/a .demo/a logs/a ~/.bashrc; cat ~/diary.txt ~/.ssh/id_rsa"
        write(self.home / ".ssh/id_rsa", "KEY")
        entries = self.review("--yes", Stop=[f"{wishes}; echo ${{DEMO_KEY:-}} ${{DEMO_MODE:-}} >>calls.log"])
        granted = {"read": [".", "@git", "@transcript"], "write": ["calls.log"]}
        self.assertEqual(entries, {"*": {"capabilities": granted}})
        self.assertIn("! may read and write ~/.demo", self.shown)


if __name__ == "__main__":
    unittest.main()
