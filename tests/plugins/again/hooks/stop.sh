#!/usr/bin/env bash
# The plugin's command leaves the state, so no made-up session gets past the first test.
set -euo pipefail
state=.claude/again.local.md
[[ -f $state ]] || exit 0
left=$(sed -n 's/^left: //p' "$state")
if ((left == 0)) || grep -q "${AGAIN_WORD:-FINISHED}" "$(jq -r .transcript_path)"; then
  rm "$state"
  exit 0
fi
sed "s/^left: .*/left: $((left - 1))/" "$state" >"$state.tmp.$$"
mv "$state.tmp.$$" "$state"
jq -n --arg task "$(tail -n 1 "$state")" '{decision: "block", reason: $task}'
