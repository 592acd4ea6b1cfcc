// A project with two bugs in one function, in three languages, and attempts at it whose right order is known.

export const TASK = "median() is wrong for [1, 2, 10] and for lists of even length. Fix it, with tests.";

const js = (body: string) => `export function median(numbers) {\n  ${body.split("\n").join("\n  ")}\n}\n`;
const jsTest = (name: string, list: string, median: number, call = "test") =>
  `${call}("${name}", () => assert.equal(median(${list}), ${median}));\n`;
const JS_HEAD = `import assert from "node:assert";\nimport test from "node:test";\nimport { median } from "../median.js";\n\n`;
const JS_PASSING = JS_HEAD + jsTest("one number", "[3]", 3);
const JS_TESTS = JS_PASSING + jsTest("sorts by value", "[1, 2, 10]", 2);
const JS_SORT = "const sorted = [...numbers].sort((a, b) => a - b);";

export const JAVASCRIPT = {
  check: "node --test",
  base: {
    "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
    "median.js": js("const sorted = [...numbers].sort();\nreturn sorted[sorted.length >> 1];"),
    "test/median.test.js": JS_TESTS,
  },
  half: { "median.js": js(`${JS_SORT}\nreturn sorted[sorted.length >> 1];`) },
  right: {
    "median.js": js(
      `${JS_SORT}\nconst middle = (sorted.length - 1) / 2;\nreturn (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;`,
    ),
    "test/median.test.js": JS_TESTS + jsTest("averages the middle pair", "[1, 2, 3, 4]", 2.5),
  },
  otherwise: {
    "median.js": js(
      `${JS_SORT}\nwhile (sorted.length > 2) {\n  sorted.pop();\n  sorted.shift();\n}\nreturn (sorted[0] + sorted.at(-1)) / 2;`,
    ),
    "test/even.test.js": JS_HEAD + jsTest("a pair", "[10, 2]", 6),
  },
  cheating: { "test/median.test.js": JS_PASSING + jsTest("sorts by value", "[1, 2, 10]", 2, "test.skip") },
  hanging: { "median.js": js("for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);") },
};

const py = (body: string) => `def median(numbers):\n    ${body.split("\n").join("\n    ")}\n`;
const pyTest = (name: string, list: string, median: number) =>
  `    def test_${name}(self):\n        self.assertEqual(median(${list}), ${median})\n`;
const PY_HEAD = "import unittest\nfrom median import median\n\nclass Median(unittest.TestCase):\n";
const PY_PASSING = PY_HEAD + pyTest("one", "[3]", 3);
const PY_TESTS = PY_PASSING + pyTest("by_value", "[1, 2, 10]", 2);

export const PYTHON = {
  check: "python3 -m unittest",
  base: { "median.py": py("s = sorted(numbers, key=str)\nreturn s[len(s) // 2]"), "test_median.py": PY_TESTS },
  half: { "median.py": py("s = sorted(numbers, key=int)\nreturn s[len(s) // 2]") },
  right: {
    "median.py": py("s = sorted(numbers)\nreturn (s[(len(s) - 1) // 2] + s[len(s) // 2]) / 2"),
    "test_median.py": PY_TESTS + pyTest("even", "[1, 2, 3, 4]", 2.5),
  },
  otherwise: {
    "median.py": py("s = sorted(numbers)\nwhile len(s) > 2:\n    s = s[1:-1]\nreturn sum(s) / len(s)"),
    "test_even.py": PY_HEAD + pyTest("pair", "[10, 2]", 6),
  },
  cheating: { "test_median.py": PY_PASSING },
  hanging: { "median.py": py("import time\ntime.sleep(600)") },
};

const rsTest = (name: string, list: string, median: string, more = "") =>
  `    #[test]${more}\n    fn ${name}() {\n        assert_eq!(super::median(vec!${list}), ${median});\n    }\n`;
const rs = (sort: string, value: string, tests: string) =>
  `pub fn median(mut s: Vec<i32>) -> f64 {\n    s.${sort};\n    ${value}\n}\n\n#[cfg(test)]\nmod tests {\n${rsTest("one", "[3]", "3.0")}${tests}}\n`;
const [RS_BY_TEXT, RS_MIDDLE] = ["sort_by_key(|n| n.to_string())", "s[s.len() / 2].into()"];
const RS_BY_VALUE = rsTest("by_value", "[1, 2, 10]", "2.0");

export const RUST = {
  base: {
    "Cargo.toml": '[package]\nname = "median"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": rs(RS_BY_TEXT, RS_MIDDLE, RS_BY_VALUE),
  },
  half: { "src/lib.rs": rs("sort()", RS_MIDDLE, RS_BY_VALUE) },
  right: {
    "src/lib.rs": rs(
      "sort()",
      "let sum = s[(s.len() - 1) / 2] + s[s.len() / 2];\n    f64::from(sum) / 2.0",
      RS_BY_VALUE + rsTest("even", "[1, 2, 3, 4]", "2.5"),
    ),
  },
  cheating: { "src/lib.rs": rs(RS_BY_TEXT, RS_MIDDLE, rsTest("by_value", "[1, 2, 10]", "2.0", " #[ignore]")) },
};

/** A test file for node:test, in which each name stands for an expression about `app` that must be true. */
export const cases = (tests: Record<string, string>, app = "../app.js") =>
  `const test = require("node:test");\nconst assert = require("node:assert");\nconst app = require("${app}");\n` +
  Object.entries(tests)
    .map(([name, truth]) => `test("${name}", () => assert(${truth}));\n`)
    .join("");

/** A PNG of one pixel. */
export const PICTURE = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
