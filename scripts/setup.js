// Brings a fresh machine to where the tests, the demo and the benchmarks can run.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, isInstalled, ROOT, run, stop } from "./shell.js";

/** @type {Record<string, string[]>} */
const INSTALLERS = {
  "apt-get": ["install", "-y", "--no-install-recommends"],
  dnf: ["install", "-y"],
  pacman: ["-S", "--noconfirm"],
  apk: ["add"],
  brew: ["install"],
};

/** The programs that do not come in a package of their own name. @type {Record<string, string>} */
const PACKAGES = { ps: "procps" };

/** @param {string} what @param {string[][]} commands */
function announce(what, commands) {
  console.error(`Installing ${what} with:`);
  for (const command of commands) console.error(`  ${command.join(" ")}`);
}

/** @param {string[]} programs */
function installPrograms(programs) {
  const missing = () => programs.filter((program) => !isInstalled(program));
  if (missing().length === 0) return;
  const manager = Object.keys(INSTALLERS).find(isInstalled);
  if (manager) {
    const as = process.getuid?.() === 0 || manager === "brew" ? [] : ["sudo", "-n"];
    const packages = missing().map((program) => PACKAGES[program] ?? program);
    const commands = [[...as, manager, ...INSTALLERS[manager], ...packages]];
    if (manager === "apt-get") commands.unshift([...as, manager, "update"]);
    announce(`system packages (${packages.join(", ")})`, commands);
    for (const command of commands) attempt(command, { stdio: "ignore" });
  }
  if (missing().length > 0) stop(`Install ${missing().join(", ")} with your package manager, then try again.`);
}

function installPackages() {
  const wanted = createHash("sha256")
    .update(readFileSync(join(ROOT, "package-lock.json")))
    .digest("hex");
  const stamp = join(ROOT, "node_modules/.installed");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  // The lock does not list opencode's binary for every platform, which `npm ci` would refuse.
  const install = ["npm", "install", "--no-save", "--include=dev", "--ignore-scripts"];
  announce(`npm packages (${Object.keys(devDependencies).join(", ")}) into node_modules`, [install]);
  run(install);
  // Bun's own install script puts its binary in place. The opencodes are used from their platform packages.
  run(["node", "install.js"], { cwd: join(ROOT, "node_modules/bun") });
  writeFileSync(stamp, wanted);
}

/** Any Chromium will do, where `CHROMIUM` names it. */
export const BROWSER = process.env.CHROMIUM ?? "chromium";

/** @param {string[]} [programs] Needed beyond git, tmux and ps. */
export function setUp(programs = []) {
  installPrograms(["git", "tmux", "ps", ...programs]);
  installPackages();
  run(["node", "scripts/build.js"]);
}
