// One cycle of the crash sweep. `npm run test:sweep` has the others.

import { test } from "bun:test";
import { cleanWithEachFault, FAULTS } from "../rig/saboteur.ts";

test("a clean that is killed after any of its commands loses no work", () =>
  cleanWithEachFault(FAULTS["has just run as its caller is killed"]));
