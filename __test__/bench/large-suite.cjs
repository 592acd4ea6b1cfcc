// Reports 100,000 tests without running any, as the runner that it is given would. One fails until the file `fixed` exists.

const fs = require("node:fs");

const each = (count, make) => Array.from({ length: count }, (_, number) => make(number));
const isFixed = fs.existsSync("fixed");
const files = each(1_000, (file) => ({
  name: `tests/unit/module_${file}.test.js`,
  assertionResults: each(100, (test) => ({
    ancestorTitles: [],
    title: `handles the case numbered ${test}`,
    status: isFixed || file + test > 0 ? "passed" : "failed",
  })),
  status: "passed",
}));
const lines = (make) =>
  files
    .flatMap(({ name, assertionResults }) =>
      assertionResults.map((test) => make(name, test.title, test.status === "passed")),
    )
    .join("\n");
const junit = process.env.PYTEST_ADDOPTS.match(/--junitxml=([^']*)/)[1];

const RUNNERS = {
  pytest() {
    const cases = lines(
      (file, name, ok) => `<testcase file="${file}" name="${name}" time="0.001">${ok ? "" : "<failure/>"}</testcase>`,
    );
    fs.writeFileSync(junit, `<testsuite>${cases}</testsuite>`);
  },
  jest: () => fs.writeFileSync(junit.replace(/xml$/, "json"), JSON.stringify({ testResults: files })),
  node: () => console.log(`TAP version 13\n${lines((file, name, ok) => `${ok ? "" : "not "}ok 1 - ${file} ${name}`)}`),
};
RUNNERS[process.argv[2]]();
process.exitCode = isFixed ? 0 : 1;
