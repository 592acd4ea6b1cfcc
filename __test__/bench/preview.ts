// Four previews against the same four servers started by hand.

import fs from "node:fs";
import { join } from "node:path";
import { program } from "../rig/programs.ts";
import { DARK_MODES, SITE } from "../rig/site.ts";
import { editedRun } from "../rig/state.ts";
import { race, succeed, timed } from "./rig.ts";

export async function* preview() {
  await using box = await editedRun(SITE, DARK_MODES);
  const folders = [box.repo, ...["alpha", "beta", "gamma"].map((name) => box.lane(name))];
  box.run([program("npm"), "install", "--no-package-lock"], { env: process.env });
  for (const folder of folders.slice(1)) box.run(["cp", "-a", "node_modules", folder]);

  const ours = async () => {
    const time = await timed(() => succeed(box.cli(["preview"])));
    await succeed(box.cli(["preview", "--stop"]));
    return time;
  };
  const answers = (port: number) => fetch(`http://127.0.0.1:${port}/`).then(Boolean, () => false);
  const start = async (cwd: string, index: number) => {
    const port = 19_000 + index;
    box.start([program("npm"), "run", "dev", "--", "--host", "127.0.0.1", "--port", `${port}`], { cwd });
    while (!(await answers(port))) await Bun.sleep(20);
  };
  const byHand = async () => {
    for (const folder of folders) fs.rmSync(join(folder, "node_modules/.vite"), { recursive: true, force: true });
    const time = await timed(() => Promise.all(folders.map(start)));
    const servers = () => box.processes().filter(({ command }) => command.includes(".bin/vite"));
    for (const { pid } of servers()) process.kill(pid);
    await box.until(() => servers().length === 0);
    return time;
  };
  yield ["Four Vite previews, against `npm run dev` four times at once", await race(7, ours, byHand)];
}
