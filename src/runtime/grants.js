// "Always allow". The run keeps each request that was granted so, and another is allowed if it is of the same kinds.

import fs from "node:fs";
import { runBrief } from "./brief.js";

/** They run a script or a module, whose name is part of the kind. */
const RUNNERS = /^((npm|pnpm|yarn|bun|uv|poetry) (run|exec|dlx|x)|python3? -m) /;
/** What these do lies in their arguments, so only the very same line is allowed again. */
const OPEN_ENDED =
  /^(\w+=|(\S*\/)?(rm|mv|cp|dd|chmod|chown|kill|pkill|sudo|env|eval|exec|xargs|find|sed|awk|time|timeout|nohup|nice|command|curl|wget|ssh|git push|gh|docker|kubectl|aws|gcloud|az|terraform) )/;
/** They only shorten what another command prints. */
const FILTERS = /\| *(head|tail|wc|grep)\b[^|;&\n]*/g;
/** Text in which the shell runs nothing. */
const QUOTED = /'[^']*'|"[^"$`\\]*"/g;
/** Not a hidden folder or file at the top, where agents keep their permissions. */
const IN_THE_LANE = /^(?![./~])(?!.*\/\.\.(\/|$))/;

/** A kind for each command of a line, or none where only the very same line will do. @param {string} line */
function kindsOfLine(line) {
  const bare = line.replace(QUOTED, "''").replace(/ 2> ?(&1|\/dev\/null)(?=$|[ |;])/g, "");
  if (/[<>`$()&\\"]/.test(bare.replaceAll("&&", ""))) return;
  const commands = bare
    .replaceAll("||", ";")
    .replace(FILTERS, "")
    .split(/&&|[;|\n]/)
    .map((command) => command.trim());
  const kinds = [];
  for (const command of commands.filter(Boolean)) {
    const words = command.split(/ +/).slice(0, RUNNERS.test(command) ? 3 : 2);
    const isPlain = !OPEN_ENDED.test(command) && /(^| )\w[\w./:@-]*$|^mkdir /.test(words.join(" "));
    if (!isPlain && command.includes("'")) return;
    kinds.push(isPlain ? `shell: ${words.join(" ")} …` : `shell: ${command}`);
  }
  return kinds;
}

/** `text` is a request as `status` shows it, such as "shell: npm test". @param {string} text */
export function kindsOf(text) {
  const [, tool, subject] = text.match(/^([^:]*): (.*)$/s) ?? ["", text, ""];
  if (tool === "shell" || tool === "bash") return kindsOfLine(subject) ?? [`shell: ${subject}`];
  if (tool === "edit") return subject.split(", ").map((file) => (IN_THE_LANE.test(file) ? "edit" : `edit: ${file}`));
  if (/^https?:/.test(subject) && URL.canParse(subject)) return [`${tool.toLowerCase()}: ${new URL(subject).origin}`];
  return [tool.startsWith("mcp__") ? tool : text];
}

/** @param {string} text */
export function grant(text) {
  fs.appendFileSync(runBrief().grants, `${JSON.stringify(text)}\n`);
}

/** @param {string} text */
export function isGranted(text) {
  const file = runBrief().grants;
  const lines = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  const granted = new Set(lines.flatMap((line) => kindsOf(JSON.parse(line))));
  const kinds = kindsOf(text);
  return kinds.length > 0 && kinds.every((kind) => granted.has(kind));
}
