"""A plugin, or a project's agent file, as one package under lock-down. `scripts/test-lockdown` runs this."""

import unittest

from locked_machine import Machine, hooks, write


class PackageStandIn(Machine, unittest.TestCase):
    def set_entries(self, entries, origin="demo@market"):
        write(self.home / ".hookcell/settings.json", {"hosted": {"claude": {str(origin): entries}}})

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


if __name__ == "__main__":
    unittest.main()
