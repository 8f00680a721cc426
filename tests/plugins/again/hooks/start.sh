#!/usr/bin/env bash
set -euo pipefail
echo "export AGAIN_SESSION=$(jq -r .session_id)" >>"$CLAUDE_ENV_FILE"
echo "Tasks repeat on the branch $(git branch --show-current)."
