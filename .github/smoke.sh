#!/bin/sh
# Installs the tarballs in the folder $1 on a bare system, and launches a lane in the real opencode.
set -eu
dist=$1

if ! command -v tmux >/dev/null; then
  if command -v apk >/dev/null; then
    apk add git tmux libstdc++
  elif command -v dnf >/dev/null; then
    dnf -y module enable nodejs:20
    dnf -y install git-core tmux nodejs npm
  else
    brew install tmux
  fi
fi

work=$(mktemp -d /tmp/smoke.XXXXXX)
cd "$work"
npm init -y >/dev/null
# opencode's platform package holds the program, so no install script need run.
platform=$(basename "$dist"/opencode-multi-model-*-*-[0-9]*.tgz | sed -E 's/^opencode-multi-model-//; s/(-gnu)?-[0-9.]+tgz$//')
npm install --ignore-scripts "$dist"/*.tgz "@opencode/cli-$platform@2.2.5"

unset TMUX XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME
export HOME="$work" TMUX_TMPDIR="$work" OPENCODE_DISABLE_MODELS_FETCH=1
export PATH="$work/node_modules/@opencode/cli-$platform/bin:$work/node_modules/.bin:$PATH"
mkdir -p .config/opencode
echo '{"plugins":["-opencode.provider.*","opencode.provider.dynamic"],"provider":{"none":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"http://127.0.0.1:1","apiKey":"none"},"models":{"alpha":{}}}}}' >.config/opencode/opencode.json
trap 'tmux kill-server 2>/dev/null || :; opencode service stop' EXIT
git init -q repo
git -C repo -c user.name=smoke -c user.email=smoke@localhost commit -q --allow-empty -m Start
multi-model -C repo launch smoke -m none/alpha
tmux has-session -t =smoke:
multi-model -C repo clean
