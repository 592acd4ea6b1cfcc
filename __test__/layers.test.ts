// The source against the table of layers in docs/architecture.md.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./rig/programs.ts";

const read = (path: string) => fs.readFileSync(join(ROOT, path), "utf8");
const table = read("docs/architecture.md")
  .split(/^\| in `src\/`.*\n/m)[1]
  .split("\n\n")[0];
const rows = table.split("\n").map((row) => [...row.split("|")[1].matchAll(/`(\w+)`/g)].map(([, name]) => name));
const depth = (module: string) => rows.findIndex((row) => row.includes(module));

const sources = [...new Bun.Glob("**/*.rs").scanSync(join(ROOT, "src"))]
  .filter((file) => !["lib.rs", "call/declarations.rs", "runners/fuzz.rs", "verdict/cases.rs"].includes(file))
  .map((file) => ({
    file,
    module: file.split(/[/.]/)[0],
    code: read(`src/${file}`).split("#[cfg(test)]\nmod tests")[0],
  }));

test("imports point down", () => {
  const upward = sources.flatMap(({ file, module, code }) =>
    [...code.matchAll(/crate::(?:\{([^}]*)\}|(\w+))/g)]
      .flatMap(([, several, one]) => (several ?? one).match(/\w+/g) ?? [])
      .filter((other) => other !== module && (depth(module) < 0 || depth(other) <= depth(module)))
      .map((other) => `${file} imports ${other}`),
  );
  expect([sources.length > 100, upward]).toEqual([true, []]);
});

test("a verb imports what the verbs share, and no other verb's insides", () => {
  const shared = ["caller", "caps", "consent", "outcome", "roster", "runs", "view"];
  const madeOfOthers = /^ops\/(pick|race|revise|rule)/;
  const verbs = new Set(sources.filter(({ module }) => module === "ops").map(({ file }) => file.split(/[/.]/)[1]));
  const crossings = sources.flatMap(({ file, module, code }) => {
    const way = file.split("/").length === 2 || file.endsWith("mod.rs") ? "(?:super|crate::ops)" : "crate::ops";
    const imported = [...code.matchAll(new RegExp(`${way}::(\\w+)::`, "g"))].map(([, name]) => name);
    const others = imported.filter(
      (name) => module === "ops" && verbs.has(name) && ![...shared, file.split("/")[1]].includes(name),
    );
    return madeOfOthers.test(file) ? [] : others.map((name) => `${file} imports ${name}`);
  });
  expect(crossings).toEqual([]);
});

test("no files of one folder import each other in a circle", () => {
  const imports = new Map(
    sources.map(({ file, code }) => {
      const folder = dirname(file.replace(/\/mod\.rs$/, ""));
      const siblings = [...code.matchAll(/\bsuper::([a-z_]+)::/g)].map(([, name]) => join(folder, name));
      return [file.replace(/(\/mod)?\.rs$/, ""), siblings];
    }),
  );
  const reached = (start: string) => {
    const found = new Set(imports.get(start));
    for (const file of found) for (const next of imports.get(file) ?? []) found.add(next);
    return found;
  };
  expect(reached("ops/launch/add")).toContain("ops/launch/bring");
  expect([...imports.keys()].filter((file) => reached(file).has(file))).toEqual([]);
});

test.each([
  ["node", /\bnapi/],
  ["exec", /process::Command|ureq/],
  ["git", /Command::new\("git"\)/],
  ["tmux", /Command::new\("tmux"\)/],
  ["opencode", /Command::new\("opencode"\)/],
])("only %s has %s", (owner, pattern) => {
  expect([...new Set(sources.filter(({ code }) => pattern.test(code)).map(({ module }) => module))]).toEqual([owner]);
});
