#!/bin/sh
# Installs the tarballs in the folder $1 on a bare system, and launches a lane in the real opencode.
set -eu
dist=$1

if ! command -v tmux >/dev/null; then
  if command -v apk >/dev/null; then
    apk add git tmux libstdc++
  elif command -v dnf >/dev/null; then
    dnf -y module enable nodejs:20
    dnf -y install git tmux nodejs npm
  else
    brew install tmux
  fi
fi

work=$(mktemp -d /tmp/smoke.XXXXXX)
cd "$work"
npm init -y >/dev/null
npm install --ignore-scripts "$dist"/*.tgz
npm install opencode-ai@1.19.5

unset TMUX XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME
export HOME="$work" TMUX_TMPDIR="$work" PATH="$work/node_modules/.bin:$PATH" OPENCODE_DISABLE_MODELS_FETCH=1
export OPENCODE_CONFIG_CONTENT='{"provider":{"none":{"npm":"@ai-sdk/openai-compatible","models":{"alpha":{}}}}}'
trap 'tmux kill-server' EXIT
git init -q repo
git -C repo -c user.name=smoke -c user.email=smoke@localhost commit -q --allow-empty -m Start
multi-model -C repo launch smoke -m none/alpha
tmux has-session -t =smoke:
