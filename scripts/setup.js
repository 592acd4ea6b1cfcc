// Brings a fresh machine to where the tests, the demo and the benchmarks can run.

import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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

/** The real agents, which are most of the download. */
const AGENTS = ["opencode-ai", "@opencode/cli", "@anthropic-ai/claude-code", "@openai/codex"];
// The lock does not list opencode's binary for every platform, which `npm ci` would refuse.
const NPM_INSTALL = ["npm", "install", "--no-save", "--include=dev", "--ignore-scripts"];
const MODULES = join(ROOT, "node_modules");

/** npm cannot leave a package out, so it installs from another manifest, elsewhere. @param {object} manifest */
function installFrom(manifest) {
  const stage = join(ROOT, "target/packages");
  rmSync(stage, { recursive: true, force: true });
  mkdirSync(stage, { recursive: true });
  writeFileSync(join(stage, "package.json"), JSON.stringify(manifest));
  copyFileSync(join(ROOT, "package-lock.json"), join(stage, "package-lock.json"));
  run(NPM_INSTALL, { cwd: stage });
  rmSync(MODULES, { recursive: true, force: true });
  // `target` may be on another file system.
  run(["mv", join(stage, "node_modules"), MODULES]);
  rmSync(stage, { recursive: true });
}

/** @param {string[]} [unneeded] Left out, unless they have been installed before. */
function installPackages(unneeded = []) {
  const lock = createHash("sha256")
    .update(readFileSync(join(ROOT, "package-lock.json")))
    .digest("hex");
  const leftOut = unneeded.filter((name) => !existsSync(join(MODULES, name)));
  const wanted = [lock, ...leftOut].join(" without ");
  const stamp = join(MODULES, ".installed");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;

  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const name of leftOut) delete manifest.devDependencies[name];
  announce(`npm packages (${Object.keys(manifest.devDependencies).join(", ")}) into node_modules`, [NPM_INSTALL]);
  if (leftOut.length > 0) installFrom({ ...manifest, scripts: undefined });
  else run(NPM_INSTALL);
  // Bun's own install script moves its binary into place, and so works only once.
  // The agents are used from their platform packages.
  const hasBun = attempt([join(MODULES, ".bin/bun"), "--version"], { stdio: "ignore" }).status === 0;
  if (!hasBun) run(["node", "install.js"], { cwd: join(MODULES, "bun") });
  writeFileSync(stamp, wanted);
}

/** The Python tools that tests run for real go into a folder of the project's own. */
export function installPythonTools() {
  const [list, folder] = ["__test__/requirements.txt", join(ROOT, "target/python")];
  const [wanted, stamp] = [readFileSync(join(ROOT, list), "utf8"), join(folder, ".installed")];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  const command = ["pip3", "install", "--quiet", "--target", "target/python", "-r", list];
  announce(`Python packages (${wanted.trim().split("\n").join(", ")})`, [command]);
  rmSync(folder, { recursive: true, force: true });
  run(command);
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

/** For what runs neither tmux nor opencode. @param {string[]} programs Needed beyond git. */
export function setUpWithoutAgents(programs) {
  installPrograms(["git", ...programs]);
  installPackages(AGENTS);
  run(["node", "scripts/build.js"]);
}
