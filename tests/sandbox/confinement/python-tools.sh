#!/usr/bin/env bash
# A `uv run --script` hook and a ruff hook answer as before after `hookcell confine --accept-all`.
# The arguments are the binary, and a folder that holds uv and ruff.
set -euo pipefail

hookcell=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch"/home/{.hookcell,.local/bin} "$scratch"/project/{.git,hooks}
cp "$2"/{uv,ruff} "$scratch/home/.local/bin/"
cd "$scratch/project"

cat >hooks/count.py <<'END'
# /// script
# dependencies = []
# ///
import json, pathlib, sys

pathlib.Path("logs").mkdir(exist_ok=True)
pathlib.Path("logs/last.json").write_text(sys.stdin.read())
print(json.dumps({"systemMessage": "logged"}))
END
cat >hooks/format.sh <<'END'
file=$(jq -r .tool_input.file_path)
ruff format --quiet "$file" && jq -Rc '{systemMessage: .}' "$file"
END
jq -n '{hooks: {PostToolUse: [{matcher: "Write", hooks: $ARGS.positional | map({type: "command", command: .})}]}}' \
  --args "uv run --quiet --script hooks/count.py" "bash hooks/format.sh" >"$scratch/home/.hookcell/settings.json"

in_scratch() { env -i HOME="$scratch/home" PATH="$scratch/home/.local/bin:/usr/bin:/bin" "$hookcell" "$@"; }

check() {
  echo 'x=1' >a.py
  notices=$(jq -n --arg file "$PWD/a.py" '{hook_event_name: "PostToolUse", tool_name: "Write", tool_input: {file_path: $file}}' |
    in_scratch dispatch --json | jq -c .notices)
  [[ $notices == '["logged","x = 1"]' ]] || {
    echo "$1, the hooks said $notices" >&2
    exit 1
  }
}

check Unconfined
in_scratch confine --accept-all
jq -e '.hooks.PostToolUse[0].hooks | all(has("capabilities"))' "$scratch/home/.hookcell/settings.json" >/dev/null
check Confined
