// The command that undoes what set-up made outside a worktree.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { editedRun, fingerprint } from "../rig/state.ts";

const log = (verb: string) => `echo ${verb} $MULTI_MODEL_LANE >>$HOME/log`;

test("it runs once in each worker and each lane, while what set-up started still runs", async () => {
  await using box = await editedRun({ app: "" }, [{ app: "alpha\n" }, { app: "beta\n" }]);
  const setup = `${log("up")}; sleep 600 >/dev/null 2>&1 & echo $! >$HOME/$MULTI_MODEL_LANE`;
  box.settings({
    setup,
    teardown: `[ ! -e $HOME/$MULTI_MODEL_LANE ] || kill $(cat $HOME/$MULTI_MODEL_LANE) && ${log("down")}`,
  });
  await box.call("compare", { check: "true", jobs: 1 });
  const logged = () => box.read(join(box.home, "log")).trim().split("\n");
  expect(logged()).toEqual(["up check-01", "down check-01"]);
  await box.call("clean");
  expect(logged().slice(2).sort()).toEqual(["down alpha", "down beta"]);
});

test("one that destroys work and fails loses nothing, and shows no secret", async () => {
  await using box = await editedRun({ app: "", other: "" }, [{ app: "edited\n", other: null, "new/file": "new\n" }]);
  const before = fingerprint(box, box.lane("alpha")).files;
  box.settings({ teardown: "git checkout -q app; git clean -qfd; echo no database for $API_KEY; exit 4" });
  const cleaned = await box.call("clean", {}, { env: { API_KEY: "hunter2hunter2" } });
  expect([cleaned.ok, cleaned.notes[0]]).toEqual([
    true,
    "The teardown failed in alpha: exit status 4\nno database for [hidden]",
  ]);
  await box.call("restore");
  expect(fingerprint(box, box.lane("alpha")).files).toEqual(before);
});

test("a project's is not run until it is allowed or committed, and the run is cleaned all the same", async () => {
  await using box = await editedRun({ app: "" }, [{}]);
  box.write(".opencode/multi-model.json", JSON.stringify({ teardown: log("down") }));
  const cleaned = await box.call("clean");
  expect([cleaned.ok, cleaned.notes[0]]).toEqual([
    true,
    expect.stringMatching(/^No teardown was run.*teardown: echo/s),
  ]);
  expect(box.exists(join(box.home, "log"))).toBe(false);

  await box.call("restore");
  box.commit({});
  box.write(".opencode/multi-model.json", JSON.stringify({ teardown: log("down"), checkTimeout: 5 }));
  await box.call("clean");
  expect(box.read(join(box.home, "log"))).toBe("down alpha\n");
});
