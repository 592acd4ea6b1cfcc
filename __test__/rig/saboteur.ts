// Makes one git or tmux command of a call fail, or kills its caller there.

import { expect } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { program, ROOT } from "./programs.ts";
import { MODELS, type Sandbox } from "./sandbox.ts";
import { fingerprint, heldRun } from "./state.ts";

const RUN = { run: "run" };
export const FAULTS = {
  fails: "echo injected >&2; exit 128",
  "is about to run as its caller is killed": "kill -9 $PPID; exit",
  "has just run as its caller is killed": '"$REAL" "$@"; kill -9 $PPID; exit',
};

/** Lanes overlap, so a command is known by its words and how often they have come, not by its turn. */
export function saboteur(box: Sandbox, fault: string) {
  const [bin, seen] = [join(box.root, "saboteur"), join(box.root, "seen")];
  for (const name of ["git", "tmux"]) {
    const script = `#!/bin/sh
      REAL='${program(name)}'
      [ -n "$MULTI_MODEL_RUN" ] && exec "$REAL" "$@"
      # The script that carries a lane's branch out is one command of ours, whatever it runs.
      [ -n "$GIT_NO_LAZY_FETCH" ] && exec "$REAL" "$@"
      key=$(echo "\${PWD##*/} $*" | sed -E 's/ -p [0-9a-f]+//g; s/ --keep-pack=[^ ]+//g; s/[0-9a-f]{12,}|%[0-9]+//g; s|${box.root}||g; s/[^a-zA-Z]+/-/g' | cut -c1-200)
      read -r target <'${bin}/target'
      until mkdir '${seen}'/"$key" 2>/dev/null; do key=$key+; done
      if [ "$key" = "$target" ]; then : >'${seen}/.hit'; ${fault}; fi
      exec "$REAL" "$@"`;
    box.write(join(bin, name), script, 0o755);
  }
  return async (name: string, args: object, target = "", isSure = true) => {
    fs.rmSync(seen, { recursive: true, force: true });
    fs.mkdirSync(seen);
    box.write(join(bin, "target"), target);
    const call = `(await import("${ROOT}/index.js")).${name}(${JSON.stringify(args)}, ${JSON.stringify({ knownModels: MODELS })})`;
    await box.start([program("bun"), "-e", `await ${call}`], {
      env: { PATH: `${bin}:${box.env.PATH}` },
    });
    // A command that another lane had begun runs on by itself.
    await box.until(() => !box.processes().some(({ command }) => /saboteur\/git|^(\S*\/)?git /.test(command)));
    const keys = fs.readdirSync(seen);
    if (target && isSure) expect(keys, target).toContain(".hit");
    return keys;
  };
}

export async function expectCleanToFinish(box: Sandbox, target: string) {
  const { error, partial } = await box.call("clean", RUN);
  expect([target, partial, error?.code.replace(/cleaned|unknown-run/, "") || undefined, box.leftovers()]).toEqual([
    target,
    false,
    undefined,
    [],
  ]);
}

/** Cleans a lane once for each command of a clean, with the fault there, and expects all of its work back each time. */
export async function cleanWithEachFault(fault: string) {
  await using box = await heldRun(1);
  box.terminal();
  box.sh("echo 1 >a; git add a; git commit -qm One; echo 2 >a; git add a; echo 3 >a; echo new >new", box.lane("alpha"));
  const before = fingerprint(box, box.lane("alpha"));
  const sabotage = saboteur(box, fault);
  const bringBack = async (target: string) => {
    await box.call("restore", RUN);
    expect([target, fingerprint(box, box.lane("alpha"))]).toEqual([target, before]);
    await box.call("resume", RUN);
  };
  const targets = await sabotage("clean", RUN);
  expect(targets.length).toBeGreaterThan(18);
  await bringBack("");

  for (const target of targets) {
    await sabotage("clean", RUN, target);
    await expectCleanToFinish(box, target);
    await bringBack(target);
  }
}
