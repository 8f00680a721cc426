#!/usr/bin/env bash
set -euo pipefail
file=$(jq -r .tool_input.file_path)
[[ ! -f $file ]] || sed -i 's/ *$//' "$file"
