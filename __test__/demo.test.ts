import { expect, test } from "bun:test";
import { join } from "node:path";

test("the demo goes from race through a ruling to clean, and brings the whole fix home", async () => {
  const demo = Bun.spawn([process.execPath, join(import.meta.dirname, "demo.ts")]);
  expect(await demo.stdout.text()).toMatch(
    /Your call.*Dispute 1: .*beta wins.*gamma: cleaned.* M median.js\n M test\/median.test.js\n$/s,
  );
  expect(await demo.exited).toBe(0);
});
