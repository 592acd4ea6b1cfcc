// A race of the usual kind: no test fails at the start, and each lane does the task under its own names and passes its own tests.

import { shellQuote } from "../../index.js";
import type { Script } from "./provider.ts";

export const TASK = "Add a function that turns a post's title into a slug for its URL, with tests.";

const START = "exports.excerpt = (text) => text.slice(0, 80);\n";
const tests = (name: string, wanted: Record<string, string>) =>
  `const test = require("node:test");\nconst assert = require("node:assert");\nconst { ${name} } = require("../posts.js");\n\n${Object.entries(
    wanted,
  )
    .map(([given, result]) => `test("${name} of ${given}", () => assert.equal(${name}("${given}"), "${result}"));\n`)
    .join("")}`;

export const BASE = {
  "package.json": '{ "name": "blog", "scripts": { "test": "node --test" } }\n',
  "posts.js": START,
  "test/excerpt.test.js": tests("excerpt", { Hello: "Hello" }),
};

const lane = (name: string, body: string, wanted: Record<string, string>) => ({
  "posts.js": `${START}\nexports.${name} = (title) =>\n  title\n    ${body.split("\n").join("\n    ")};\n`,
  "test/slug.test.js": tests(name, { "Hello World": "hello-world", ...wanted }),
});

export const LANES = {
  alpha: lane("slug", '.toLowerCase()\n.replace(/[^a-z0-9]+/g, "-")', {}),
  beta: lane(
    "slugify",
    '.normalize("NFKD")\n.replace(/[\\p{M}\']/gu, "")\n.toLowerCase()\n.replace(/[^a-z0-9]+/g, "-")\n.replace(/^-|-$/g, "")',
    { Café: "cafe" },
  ),
  gamma: lane("toSlug", '.toLowerCase()\n.replaceAll("&", "and")\n.match(/[\\p{L}\\d]+/gu)\n.join("-")', {
    "Q & A": "q-and-a",
  }),
};

const CASES = [
  { label: "Hello World", expected: "hello-world", why: "the task" },
  { label: "Really?", expected: "really", why: "a slug ends in a word", group: "edges" },
  { label: "(Draft) Notes", expected: "draft-notes", why: "a slug begins with a word", group: "edges" },
  { label: "Crème brûlée", expected: "creme-brulee", why: "a URL is ASCII" },
  { label: "???", expected: "", why: "it should not throw", severity: "convention" },
  { label: "Q & A", expected: null },
  { label: "What's new", expected: null },
];

/** `candidates` has the diffs in the order of the question, from which each one's name for the function is read. */
export const probeFor = (candidates: string[]) => ({
  files: {
    "probe.js": `for (const title of ${JSON.stringify(CASES.map(({ label }) => label))}) {
  let value;
  try {
    value = require("./adapter.js")(title);
  } catch (error) {
    value = error.code === "MODULE_NOT_FOUND" ? "missing" : \`crash: \${error.name}\`;
  }
  console.log(\`PROBE \${title} => \${value}\`);
}\n`,
  },
  candidates: Object.fromEntries(
    candidates.map((diff, index) => [
      index + 1,
      { "adapter.js": `module.exports = require("./posts.js").${diff.match(/\+exports\.(\w+)/)[1]};\n` },
    ]),
  ),
  run: "node probe.js",
  cases: CASES,
});

const APPROACHES = {
  slugify: "Takes accents off, then joins the words.",
  toSlug: "Keeps the letters of any script, and spells out &.",
  slug: "One replacement of all that is no ASCII letter or digit.",
};

export const isForProbe = (prompt: string) => prompt.includes("Write a probe");

/** The judge. `probe` may put another in the place of the usual one. */
export const judging =
  (probe: (candidates: string[], prompt: string) => unknown = probeFor): Script =>
  ({ prompt }) => {
    const shown = prompt.split("<candidate number=").slice(1);
    if (shown.length === 0) return { say: '{"checklist": ["Gives a slug that is safe in a URL", "Has tests"]}' };
    if (isForProbe(prompt)) return { say: JSON.stringify({ probe: probe(shown, prompt) }) };
    const numberOf = (name: string) => 1 + shown.findIndex((diff) => diff.includes(`+exports.${name} `));
    const known = Object.entries(APPROACHES).filter(([name]) => numberOf(name) > 0);
    const reply = {
      ranking: known.map(([name]) => numberOf(name)),
      candidates: Object.fromEntries(
        known.map(([name, note]) => [
          numberOf(name),
          { doesTask: true, meets: name === "slugify" ? [1, 2] : [2], note },
        ]),
      ),
      reason: `Only candidate ${numberOf("slugify")} always gives a clean slug.`,
      bringOver: [{ from: numberOf("toSlug"), what: '"and" for &' }],
    };
    return { say: JSON.stringify(reply) };
  };

/** The three lanes, and the judge. */
export const racing: Script = (turn) => {
  if (turn.prompt.includes("<task>")) return judging()(turn);
  const [name, content] = Object.entries<string>(LANES[turn.model] ?? {})[turn.results.length] ?? [];
  return name ? { shell: `printf %s ${shellQuote(content)} >${name}` } : { say: "Added, and the tests pass." };
};
