#!/usr/bin/env bash
# Puts Debian 11's SQLite 3.34 in the folder $1, and prints the file to give as NIGHTMAP_OLD_SQLITE or LD_PRELOAD.
# It needs apt and gcc, but not root, and changes nothing outside that folder.
set -euo pipefail
folder=$(realpath -m "$1")
library=$folder/preload.so

if [ ! -f "$library" ]; then
  work=$folder/apt
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work"/{lists/partial,cache,parts}
  cd "$work"

  # The mirror that this machine's own release comes from.
  release=$(. /etc/os-release && echo "$VERSION_CODENAME")
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bullseye main" >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Acquire::Languages=none)
  "${apt[@]}" update >&2
  "${apt[@]}" download libsqlite3-0/bullseye >&2
  dpkg-deb --extract libsqlite3-0_*.deb unpacked
  cp unpacked/usr/lib/*/libsqlite3.so.0 "$folder"

  # A Python that was built against a later SQLite will not load without these two, which nightmap never calls.
  echo 'void sqlite3_serialize(void) { __builtin_trap(); } void sqlite3_deserialize(void) { __builtin_trap(); }' |
    gcc -shared -fPIC -o "$library" -x c - -x none -Wl,--no-as-needed,-rpath,'$ORIGIN' "$folder/libsqlite3.so.0"
fi
echo "$library"
