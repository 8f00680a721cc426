#!/bin/sh
# shellcheck disable=SC2066,SC3013
# Written by `hookcell install`. An agent's entry runs this only once hookcell is gone from where it was installed.
# It runs another hookcell, but never one from the project. It uses only builtins, as PATH may lead into the project.

# The home is spelled out, as a project's settings can set HOME.
is_below_home_and_top() {
  [ -d "$1" ] && ! [ "$1" -ef / ] && ! [ "$1" -ef "$INSTALLING_HOME" ]
}

# The project is the outermost repository around this folder, and the folder that the agent names.
repository=.
folder=.
while is_below_home_and_top "$folder"; do
  [ -e "$folder/.git" ] && repository=$folder
  folder=$folder/..
done

# Folders are compared with -ef, so links hide nothing.
is_usable() {
  [ "${1#/}" != "$1" ] && [ -f "$1" ] && [ -s "$1" ] && [ -x "$1" ] || return 1
  folder=${1%/*}
  while is_below_home_and_top "$folder"; do
    for project in "$repository" "$NAMED_PROJECTS"; do
      [ "$folder" -ef "$project" ] && return 1
    done
    folder=$folder/..
  done
}

# The binary of the last install, or else the newest file of the versions beside it: by name, 1.9 would beat 1.10.
found=
for candidate in "$VERSIONS"; do
  is_usable "$candidate" && ! [ "$found" -nt "$candidate" ] && found=$candidate
done
is_usable "$INSTALLED" && found="$INSTALLED"

rest=$PATH:
while [ -z "$found" ] && [ -n "$rest" ]; do
  is_usable "${rest%%:*}/hookcell" && found=${rest%%:*}/hookcell
  rest=${rest#*:}
done
[ -n "$found" ] && exec "$found" "$@"

# Some agents show a reason only if it is in their JSON.
case " $* " in
  "$REFUSALS") ;;
esac
echo "$ADVICE" >&2
exit 127
