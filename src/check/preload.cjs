// Every Node process of a check loads this. It makes node:test, jest, vitest and mocha write their results
// into the folder that it is in, beside whatever they print.

const fs = require("node:fs");
const path = require("node:path");

/** @typedef {{ titlePath(): string[], file?: string }} MochaTest */

const report = path.join(__dirname, "reports", `${process.pid}`);
const entry = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : "";
/** @param {string} flag */
const isGiven = (flag) => process.argv.some((word) => word.startsWith(flag));

/** Before `--`, after which a runner reads no flags. @param {string[]} flags */
function addFlags(...flags) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
}

/** With a runner that stops at its first failure, an old failure would hide every test after it. */
function neverBail() {
  const at = process.argv.findIndex((word) => /^(-b|--bail)(=|$)/.test(word));
  if (at >= 0) process.argv.splice(at, /^\d+$/.test(process.argv[at + 1] ?? "") ? 2 : 1);
  addFlags("--bail=0");
}

// A test may put something else in the place of this function.
const { appendFileSync } = fs;

/** @param {(string | undefined)[]} titles @param {string} status @param {unknown} [error] */
function note(titles, status, error) {
  const result = { name: titles.filter(Boolean).join(" > "), status, message: error && `${error}` };
  appendFileSync(`${report}.jsonl`, `${JSON.stringify(result)}\n`);
}

/**
 * In the process of one test file. What node:test prints names no files, and a reporter of ours would displace the
 * user's, so this listens to the stream that its reporters read.
 */
function listenToNode() {
  // A process that a test starts is no test file.
  process.env.MULTI_MODEL_TEST_FILE = entry;
  appendFileSync(path.join(__dirname, "reports", "node"), "");
  /** The tests and suites that are open. @type {{ name: string, hasTests?: boolean, hasFailure?: boolean }[]} */
  const open = [];
  let isLoaded = false;

  /** @param {boolean} isFailure @param {any} test */
  const end = (isFailure, { name, nesting, skip, todo, details }) => {
    const above = open.slice(0, nesting);
    const own = open[nesting];
    for (const suite of above) Object.assign(suite, { hasTests: true, hasFailure: suite.hasFailure || isFailure });
    isLoaded = true;
    // A suite's own result counts only where it says more than its tests'.
    if ((own?.hasTests || details?.type === "suite") && (!isFailure || own?.hasFailure)) return;
    const status = skip || todo ? "skipped" : isFailure ? "failed" : "passed";
    const error = details?.error?.cause ?? details?.error;
    note([entry, ...above.map((suite) => suite.name), name], status, error?.message ?? error);
  };
  const { prototype } = require("node:stream").Readable;
  const { emit } = prototype;
  /** @type {any} */ (prototype).emit = function (/** @type {string} */ event, /** @type {any[]} */ ...data) {
    if (event === "test:start") open.splice(data[0].nesting, open.length, { name: data[0].name });
    else if (event === "test:pass" || event === "test:fail") end(event === "test:fail", data[0]);
    return emit.call(this, event, ...data);
  };

  /** @type {unknown} */
  let cause;
  process.on("uncaughtExceptionMonitor", (error) => {
    cause ??= error;
  });
  process.on("exit", (status) => {
    if (!isLoaded && (status !== 0 || cause)) note([entry], "unloaded", cause);
  });
}

/** mocha takes one reporter, which is the user's, so this listens beside it. */
function listenToMocha() {
  const mocha = require(entry.replace(/(?<=\/mocha)\/(bin|lib)\/.*/, ""));
  const { prototype } = mocha.Runner ?? mocha.default.Runner;
  const { run } = prototype;
  /** @param {unknown[]} given */
  prototype.run = function (...given) {
    for (const [event, status] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" })) {
      this.on(event, (/** @type {MochaTest} */ test, /** @type {unknown} */ error) => {
        note([test.file, ...test.titlePath()], status, error);
      });
    }
    const goOn = (/** @type {any} */ suite) => suite.bail(false).suites.forEach(goOn);
    goOn(this.suite);
    return run.apply(this, given);
  };
}

if (process.env.NODE_TEST_CONTEXT && !process.env.MULTI_MODEL_TEST_FILE) {
  listenToNode();
} else if (
  /\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(entry) &&
  !isGiven("--outputFile")
) {
  neverBail();
  addFlags("--json", `--outputFile=${report}.json`);
} else if (/\/vitest\/vitest\.mjs$/.test(entry) && !isGiven("--outputFile")) {
  neverBail();
  addFlags(
    ...(isGiven("--reporter") ? [] : ["--reporter=default"]),
    "--reporter=json",
    `--outputFile.json=${report}.json`,
  );
} else if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.[cm]?js)?$/.test(entry)) {
  listenToMocha();
}
