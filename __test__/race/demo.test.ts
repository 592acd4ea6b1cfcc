import { expect, test } from "bun:test";
import { join } from "node:path";

test("the demo goes from race through the table of differences to clean, and brings the winner home", async () => {
  const demo = Bun.spawn([process.execPath, join(import.meta.dirname, "../demo.ts")]);
  expect(await demo.stdout.text()).toMatch(
    /beta wins.*WHERE THEY DIFFER.*gamma: cleaned.* M posts.js\n\?\? test\/slug.test.js\n$/s,
  );
  expect(await demo.exited).toBe(0);
});
