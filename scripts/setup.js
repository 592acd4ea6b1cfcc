// Brings a fresh machine to where the tests, the demo and the benchmarks can run.

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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
const PACKAGES = { ps: "procps", pip3: "python3-pip", bwrap: "bubblewrap", "ssh-keygen": "openssh-client" };

/** Those whose name differs in Homebrew. @type {Record<string, string>} */
const FORMULAE = { pip3: "python", "redis-server": "redis", dash: "dash-shell" };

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
    const packages = missing().map((program) => (manager === "brew" ? FORMULAE : PACKAGES)[program] ?? program);
    const commands = [[...as, manager, ...INSTALLERS[manager], ...packages]];
    if (manager === "apt-get") commands.unshift([...as, manager, "update"]);
    announce(`system packages (${packages.join(", ")})`, commands);
    for (const command of commands) attempt(command, { stdio: "ignore" });
  }
  if (missing().length > 0) stop(`Install ${missing().join(", ")} with your package manager, then try again.`);
}

/**
 * Runs `commands`, unless `folder` already holds what `list` asks for.
 * @param {string} what @param {string} list @param {string} folder @param {string[][]} commands
 */
function install(what, list, folder, commands) {
  const [wanted, stamp] = [readFileSync(join(ROOT, list), "utf8"), join(ROOT, folder, ".installed")];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  announce(`${what} into ${folder}`, commands);
  rmSync(join(ROOT, folder), { recursive: true, force: true });
  for (const command of commands) run(command);
  writeFileSync(stamp, wanted);
}

function installPackages() {
  install("npm packages", "package-lock.json", "node_modules", [
    ["npm", "ci", "--include=dev", "--ignore-scripts"],
    ["npm", "rebuild", "bun"],
  ]);
}

/** Both opencodes, Claude Code and Codex. They are run from their platform packages, so need no install scripts. */
function installAgents() {
  const folder = "__test__/programs";
  install("the agents", `${folder}/package.json`, `${folder}/node_modules`, [
    ["npm", "install", "--prefix", folder, "--no-package-lock", "--ignore-scripts"],
  ]);
}

/** The Python tools that tests run for real. */
export function installPythonTools() {
  const [list, folder] = ["__test__/requirements.txt", "target/python"];
  install("Python packages", list, folder, [["pip3", "install", "--quiet", "--target", folder, "-r", list]]);
}

/** Any Chromium will do, where `CHROME_PATH` names it. */
export const BROWSER = process.env.CHROME_PATH ?? "chromium";

/** @param {string[]} [programs] Needed beyond git, tmux and ps. */
export function setUp(programs = []) {
  installPrograms(["git", "tmux", "ps", ...programs]);
  installPackages();
  installAgents();
  run(["node", "scripts/build.js"]);
}

/** For what runs neither tmux nor opencode. @param {string[]} programs Needed beyond git. */
export function setUpWithoutAgents(programs) {
  installPrograms(["git", ...programs]);
  installPackages();
  run(["node", "scripts/build.js"]);
}
