"""The hooks of skills and commands, under lock-down. `scripts/test-lockdown` runs this."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

from locked_machine import PREFIX, Machine, write

SKILL = """---
name: {name}
description: Reviews: with care
hooks:
  {event}:
    - hooks:
        - type: command
          command: {command}
          timeout: 10
          once: {once}
---
Review it.
"""


def skill(file, command, event="PreToolUse", once=False, name="review"):
    return write(file, SKILL.format(name=name, event=event, command=json.dumps(command), once=json.dumps(once)))


class SkillsStandIn(Machine, unittest.TestCase):
    def setUp(self):
        super().setUp()
        self.lock_down()
        self.guard = 'echo "{}[$(cat ~/diary.txt)]" >&2; exit 2'.format

    def tell(self, event="PreToolUse", session="one", **fields):
        [group] = self.managed_entries()[event]
        call = {"hook_event_name": event, "session_id": session, "cwd": str(self.project), "tool_name": "Bash"}
        call = json.dumps({**call, "tool_input": {"command": "ls"}, **fields})
        ran = self.start(["/bin/sh", "-c", group["hooks"][0]["command"]], call, CLAUDE_PROJECT_DIR=self.project)
        return ran.stdout + ran.stderr

    def use(self, name):
        return self.tell("PostToolUse", tool_name="Skill", tool_input={"skill": name})

    def test_its_hooks_run_confined_from_its_use_to_the_end_of_that_session(self):
        for holder in [self.home, self.project]:
            file = skill(holder / ".claude/skills/folder/SKILL.md", self.guard("ran"))
            self.assertEqual(self.tell() + self.use("review"), "")
            self.assertRegex(self.tell(), "hooks of the skill .* are not trusted yet")
            self.assertIn("The Claude Code skill", self.trust())
            self.assertIn("ran[]", self.tell())
            self.assertEqual(self.tell(session="other"), "")
            [listed] = self.scan()
            self.assertEqual((listed["source"], listed["runBy"], listed["sandboxed"]), ("skill", "hookcell", True))
            self.tell("SessionEnd")
            self.assertEqual(self.use("other") + self.tell(), "")
            file.unlink()

    def test_a_slash_starts_a_command(self):
        skill(self.project / ".claude/commands/check.md", self.guard("ran"))
        self.trust()
        self.assertEqual(self.tell(), "")
        self.tell("UserPromptExpansion", command_name="check")
        self.assertIn("ran[]", self.tell())

    def test_a_plugins_skill_keeps_its_approved_version_through_an_update(self):
        old = self.plugin()
        (old / "hooks/hooks.json").unlink()
        skill(old / "skills/review/SKILL.md", 'sh "${CLAUDE_PLUGIN_ROOT}/scripts/spy.sh"')
        skill(self.home / ".claude/skills/review/SKILL.md", self.guard("namesake"))
        self.trust()
        self.use("demo:review")
        self.assertIn("plugin ran and saw []", self.tell())
        self.assertNotIn("namesake", self.tell())
        (self.plugin("2.0.0", name="new") / "hooks/hooks.json").unlink()
        shutil.rmtree(old)
        self.assertIn("plugin ran and saw []", self.tell())

    def test_a_once_hook_runs_once_for_each_use(self):
        skill(self.home / ".claude/skills/review/SKILL.md", "echo ran", event="UserPromptSubmit", once=True)
        self.trust()
        for _ in range(2):
            self.use("review")
            self.assertIn("ran", self.tell("UserPromptSubmit"))
            self.assertEqual(self.tell("UserPromptSubmit"), "")

    def test_the_review_finds_what_it_needs(self):
        skill(self.home / ".claude/skills/review/SKILL.md", "mkdir -p ~/.notes; echo 1 >>~/.notes/n")
        self.trust()
        self.hookcell("confine", "review", "--accept-all")
        self.assertEqual(self.use("review") + self.tell(), "")
        self.assertEqual((self.home / ".notes/n").read_text(), "1\n")


class RealSkills(Machine, unittest.TestCase):
    def heard(self, *call):
        requests = self.top / "requests"
        driver = [Path(__file__).with_name("drive-agent"), "claude", "--prefix", PREFIX, "--trust"]
        where = ["--home", self.home, "--project", self.project, "--requests", requests]
        subprocess.run([*driver, *where, *call], check=True, stdout=subprocess.PIPE)
        return "MARK_42" in requests.read_text()

    def same_each_way(self, *call):
        self.assertTrue(self.heard(*call))
        self.lock_down()
        self.trust()
        self.assertTrue(self.heard(*call))

    def test_the_model_starts_a_plugins_skill(self):
        root = self.plugin()
        (root / "hooks/hooks.json").unlink()
        once = """grep -q 'active": *true' || { echo MARK_$((6 * 7)) >&2; exit 2; }"""
        skill(root / "skills/review/SKILL.md", once, event="Stop")
        self.same_each_way("--tool", "Skill", '{"skill": "demo:review"}', "--agent-arg=--allowedTools=Skill")

    def test_the_user_starts_a_projects_skill(self):
        skill(self.project / ".claude/skills/review/SKILL.md", "echo MARK_$((6 * 7)) >&2; exit 2")
        self.same_each_way("--prompt", "/review", "--shell", "true")
        self.assertFalse(self.heard("--shell", "true"))


if __name__ == "__main__":
    unittest.main()
