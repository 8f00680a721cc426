#!/usr/bin/env bash
# PostToolUse: checks the file that was just written, and hands any complaints to the model.
set -euo pipefail

# Prints complaints and fails, or succeeds. Add your own languages here.
lint() {
  case $1 in
    *.json) jq empty "$1" ;;
    *.sh | *.bash) bash -n "$1" && if_installed shellcheck --format=gcc "$1" ;;
    *.py) if_installed ruff check --quiet --no-cache --no-fix --output-format=concise "$1" ;;
  esac
}

if_installed() {
  if command -v "$1" >/dev/null; then "$@"; fi
}

event=$(cat)
report=""
# The paths are absolute, so none can pass for an option. NUL is the one byte that they cannot hold.
while IFS= read -r -d '' path; do
  if [[ -f $path ]] && ! complaints=$(lint "$path" 2>&1 </dev/null); then
    report+="Fix these problems in $path:"$'\n'"${complaints:0:4000}"$'\n'
  fi
done < <(jq --join-output '.action.paths[]? | ., "\u0000"' <<<"$event")

if [[ -n $report ]]; then
  printf '%s' "$report" |
    jq --raw-input --slurp '{hookSpecificOutput: {hookEventName: "PostToolUse", additionalContext: .}}'
fi
