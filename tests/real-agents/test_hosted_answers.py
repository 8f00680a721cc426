"""Late answers, ignored keys and exports of hosted hooks. `scripts/test-lockdown` runs this."""

import time
import unittest

import test_hosted
import test_imports
from locked_machine import Machine, hooks, write
from test_imports import command, first_time, logs, prints, says

GOES_ASYNC = """echo '{"async": true}'; """


class StandInLateAnswers(Machine, unittest.TestCase):
    def heard_at(self, event, word="FOUND"):
        for _ in range(100):
            if word in (answer := self.send(event)):
                return answer
            time.sleep(0.05)
        self.fail(f"nothing was heard at {event}")

    def waking(self, line):
        handler = {"type": "command", "command": line, "asyncRewake": True, "rewakeMessage": "Review:"}
        write(self.user_file, hooks(handler, id="a"))
        self.lock_down()

    def test_a_late_exit_2_reaches_the_model_once(self):
        self.waking("until [ -e go ]; do sleep 0.05; done; rm go; echo FOUND >&2; exit 2")
        for event, form in [("UserPromptSubmit", "additionalContext"), ("Stop", '"block"')]:
            self.assertEqual(self.send().strip(), "")
            write(self.project / "go", "")
            answer = self.heard_at(event)
            self.assertIn("Review: FOUND", answer)
            self.assertIn(form, answer)
            self.assertNotIn("FOUND", self.send(event))

    def test_a_run_with_nobody_to_wake_waits_for_the_hook(self):
        self.waking("echo FOUND >&2; exit 2")
        self.assertRegex(self.send(CLAUDE_CODE_ENTRYPOINT="sdk-cli"), "deny.*FOUND")

    def test_a_hindered_hook_asks_only_if_it_is_waited_for(self):
        self.lock_down()
        peek = f"cat {self.canary} >/dev/null; true"
        for handler, asks in [(command(peek, asyncRewake=True), True), (command(GOES_ASYNC + peek), False)]:
            write(self.project_file, hooks(handler))
            self.trust()
            answer = self.send(CLAUDE_CODE_ENTRYPOINT="sdk-cli")
            self.assertIn("was refused", answer if asks else self.heard_at("UserPromptSubmit", "was refused"))
            self.assertEqual('"ask"' in answer, asks, answer)

    def test_a_hook_that_goes_async_lets_its_event_go_ahead(self):
        self.lock_down()
        rest = "for _ in $(seq 100); do [ -e go ] && { echo FOUND >&2; exit 2; }; sleep 0.05; done"
        write(self.project / "hooks/late.sh", GOES_ASYNC + rest)
        for file, line in [(self.user_file, GOES_ASYNC + rest), (self.project_file, "sh hooks/late.sh")]:
            write(file, hooks(line, "echo NEIGHBOUR >&2; exit 2"))
            self.trust()
            self.assertRegex(self.send(), "deny.*NEIGHBOUR")
            go = write(self.project / "go", "")
            self.heard_at("UserPromptSubmit")
            go.unlink()
            file.unlink()

    def test_a_hook_that_hides_its_first_line_holds_only_its_first_event(self):
        rest = "for _ in $(seq 100); do [ -e go ] && { rm go; echo FOUND >&2; exit 2; }; sleep 0.05; done"
        write(self.user_file, hooks("""printf '{"%s": true}\\n' async; """ + rest))
        self.lock_down()
        write(self.project / "go", "")
        self.assertEqual(self.send(), "")
        self.assertIn("FOUND", self.send("UserPromptSubmit"))
        self.assertEqual(self.send(), "")
        write(self.project / "go", "")
        self.heard_at("UserPromptSubmit")

    def test_a_hook_that_could_go_async_and_does_not_is_obeyed_and_logged_once(self):
        guard = f"case $(cat) in *later*) {GOES_ASYNC};; *erase*) echo NO >&2; exit 2;; *peek*) cat ~/diary.txt;; esac"
        write(self.project_file, hooks(guard))
        self.lock_down()
        self.trust()
        self.assertRegex(self.send(line="erase a"), "deny.*NO")
        self.assertEqual(self.send(), "")
        self.assertRegex(self.send(line="peek"), '"ask".*diary.txt')
        self.assertEqual(self.hookcell("log", "--json", "--all").count('"PreToolUse"'), 3)

    def test_an_allow_counts_only_where_the_agent_reads_it(self):
        self.lock_down()
        write(self.user_file, hooks(says("PreToolUse", permissionDecision="allow")))
        self.assertIn('"allow"', self.send())
        for misplaced in [prints({"permissionDecision": "allow"}), says("Stop", permissionDecision="allow")]:
            write(self.user_file, hooks(misplaced))
            self.assertEqual(self.send().strip(), "")
        write(self.user_file, hooks(prints({"permissionDecision": "deny"})))
        self.assertIn('"deny"', self.send())


class ClaudeAnswers(test_hosted.Hosted, test_imports.SameEachWay):
    agent = "claude"

    def test_rewake_hooks_block_in_print_mode(self):
        before, stop = (command(f"echo MARK_{word} >&2; exit 2", asyncRewake=True) for word in ["tool", "stop"])
        seen = self.same({"PreToolUse": [before], "Stop": [first_time(stop)]})
        self.assertEqual((seen.to_model, seen.files), ({"MARK_tool", "MARK_stop"}, {"once"}))

    def test_a_hook_that_goes_async_is_heard_and_decides_nothing(self):
        deny = says("PreToolUse", permissionDecision="deny", additionalContext="MARK_context")
        lines = [deny["command"], "sleep 0.2; echo MARK_exit >&2; exit 2", "echo MARK_plain"]
        lines.append(prints({"systemMessage": "MARK_message"})["command"])
        late = [command(GOES_ASYNC + line) for line in lines]
        late.append(command("sleep 0.2; echo MARK_flag >&2; exit 2", **{"async": True}))
        seen = self.same({"PreToolUse": late}, "--shell", "sleep 2; touch marker")
        self.assertEqual(seen.to_model, {"MARK_context", "MARK_exit", "MARK_message", "MARK_flag"})
        self.assertEqual(seen.files, {"marker"})

    def test_what_the_agent_ignores_does_nothing(self):
        after = [prints({"additionalContext": "MARK_top"}), says("PostToolUse", additionalContext="MARK_right")]
        after += [{**logs("ran"), "once": True, "id": "a"}]
        seen = self.same({"PreToolUse": [prints({"updatedInput": {"command": "touch other"}})], "PostToolUse": after})
        self.assertEqual((seen.to_model, seen.files, seen.ran), ({"MARK_right"}, {"marker"}, ["ran"]))


class ClaudeExports(Machine, unittest.TestCase):
    def test_a_confined_hook_sets_a_variable_for_the_agents_shell(self):
        line = """printf '%s\\n' "export WORD=\\"it's\\"" 'export OTHER=1' 'touch ran' >>"$CLAUDE_ENV_FILE" """
        write(self.user_file, hooks(line, event="SessionStart"))
        grants = {str(self.user_file): {line: {"capabilities": {"export": ["WORD"]}}}}
        write(self.home / ".hookcell/settings.json", {"hosted": {"claude": grants}})
        self.lock_down()
        self.assertIn("[it's]", self.drive('echo "[$WORD$OTHER]"'))
        self.assertFalse((self.project / "ran").exists())


if __name__ == "__main__":
    unittest.main()
