// The files that go with a task that was typed in opencode.

import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ text: string, files?: { uri: string, name?: string }[] }} Prompt */

/** A lane has its own copy of a folder, so only files are attached. @param {string} path */
const isFile = (path) => fs.existsSync(path) && fs.statSync(path).isFile();

/** What is written as `@path` and is there. @param {string} text @param {string} folder */
export function mentionedIn(text, folder) {
  const names = [...text.matchAll(/(?<=^|\s)@([^\s#]+?)(?=[.,;:!?)]*(?:#|\s|$))/g)].map(([, name]) => name);
  return names.map((name) => resolve(folder, name)).filter(isFile);
}

/** The prompt's files as paths. What was pasted is put in a private folder, until `discard`. @param {Prompt} prompt */
export function filesOf({ files = [] }) {
  /** @type {string | undefined} */
  let folder;
  const paths = files.map(({ uri, name }, index) => {
    if (uri.startsWith("file:")) return fileURLToPath(uri);
    folder ??= fs.mkdtempSync(join(tmpdir(), "multi-model-pasted-"));
    const path = join(folder, `${index + 1}-${basename(name ?? "pasted")}`);
    fs.writeFileSync(path, uri.slice(uri.indexOf(",") + 1), "base64");
    return path;
  });
  return { paths: paths.filter(isFile), discard: () => folder && fs.rmSync(folder, { recursive: true, force: true }) };
}
