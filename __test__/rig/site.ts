// A small web project, and three ways of giving it a dark mode.

import { join } from "node:path";
import { ROOT } from "./programs.ts";

const STYLE = `body { margin: 0; padding: 3rem; font: 28px/1.5 "DejaVu Sans", sans-serif; background: #fff; color: #222 }
li { margin: 1rem 0; padding: 1rem 1.5rem; list-style: none; border-radius: 12px; background: #eef2f7 }
ul { padding: 0 }
`;
const SCRIPT = `import "./style.css";
document.querySelector("ul").innerHTML = ["Buy flour", "Feed the starter", "Bake"].map((one) => \`<li>\${one}</li>\`).join("");
`;

export const TASK = "Add a dark mode that follows the system's setting.";

export const SITE = {
  ".gitignore": "node_modules\n",
  "package.json": '{ "name": "list", "scripts": { "dev": "vite --host" }, "devDependencies": { "vite": "*" } }\n',
  "index.html": '<!doctype html><h1>Today</h1><ul></ul><script type="module" src="/main.js"></script>\n',
  "main.js": SCRIPT,
  "style.css": STYLE,
};

const dark = (rules: string) => `${STYLE}@media (prefers-color-scheme: dark) { ${rules} }\n`;

/** alpha's rule matches nothing, beta's works, and gamma's leaves pale text on pale cards and throws. */
export const DARK_MODES = [
  { "style.css": `${STYLE}.dark body { background: #111; color: #eee }\n` },
  { "style.css": dark("body { background: #14171c; color: #e8ebef } li { background: #262c36 }") },
  { "style.css": dark("body { background: #000; color: #fff }"), "main.js": `${SCRIPT}toggle.onclick = null;\n` },
];

/** Puts the real Vite where an install would. */
export const INSTALL = `mkdir -p node_modules/.bin && ln -sf '${join(ROOT, "node_modules/vite/bin/vite.js")}' node_modules/.bin/vite`;
