// Whose test a test is: the base's, the user's, hidden, or a lane's.

import { expect, test } from "bun:test";
import { cases, RUST } from "../rig/projects.ts";
import { editedRun, patchRun } from "../rig/state.ts";
import { PYTHON_TOOLS, withTools } from "../rig/tools.ts";

const TESTS = "test/app.test.js";
const check = "node --test";
const app = (fields: string) => ({ "app.js": `module.exports = { ${fields} };\n` });
const BASE = { ...app("n: 1, kept: true"), [TESTS]: cases({ kept: "app.kept" }) };
const THREE = cases({ three: "app.n === 3" });
const lanes = () => patchRun(BASE, [app("n: 2, kept: true"), app("n: 3, kept: true")]);

test.each([
  ["committed after the launch", "git add -A; git commit -qm Test"],
  ["amended into the base", "git add -A; git commit -q --amend -m Test"],
  ["written after an unrelated commit", "echo 1 >other.js; git add other.js; git commit -qm Other"],
])("a test of the user's counts when it is %s", async (_, script) => {
  await using box = await lanes();
  box.write("test/new.test.js", THREE);
  box.sh(script);
  expect(await box.call("compare", { check })).toMatchObject({ choice: "beta", confidence: "clear" });
});

test("after a pick, the user's new test counts and the lane's does not, in this run or the next", async () => {
  const own = { ...app("n: 2, kept: true"), [TESTS]: cases({ kept: "app.kept", two: "app.n === 2" }) };
  await using box = await patchRun(BASE, [own, app("n: 3, kept: true")]);
  await box.call("pick", { lane: "alpha" });
  const trusted = async (run = "run") =>
    (await box.call("compare", { run, check })).tests.filter((row) => row.counts).map((row) => row.name);
  expect(await trusted()).toEqual([]);
  box.write(TESTS, cases({ kept: "app.kept", two: "app.n === 2", big: "app.n > 1" }));
  expect(await trusted()).toEqual([`${TESTS} > big`]);

  box.settings({ setup: "sleep 600" });
  await box.launch(2, { sessionName: "again", includeChanges: true });
  await box.call("stop", { run: "again" });
  box.settings({});
  box.write(box.lane("alpha", "app.js", "again"), app("n: 5, kept: true")["app.js"]);
  box.write(box.lane("beta", "app.js", "again"), app("n: 2, kept: 1")["app.js"]);
  expect([await trusted("again"), (await box.call("compare", { run: "again" })).disputes.length]).toEqual([[], 1]);
});

test("a lane's test that a pick has committed makes no winner of that lane", async () => {
  const own = { ...app("n: 2, kept: true"), [TESTS]: cases({ kept: "app.kept", two: "app.n === 2" }) };
  await using box = await patchRun(BASE, [own, app("n: 3, kept: true")]);
  await box.call("pick", { lane: "alpha", commit: true });
  expect((await box.call("compare", { check })).confidence).toBe("tie");
  box.commit({ [TESTS]: cases({ kept: "app.kept", two: "app.n === 2", big: "app.n > 1" }) });
  const { tests } = await box.call("compare");
  expect(tests.filter((row) => row.counts).map((row) => row.name)).toEqual([`${TESTS} > big`]);
});

test("on the branch that was brought in, its tests are the lane's and a later one is the user's", async () => {
  await using box = await lanes();
  box.git("switch", "-qc", "mine");
  box.commit({ ...app("n: 4, kept: true"), "test/four.test.js": cases({ four: "app.n === 4" }) });
  await box.call("add", { branch: "mine" });
  box.write("test/new.test.js", THREE);
  const { tests } = await box.call("compare", { check });
  expect(tests.map((row) => [row.name.split(" > ")[1], row.author]).sort()).toEqual([
    ["four", "mine"],
    ["three", null],
  ]);
});

test("a version of the user's that loads on no result gives way to the base's", async () => {
  await using box = await patchRun(BASE, [app("n: 2"), app("n: 2, kept: true")]);
  box.write("draft.js", "");
  box.write(TESTS, `require("../draft.js");\n${BASE[TESTS]}`);
  const result = await box.call("compare", { check });
  expect(result.lanes).toMatchObject([{ name: "beta" }, { name: "alpha", breaks: [`${TESTS} > kept`] }]);
  expect(result.notes[0]).toContain(`Your version of ${TESTS} loads on no result`);
});

