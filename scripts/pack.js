// Makes the publishable tarballs from binaries that are already built.

import {
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt, ROOT, run } from "./shell.js";

/** @param {string} folder */
const manifestIn = (folder) => JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"));

/** Each platform's manifest, by the name of its folder in npm/. @type {Record<string, any>} */
export const PLATFORMS = Object.fromEntries(
  readdirSync(join(ROOT, "npm")).map((name) => [name, manifestIn(`npm/${name}`)]),
);

const main = manifestIn(".");

/** The clone's own remote, as a web address without any password. npm's page and provenance both need it. */
export function repositoryUrl() {
  const remote = String(attempt(["git", "remote", "get-url", "origin"], { stdio: "pipe" }).stdout).trim();
  const [, host, path] = remote.match(/^(?:\w+:\/\/(?:[^/]*@)?|\w+@)([\w.-]+)[:/](.+?)(?:\.git)?$/) ?? [];
  return host && `git+https://${host}/${path}.git`;
}

const url = repositoryUrl();
const shared = { version: main.version, repository: url && { type: "git", url } };

/** @param {object} manifest @param {(stage: string) => void} fill @param {string} destination */
function pack(manifest, fill, destination) {
  const stage = mkdtempSync(join(tmpdir(), "multi-model-pack-"));
  fill(stage);
  copyFileSync(join(ROOT, "LICENSE"), join(stage, "LICENSE"));
  writeFileSync(join(stage, "package.json"), JSON.stringify({ ...manifest, ...shared }, null, 2));
  mkdirSync(destination, { recursive: true });
  const name = run(["npm", "pack", "--silent", "--pack-destination", destination], { cwd: stage, stdio: "pipe" });
  rmSync(stage, { recursive: true });
  return join(destination, name);
}

/** @param {string} platform @param {string} binary @param {string} destination */
export function packPlatform(platform, binary, destination) {
  const manifest = { ...PLATFORMS[platform], rustTarget: undefined };
  return pack(manifest, (stage) => copyFileSync(binary, join(stage, manifest.main)), destination);
}

/** The platform packages join only here: until they are published, they would break `npm ci`. @param {string} destination */
export function packMain(destination) {
  /** @type {string[]} */
  const files = main.files.filter((/** @type {string} */ file) => file !== "*.node");
  const optionalDependencies = Object.fromEntries(Object.values(PLATFORMS).map(({ name }) => [name, main.version]));
  const manifest = { ...main, files, optionalDependencies, scripts: undefined, devDependencies: undefined };
  /** @param {string} stage */
  const fill = (stage) => {
    for (const file of [...files, "README.md"]) cpSync(join(ROOT, file), join(stage, file), { recursive: true });
  };
  return pack(manifest, fill, destination);
}
