// Other languages' own tools, for the tests that run them.

import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ROOT } from "./programs.ts";
import type { Sandbox } from "./sandbox.ts";

/** Where `npm test` installs the packages of __test__/requirements.txt. */
export const PYTHON_TOOLS = join(ROOT, "target/python");

/** Lets a sandbox, whose home is empty, run uv and cargo. */
export function withTools(box: Sandbox) {
  fs.symlinkSync(join(PYTHON_TOOLS, "bin/uv"), join(box.bin, "uv"));
  box.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  return box;
}
