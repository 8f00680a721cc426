"""Blocks a write that would leave a Python, JSON or TOML file unable to parse."""

# Only what is imported here, at build time, gets into the component.
import ast
import json
import tomllib
from collections.abc import Callable
from pathlib import PurePosixPath

import wit_world

PARSERS: dict[str, Callable[[str], object]] = {".py": ast.parse, ".json": json.loads, ".toml": tomllib.loads}

# The programs that read these allow comments in them.
DEFAULT_SKIP = ["tsconfig*.json", "jsconfig*.json", "settings*.json", "devcontainer.json", ".vscode/*.json"]


class WitWorld(wit_world.WitWorld):
    """componentize-py looks for a class of this name."""

    def handle(self, event: str, config: str) -> wit_world.Reply:
        call = json.loads(event)
        skip = json.loads(config).get("skip", DEFAULT_SKIP)
        if not isinstance(skip, list):
            return wit_world.Reply_Fail('"skip" in its config must be a list of globs')

        action = call.get("action", {})
        # An edit's text is a fragment, which need not parse.
        if call.get("tool_name") != "Write" or "text" not in action:
            return wit_world.Reply_Proceed("")

        for path in map(PurePosixPath, action["paths"]):
            if not any(path.match(glob) for glob in skip) and (error := syntax_error(path, action["text"])):
                return wit_world.Reply_Block(f"{path.name} would not parse: {error}")
        return wit_world.Reply_Proceed("")


def syntax_error(path: PurePosixPath, text: str) -> str | None:
    """Say what is wrong with the text, if the file is of a known type."""
    if parse := PARSERS.get(path.suffix):
        try:
            parse(text.removeprefix("\ufeff"))
        except SyntaxError as error:
            return f"{error.msg} on line {error.lineno}" if error.lineno else error.msg
        except ValueError as error:
            return str(error)
    return None
