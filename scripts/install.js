// Makes this clone the user's `multi-model` and their opencode's plugin. With `--undo`, takes both back.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { native } from "../lib/native.js";
import { ROOT, stop } from "./shell.js";

const words = process.argv.slice(2);
if (words.some((word) => word !== "--undo")) stop("The only option is --undo.");
const isWanted = words.length === 0;

const COMMAND = join(ROOT, "bin/multi-model.js");
const SETTINGS = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
/** npm puts folders of its own in front. */
const PATH = (process.env.PATH ?? "").split(delimiter).filter((folder) => !folder.includes("node_modules"));
/** In order of preference. */
const BIN_FOLDERS = [
  ...[".local/bin", "bin", ".cargo/bin"].map((folder) => join(homedir(), folder)),
  dirname(process.execPath),
];

/** @typedef {{ words: string, apply(): void }} Change */

/** @param {string} folder */
const isOnPath = (folder) => PATH.some((listed) => resolve(listed) === folder);
/** @param {string} link */
const isOurs = (link) => fs.existsSync(link) && fs.realpathSync(link) === fs.realpathSync(COMMAND);

/** @returns {Change[]} */
function changesToPath() {
  const ours = BIN_FOLDERS.map((folder) => join(folder, "multi-model")).filter(isOurs);
  if (!isWanted) return ours.map((link) => ({ words: `Removed ${link}.`, apply: () => fs.rmSync(link) }));
  if (ours.length > 0) return [];
  const isUsers = (/** @type {string} */ folder) =>
    folder.startsWith(homedir()) || fs.statSync(folder).uid === process.getuid?.();
  const folder = BIN_FOLDERS.filter(isOnPath).find(isUsers) ?? BIN_FOLDERS[0];
  const link = join(folder, "multi-model");
  if (fs.lstatSync(link, { throwIfNoEntry: false })) stop(`${link} is not from this clone. Remove it, then try again.`);
  const apply = () => {
    fs.mkdirSync(folder, { recursive: true });
    fs.symlinkSync(COMMAND, link);
  };
  return [{ words: `Linked ${link} to this clone.${isOnPath(folder) ? "" : ` Add ${folder} to your PATH.`}`, apply }];
}

/** @param {string} name Without its ending. @param {string} entry @returns {Change[]} */
function changesToList(name, entry) {
  const [json, jsonc] = ["json", "jsonc"].map((ending) => join(SETTINGS, `${name}.${ending}`));
  const existing = [jsonc, json].filter(fs.existsSync);
  return (isWanted ? [existing[0] ?? json] : existing).flatMap((file) => {
    const text = existing.includes(file) ? fs.readFileSync(file, "utf8") : "";
    const edited = edit(file, text, entry);
    const apply = () => {
      // The file may be a link to the user's dotfiles, and so is written in place.
      fs.mkdirSync(SETTINGS, { recursive: true });
      fs.writeFileSync(file, edited);
    };
    return edited === text
      ? []
      : [{ words: `${isWanted ? "Added the plugin to" : "Took the plugin out of"} ${file}.`, apply }];
  });
}

/** @param {string} file @param {string} text @param {string} entry @returns {string} */
function edit(file, text, entry) {
  try {
    return native().withPlugin(text, entry, isWanted);
  } catch (error) {
    return stop(`${file}: ${/** @type {Error} */ (error).message}. Nothing was changed; mend it, then try again.`);
  }
}

const version = spawnSync("opencode", ["--version"], {
  encoding: "utf8",
  env: { ...process.env, PATH: PATH.join(delimiter) },
});
// opencode 1 draws only for a plugin that is in a second list.
const hasSecondList = !isWanted || version.stdout?.startsWith("1.");
const changes = [
  ...changesToPath(),
  ...changesToList("opencode", join(ROOT, "plugin")),
  ...(hasSecondList ? changesToList("tui", join(ROOT, "plugin/tui.js")) : []),
];
for (const { words, apply } of changes) {
  apply();
  console.log(words);
}
if (changes.length === 0) console.log("Nothing needed changing.");
if (isWanted)
  console.log(
    "Restart opencode, and type /race and a task. Keep this clone where it is.\nTo undo this: npm run setup -- --undo",
  );