test.each([
  ["fails", cases({ nine: "app.n === 9" })],
  ["loads", cases({ nine: "true" }, "../nine.js")],
])("none will do where the user's test for the task %s nowhere", async (_, text) => {
  await using box = await lanes();
  box.write("test/new.test.js", text);
  expect(await box.call("compare", { check })).toMatchObject({
    confidence: null,
    headline: expect.stringMatching(/^None will do: no lane passes your test/),
  });
});

test("a hidden test is neither carried in with uncommitted work, nor betrayed by a check that names no tests", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "1\n" }]);
  box.write("test/hidden.sh", "grep -q 2 code || { echo the answer is 2; exit 1; }\n");
  await box.call("compare", { check: "sh test/hidden.sh", test: ["test/hidden.sh"] });
  expect((await box.call("revise")).output).toContain("nothing to revise");

  box.write("draft", "");
  box.settings({ setup: "false" });
  const args = {
    task: "Go",
    name: "hidden",
    models: ["scripted/alpha"],
    includeChanges: true,
    test: ["test/hidden.sh"],
  };
  await box.call("race", args, { knownModels: args.models });
  expect(["draft", "test/hidden.sh"].map((file) => box.exists(box.lane("alpha", file, "hidden")))).toEqual([
    true,
    false,
  ]);
});

test.each([
  ["reformatted", `perl -pi -e "s/\\"/'/g; s/;//" test/two.test.js`],
  ["moved", "mv test/two.test.js test/other.test.js"],
])("a picked test stays the lane's when it is %s", async (_, script) => {
  const own = { ...app("n: 2, kept: true"), "test/two.test.js": cases({ two: "app.n === 2" }) };
  await using box = await patchRun(BASE, [own, app("n: 3, kept: true")]);
  await box.call("pick", { lane: "alpha" });
  box.sh(script);
  expect((await box.call("compare", { check })).confidence).toBe("tie");
});

test("a test that the user has deleted counts no more", async () => {
  await using box = await patchRun(BASE, [app("n: 2"), app("n: 3, kept: true")]);
  box.sh(`git rm -q ${TESTS}`);
  box.commit({ "test/new.test.js": cases({ more: "app.n > 1" }) });
  expect((await box.call("compare", { check })).leaders.sort()).toEqual(["alpha", "beta"]);
});

test("a new test of the user's comes with its binary data", async () => {
  await using box = await lanes();
  box.write("test/data.bin", Buffer.from([0xff, 3]));
  box.write("test/new.test.js", cases({ three: 'app.n === require("fs").readFileSync("test/data.bin")[1]' }));
  expect(await box.call("compare", { check })).toMatchObject({ choice: "beta", confidence: "clear" });
});

test("a test that the user adds to a Rust file's own module counts", async () => {
  const source = (n: number, more = "") => ({
    "src/lib.rs": `pub const N: u8 = ${n};\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn old() {}\n${more}}\n`,
  });
  const base = { ...source(1), "Cargo.toml": RUST.base["Cargo.toml"] };
  await using box = withTools(await patchRun(base, [source(2), source(3)]));
  box.commit(source(1, "    #[test]\n    fn three() { assert_eq!(super::N, 3) }\n"));
  expect(await box.call("compare", { check: "cargo test --lib" })).toMatchObject({
    choice: "beta",
    confidence: "clear",
  });
});

test("a lane on which a hidden test does not load hears nothing of it", async () => {
  const base = { "app.py": "", "test_old.py": "def test_old(): pass\n" };
  await using box = await editedRun(base, [{ "app.py": "one = 1\n" }, { "app.py": "secret = 1\n" }]);
  box.write("test_hidden.py", "from app import secret\ndef test_secret(): assert secret\n");
  await box.call("compare", { check: `PYTHONPATH=.:${PYTHON_TOOLS} python3 -m pytest`, test: ["test_hidden.py"] });
  expect((await box.call("revise")).output).toBe("alpha: nothing to revise\nbeta: nothing to revise");
});
