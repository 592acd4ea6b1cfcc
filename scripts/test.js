// The checks and the tests. With `--fast`, all that needs no real opencode or tmux. With patterns,
// only the Bun test files whose path contains one.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BROWSER, installPythonTools, setUp, setUpWithoutAgents } from "./setup.js";
import { ROOT, run, stop } from "./shell.js";

const FOLDERS = [".opencode", "__test__"];
const FAST = [".opencode", "__test__/layers.test.ts"];
/** The Rust tests have each of these read what we quote. */
const SHELLS = ["bash", "fish", "zsh"];
const PROGRAMS = [
  ...SHELLS,
  ...(process.platform === "linux" ? ["bwrap"] : []),
  "dash",
  "git-crypt",
  "git-lfs",
  "make",
  "pip3",
  "python3",
  "redis-server",
  ...(process.platform === "linux" ? ["socat"] : []),
  "ssh-keygen",
  BROWSER,
];

function lintAndTestRust() {
  run(["cargo", "fmt", "--check"]);
  run(["cargo", "clippy", "--all-targets", "--locked", "--", "-D", "warnings"]);
  run(["biome", "ci", "--error-on-warnings"]);
  run(["tsc"]);
  run(["cargo", "test", "--lib", "--locked", "--quiet"]);
}

/** Bun takes a word for a path, and not for a filter, only after `./`. @param {string[]} paths */
function testWithBun(paths) {
  run(["bun", "test", "--parallel=3", "--timeout", "300000", ...paths.map((path) => `./${path}`)]);
}

/** @param {string} folder */
const filesIn = (folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`);

/** Ends the script if any pattern matches nothing. @param {string[]} patterns */
function filesMatching(patterns) {
  const files = FOLDERS.flatMap(filesIn)
    .filter((file) => file.endsWith(".test.ts") && !file.includes("node_modules"))
    .sort();
  const matches = (/** @type {string} */ file, /** @type {string} */ pattern) => `./${file}`.includes(pattern);
  const unmatched = patterns.filter((pattern) => !files.some((file) => matches(file, pattern)));
  if (unmatched.length > 0) {
    const quoted = unmatched.map((pattern) => JSON.stringify(pattern)).join(" or ");
    stop([`No test file's path contains ${quoted}. The files are:`, ...files].join("\n  "));
  }
  return files.filter((file) => patterns.some((pattern) => matches(file, pattern)));
}

const words = process.argv.slice(2);
if (words.includes("--fast")) {
  if (words.length > 1) stop("test:fast takes no patterns. Use `npm test -- PATTERN...` to choose files.");
  setUpWithoutAgents(SHELLS);
  lintAndTestRust();
  testWithBun(FAST);
} else if (words.length > 0) {
  const files = filesMatching(words);
  setUp(PROGRAMS);
  installPythonTools();
  testWithBun(files);
} else {
  setUp(PROGRAMS);
  installPythonTools();
  lintAndTestRust();
  testWithBun(FOLDERS);
}
