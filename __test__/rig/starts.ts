// Notes each start of opencode in a window, on the way to the real one.

import fs from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "./sandbox.ts";

export function watchStarts(box: Sandbox) {
  const folder = join(box.root, "starts");
  fs.mkdirSync(folder);
  const note = `{ echo $$; pwd -P; echo "$*"; /usr/bin/env; } >'${folder}'/.$$ && /bin/mv '${folder}'/.$$ '${folder}'/$$`;
  box.wrap("opencode", `case $1 in --model | --session) ${note};; esac`);

  const all = () =>
    fs
      .readdirSync(folder)
      .filter((name) => !name.startsWith("."))
      .map((name) => {
        const [pid, cwd, args, ...env] = fs.readFileSync(join(folder, name), "utf8").split("\n");
        return { pid: Number(pid), cwd, args, env: Object.fromEntries(env.map((line) => line.split(/=(.*)/s, 2))) };
      })
      .sort((a, b) => a.cwd.localeCompare(b.cwd));
  /** The starts so far, once there are at least `count`. */
  return (count = 0) => box.until(() => all().length >= count && all());
}
