#!/usr/bin/env bash
# Notification: shows the agent's message on the desktop.
# The model can steer that text, so it is only ever passed as an argument, never as part of a script.
set -euo pipefail

event=$(cat)

# Prints a field of the event as one short line, or else the default.
field() {
  jq --raw-output --arg name "$1" --arg default "$2" \
    '(.[$name] | select(. != "")) // $default | tostring | .[:300] | gsub("[[:cntrl:]]"; " ")' <<<"$event"
}

title=$(field title "Coding agent")
message=$(field message "The agent is waiting for you.")

show() {
  if command -v notify-send >/dev/null; then
    # notify-send reads backslash escapes in the body, and the desktop then reads markup.
    local body
    body=$(jq --null-input --raw-output --arg text "$message" '$text | @html | gsub("\\\\"; "&#92;")')
    notify-send -- "$title" "$body"
  else
    osascript -e 'on run argv' -e 'display notification (item 2 of argv) with title (item 1 of argv)' -e 'end run' \
      -- "$title" "$message"
  fi
}

# With no desktop, as over SSH, the agent shows the message itself.
if ! show >/dev/null 2>&1; then
  jq --null-input --arg text "Notification: $title: $message" '{systemMessage: $text}'
fi
