// What the addon has told this package about its run, and the files through which the two talk.

import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** @param {string} file */
export const readJson = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : undefined);

/**
 * In one step, so that a reader never meets half. Says whether it could: a full disk must not take an agent down.
 * @param {string} file @param {string} text
 */
export function replace(file, text) {
  try {
    fs.writeFileSync(`${file}.new`, text);
    fs.renameSync(`${file}.new`, file);
    return true;
  } catch {
    return false;
  }
}

/** Read each time, since `resume` may have raised the caps. @returns {import("./types.js").RunBrief} */
export const runBrief = () => readJson(fileURLToPath(new URL("brief.json", import.meta.url)));

/** The lane that holds this folder. @param {string} folder */
export function laneAt(folder) {
  const { run, lanes } = runBrief();
  return lanes[path.relative(run, fs.realpathSync(folder)).split(path.sep)[0]];
}
