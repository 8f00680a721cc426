"""A client of `hookcell serve`.

python3 client.py hookcell serve --settings ../embed/settings.json
"""

import asyncio
import itertools
import json
import sys
from typing import Any

Json = dict[str, Any]


class Hooks:
    """Sends events side by side, and matches each answer to its request by id."""

    def __init__(self, server: asyncio.subprocess.Process) -> None:
        assert server.stdin and server.stdout
        self._server, self._stdin, self._stdout = server, server.stdin, server.stdout
        self._ids = itertools.count()
        self._pending: dict[int, asyncio.Future[Json]] = {}
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, command: list[str]) -> "Hooks":
        pipe = asyncio.subprocess.PIPE
        # An outcome can hold a whole rewritten file.
        return cls(await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=128 << 20))

    async def dispatch(self, event: Json) -> Json:
        """The event's outcome. An error counts as a block."""
        answer: Json = {}
        if not self._reader.done():
            request_id = next(self._ids)
            pending = self._pending[request_id] = asyncio.get_running_loop().create_future()
            self._stdin.write(json.dumps({"id": request_id, "event": event}).encode() + b"\n")
            answer = await pending
        return answer.get("outcome") or {"decision": "block", "reason": answer.get("error", "hookcell has exited")}

    async def close(self) -> None:
        self._stdin.close()
        await self._reader
        await self._server.wait()

    async def _read(self) -> None:
        try:
            async for line in self._stdout:
                answer = json.loads(line)
                self._pending.pop(answer["id"]).set_result(answer)
        finally:
            for pending in self._pending.values():
                pending.set_result({})


async def main() -> None:
    hooks = await Hooks.start(sys.argv[1:] or ["hookcell", "serve"])
    commands = ["ls", "rm -rf /"]
    events = [{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": c}} for c in commands]
    for command, outcome in zip(commands, await asyncio.gather(*map(hooks.dispatch, events)), strict=True):
        print(f"{command}: {outcome['decision']} {outcome['reason'] or ''}".strip())
    await hooks.close()


if __name__ == "__main__":
    asyncio.run(main())
