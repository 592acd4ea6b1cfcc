// Every git and tmux command of a launch and of a clean fails once, and has its caller killed before
// and after it. Each time, no work may be lost, and clean must then leave nothing.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { program, ROOT } from "./rig/programs.ts";
import { MODELS, type Sandbox } from "./rig/sandbox.ts";
import { fingerprint, heldRun } from "./rig/state.ts";

const RUN = { run: "run" };
const FAULTS = {
  fails: "echo injected >&2; exit 128",
  "is about to run as its caller is killed": "kill -9 $PPID; exit",
  "has just run as its caller is killed": '"$REAL" "$@"; kill -9 $PPID; exit',
};

/** Lanes overlap, so a command is known by its words and how often they have come, not by its turn. */
function saboteur(box: Sandbox, fault: string) {
  const [bin, seen] = [join(box.root, "saboteur"), join(box.root, "seen")];
  for (const name of ["git", "tmux"]) {
    const script = `#!/bin/sh
      REAL='${program(name)}'
      [ -n "$MULTI_MODEL_RUN" ] && exec "$REAL" "$@"
      key=$(echo "\${PWD##*/} $*" | sed -E 's/ -p [0-9a-f]+//g; s/[0-9a-f]{12,}|%[0-9]+//g; s|${box.root}||g; s/[^a-zA-Z]+/-/g' | cut -c1-200)
      until mkdir '${seen}'/"$key" 2>/dev/null; do key=$key+; done
      if [ "$key" = "$TARGET" ]; then : >'${seen}/.hit'; ${fault}; fi
      exec "$REAL" "$@"`;
    box.write(join(bin, name), script, 0o755);
  }
  return async (name: string, args: object, target = "") => {
    fs.rmSync(seen, { recursive: true, force: true });
    fs.mkdirSync(seen);
    const call = `(await import("${ROOT}/index.js")).${name}(${JSON.stringify(args)}, ${JSON.stringify({ knownModels: MODELS })})`;
    await box.start([program("bun"), "-e", `await ${call}`], {
      env: { PATH: `${bin}:${box.env.PATH}`, TARGET: target },
    });
    // A command that another lane had begun runs on by itself.
    await box.until(() => !box.processes().some(({ command }) => /saboteur\/git|\bgit /.test(command)));
    if (target) expect(box.exists(join(seen, ".hit")), target).toBe(true);
    return fs.readdirSync(seen);
  };
}

async function expectCleanToFinish(box: Sandbox, target: string) {
  const { error, partial } = await box.call("clean", RUN);
  expect([target, partial, error?.code.replace(/cleaned|unknown-run/, "") || undefined, box.leftovers()]).toEqual([
    target,
    false,
    undefined,
    [],
  ]);
}

test.each(Object.entries(FAULTS))(
  "each command of a three-lane launch %s",
  async (_, fault) => {
    await using box = await heldRun(0);
    box.terminal();
    const sabotage = saboteur(box, fault);
    const launch = { sessionName: "run", models: MODELS.slice(0, 3) };
    const targets = await sabotage("execute", launch);
    expect(targets.length).toBeGreaterThan(18);
    await expectCleanToFinish(box, "");

    for (const target of targets) {
      await sabotage("execute", launch, target);
      const made = ["alpha", "beta", "gamma"].filter((lane) => box.exists(box.lane(lane, ".git")));
      for (const lane of made) box.write(box.lane(lane, "work"), target);
      await expectCleanToFinish(box, target);
      const kept = box.attempt([
        "sh",
        "-c",
        'git grep -lF -e "$0" $(git for-each-ref --format="%(refname)" refs/multi-model)',
        target,
      ]);
      expect([target, kept.stdout.split("\n").filter(Boolean).length]).toEqual([target, made.length]);
      await box.call("prune", { olderThan: 0 });
    }
    expect(box.processes().filter(({ command }) => command.includes("sleep"))).toEqual([]);
  },
  300_000,
);

test.each(Object.entries(FAULTS))(
  "each command of a clean %s",
  async (_, fault) => {
    await using box = await heldRun(1);
    box.terminal();
    box.sh(
      "echo 1 >a; git add a; git commit -qm One; echo 2 >a; git add a; echo 3 >a; echo new >new",
      box.lane("alpha"),
    );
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
  },
  300_000,
);
