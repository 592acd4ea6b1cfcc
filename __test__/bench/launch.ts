// A launch against workmux, and against starting the real opencodes by hand.

import fs from "node:fs";
import { join } from "node:path";
import { program, ROOT, VERSIONS } from "../rig/programs.ts";
import { MODELS, type Sandbox } from "../rig/sandbox.ts";
import { instantAgents, launchFlags, race, repositoryOf, settle, succeed, thousands, timed } from "./rig.ts";

const WORKMUX = join(ROOT, "target/peer/bin/workmux");
const LANES = 4;

/** Leaves the repository and the tmux server as they were before either side's turn. */
async function sweep(box: Sandbox) {
  await box.call("stop", { run: "run" });
  for (const line of box.panes("#{pane_id} #{window_name}").filter((line) => !line.endsWith(" user"))) {
    box.tmux("kill-pane", "-t", line.split(" ")[0]);
  }
  for (const folder of [join(box.data, "run"), `${box.repo}__worktrees`])
    fs.rmSync(folder, { recursive: true, force: true });
  box.sh("git worktree prune; git branch --format='%(refname:short)' | grep -vx main | xargs -r git branch -qD");
  await settle(box);
}

export async function* peer() {
  for (const [files, rounds] of [
    [100, 21],
    [9_000, 9],
  ]) {
    await using box = repositoryOf(files);
    const started = instantAgents(box);
    // By its full path, since a login shell may reset PATH.
    const settings = `nerdfont: false\nauto_update_check: false\npanes:\n  - command: ${box.bin}/opencode\n`;
    box.write(join(box.env.XDG_CONFIG_HOME, "workmux/config.yaml"), settings);
    box.terminal();
    const env = { TMUX: box.tmux("display", "-p", "#{socket_path},#{pid},0"), TMUX_PANE: box.pane("user") };
    const side = (call: () => Promise<any>) => async () => {
      await sweep(box);
      const [all, began] = [started(LANES), performance.now()];
      await succeed(call());
      return (await all) - began;
    };
    const ours = side(() => box.cli(["launch", "run", ...launchFlags(LANES)], { env }));
    const theirs = side(() => box.start([WORKMUX, "add", "run", "-n", `${LANES}`, "--background"], { env }));
    yield [`launch over workmux, ${thousands(files)} files`, await race(rounds, ours, theirs)];
  }
}

export async function* agents() {
  for (const version of VERSIONS) {
    await using box = repositoryOf(100, { version });
    box.terminal();
    markPackagesInstalled(box);
    const models = MODELS.slice(0, LANES);
    const allAsked = () => {
      let asked = 0;
      const { promise, resolve } = Promise.withResolvers<void>();
      box.provider.script = () => void (++asked === LANES && resolve());
      return Promise.race([promise, box.until(() => asked >= LANES)]);
    };
    const side = (call: () => Promise<unknown>) => async () => {
      await sweep(box);
      await box.until(() => !box.processes().some(({ command }) => /--(model|session|prompt)/.test(command)));
      let ended: Promise<unknown> | undefined;
      const time = await timed(() => {
        const asked = allAsked();
        ended = call();
        return Promise.race([asked, ended.then(() => asked)]);
      });
      return ended?.then(() => time) as Promise<number>;
    };
    const ours = side(() => succeed(box.cli(["launch", "run", ...launchFlags(LANES), "-p", "Work"])));
    const byHand = side(() => succeed(box.start(["sh", "-ec", script(box, models)])));
    yield [`launch over opencode ${version} by hand`, await race(version === 1 ? 7 : 15, ours, byHand)];
  }
}

/** The checkouts and one `opencode models`, then an opencode on each model in a window of its own. */
function script(box: Sandbox, models: string[]) {
  const each = (line: (folder: string, model: string) => string) =>
    models.map((model) => line(`${box.repo}__worktrees/${model}`, model));
  // opencode 2's screen has no flag for the model, so there all four ask the same one.
  const open = (folder: string, model: string) =>
    `tmux new-window -d -n lane -c ${folder} opencode ${box.version === 1 ? `--model ${model}` : ""} --prompt Work`;
  const add = (folder: string, model: string) => `${program("git")} worktree add -qb ${model} ${folder}`;
  return ["opencode models", ...each(add), ...each(open)].join("\n");
}

/** As after anybody's first use. Otherwise opencode 1 tries to install its plugin package at every start. */
function markPackagesInstalled(box: Sandbox) {
  const folder = join(box.env.XDG_CONFIG_HOME, "opencode");
  const dependencies = { "@opencode-ai/plugin": "*" };
  box.write(join(folder, "package-lock.json"), JSON.stringify({ packages: { "": { dependencies } } }));
  fs.mkdirSync(join(folder, "node_modules"));
}
