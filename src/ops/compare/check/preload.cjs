// Every Node process of a check loads this. It makes jest, vitest and mocha write their results into
// the folder that it is in, beside whatever they print.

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

/** mocha takes one reporter, which is the user's, so this listens beside it. */
function listenToMocha() {
  const mocha = require(entry.replace(/(?<=\/mocha)\/(bin|lib)\/.*/, ""));
  const { prototype } = mocha.Runner ?? mocha.default.Runner;
  const { run } = prototype;
  /** @param {unknown[]} given */
  prototype.run = function (...given) {
    for (const [event, status] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" })) {
      this.on(event, (/** @type {MochaTest} */ test, /** @type {unknown} */ error) => {
        const name = [test.file, ...test.titlePath()].filter(Boolean).join(" > ");
        fs.appendFileSync(`${report}.jsonl`, `${JSON.stringify({ name, status, message: error && `${error}` })}\n`);
      });
    }
    return run.apply(this, given);
  };
}

if (/\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(entry) && !isGiven("--outputFile")) {
  addFlags("--json", `--outputFile=${report}.json`);
} else if (/\/vitest\/vitest\.mjs$/.test(entry) && !isGiven("--outputFile")) {
  addFlags(
    ...(isGiven("--reporter") ? [] : ["--reporter=default"]),
    "--reporter=json",
    `--outputFile.json=${report}.json`,
  );
} else if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.[cm]?js)?$/.test(entry)) {
  listenToMocha();
}
