// What the project's scripts share: its folder, and a way to run a program there.

import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** @typedef {import("node:child_process").SpawnSyncOptions} SpawnOptions */

/** Runs a program with the dev dependencies on `PATH`. @param {string[]} argv @param {SpawnOptions} [options] */
export function attempt([program, ...args], options = {}) {
  const PATH = [join(ROOT, "node_modules/.bin"), options.env?.PATH ?? process.env.PATH].join(delimiter);
  const env = { ...process.env, ...options.env, PATH };
  return spawnSync(program, args, { cwd: ROOT, stdio: "inherit", ...options, env });
}

/** Ends the script if the program fails. @param {string[]} argv @param {SpawnOptions} [options] */
export function run(argv, options) {
  const { status, error, stdout } = attempt(argv, options);
  if (status !== 0) stop(`${argv.join(" ")} failed${error ? `: ${error.message}` : "."}`);
  return String(stdout ?? "").trim();
}

/** @param {string} program */
export const isInstalled = (program) =>
  attempt(["sh", "-c", 'command -v "$0"', program], { stdio: "ignore" }).status === 0;

/** @param {string} message @returns {never} */
export function stop(message) {
  console.error(message);
  process.exit(1);
}
