// Publishes the platforms' tarballs that it is given, and then the package that needs them. With `--stage` they wait
// for the owner's approval instead. What is already out is passed over, so it can be run again after a failure.

import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { PLATFORMS, packMain, repositoryUrl } from "./pack.js";
import { attempt, ROOT, run, stop } from "./shell.js";

const { values, positionals } = parseArgs({ options: { stage: { type: "boolean" } }, allowPositionals: true });
const publish = values.stage ? ["npm", "stage", "publish"] : ["npm", "publish"];
const binaries = positionals.map((file) => resolve(file));
const wanted = Object.keys(PLATFORMS).length;
if (binaries.length !== wanted) stop(`Give a tarball for each of the ${wanted} platforms.`);
if (!repositoryUrl()) stop("Publish from a clone whose `origin` is the public repository: npm's page links to it.");

for (const tarball of [...binaries, packMain(join(ROOT, "dist"))]) {
  const { name, version } = JSON.parse(run(["tar", "-xzOf", tarball, "package/package.json"], { stdio: "pipe" }));
  const { stdout } = attempt(["npm", "view", `${name}@${version}`, "version"], { stdio: "pipe" });
  if (String(stdout).trim() === version) console.log(`${name} ${version} is already out.`);
  else run([...publish, tarball, "--access", "public"]);
}
