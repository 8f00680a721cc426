#!/usr/bin/env bash
# Stop: sends the agent back to work, once, while its task list has open items.
set -euo pipefail

tasks=${TASKS_FILE:-TASKS.md}

# This is true when the agent is only working because a Stop hook blocked. Blocking again could go on for ever.
already_sent_back=$(jq '.stop_hook_active == true')
if [[ $already_sent_back == true || ! -f $tasks ]]; then
  exit 0
fi

if open_items=$(grep -E -m 10 '^[[:space:]]*([-*+]|[0-9]+\.) \[ \] ' -- "$tasks"); then
  printf '%s still has open items. Finish them and tick them off, or say why you cannot:\n%s\n' \
    "$tasks" "$open_items" >&2
  exit 2
fi
