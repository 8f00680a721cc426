#!/usr/bin/env bash
# Blocks shell commands that hold one of these words. Exit 2 blocks, with stderr as the reason.
# It runs in a sandbox: ask for files, variables and hosts under "capabilities" in hooks.json.
set -euo pipefail

words=(sudo)

command=$(jq --raw-output '.tool_input.command // ""')
for word in "${words[@]}"; do
  if [[ $command =~ (^|[^[:alnum:]_-])"$word"($|[^[:alnum:]_-]) ]]; then
    echo "$word is not allowed here." >&2
    exit 2
  fi
done
