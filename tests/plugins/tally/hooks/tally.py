import json
import os
import sys
from pathlib import Path

from store import connect

event = json.load(sys.stdin)
name, session = event["hook_event_name"], event["session_id"]
mark = Path.home() / ".claude" / f"tally-{session}.json"
if name == "SessionStart":
    mark.write_text(json.dumps({"project": os.getcwd()}))
elif name == "PreToolUse" and "--no-verify" in event["tool_input"]["command"]:
    Path(os.environ["CLAUDE_PLUGIN_DATA"], "refused").write_text(event["tool_input"]["command"])
    print("Commits must pass their checks.", file=sys.stderr)
    sys.exit(2)
elif name == "PostToolUse":
    connect().execute("insert into calls values (?, ?)", (session, event["tool_name"]))
elif name == "Stop" and mark.exists():
    [(count,)] = connect().execute("select count(*) from calls where session = ?", (session,))
    print(json.dumps({"systemMessage": f"{count} calls so far"}))
