// Where the real programs are.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { platform } from "../../lib/native.js";

export const ROOT = join(import.meta.dirname, "../..");
export const COMMAND = join(ROOT, "bin/multi-model.js");
export const AGENT_PACKAGES = join(ROOT, "__test__/programs/node_modules");
export const VERSIONS = [1, 2] as const;

/** Slow variations on a case that always runs. `npm run test:long` adds them. */
export const inLongRun = <Case>(...cases: Case[]) => (process.env.LONG_RUN ? cases : []);

/** opencode 1 is slow to start, so some scenarios meet it only in the long run. */
export const MAINLY_2 = [2, ...inLongRun(1)] as const;

export function program(name: string) {
  const path = Bun.which(name);
  if (!path) throw new Error(`${name} is not installed; \`npm test\` installs it`);
  return path;
}

/** Both packages call their command `opencode`, so each is taken from its platform package. */
export function opencodeBinary(version: 1 | 2) {
  const name = `${version === 1 ? "opencode" : "@opencode/cli"}-${platform().replace("-gnu", "")}`;
  const path = join(AGENT_PACKAGES, name, "bin/opencode");
  if (!existsSync(path)) throw new Error(`${path} is missing; \`npm test\` installs it`);
  return path;
}
