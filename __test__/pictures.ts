// Makes the manual's pictures from a real race in opencode 2, and from real Vite and Chromium. Only the models are scripted.

import fs from "node:fs";
import { join } from "node:path";
import { openBrowser } from "./rig/browser.ts";
import { usePlugin } from "./rig/host.ts";
import { ROOT } from "./rig/programs.ts";
import { Sandbox } from "./rig/sandbox.ts";
import { openScreen } from "./rig/screen.ts";
import * as site from "./rig/site.ts";
import { patchRun } from "./rig/state.ts";
import { BASE, racing, TASK } from "./rig/usual.ts";

const [COLUMNS, ROWS, CELL] = [110, 42, { width: 9, height: 18 }];

/** What `capture-pane -e` prints, for a program that uses only 24-bit colours and bold. */
function asHtml(captured: string) {
  const style = { color: "#eee", background: "#0a0a0a", "font-weight": "normal" };
  const pieces = captured.split("\x1b[").map((piece, index) => {
    const [, codes, text] = index === 0 ? ["", "", piece] : piece.match(/^([\d;]*)m(.*)$/s);
    const [first, , ...rgb] = codes.split(";");
    if (first === "38") style.color = `rgb(${rgb})`;
    if (first === "48") style.background = `rgb(${rgb})`;
    if (first === "0" || first === "1") style["font-weight"] = first === "1" ? "bold" : "normal";
    const css = Object.entries(style).map((pair) => pair.join(":"));
    return [...text].map((cell) =>
      cell === "\n" ? "<br>" : `<i style="${css.join(";")}">${Bun.escapeHTML(cell)}</i>`,
    );
  });
  const cell = `display:inline-block;width:${CELL.width}px;height:${CELL.height}px;font-style:normal;vertical-align:top`;
  const body = `margin:0;background:#0a0a0a;font:15px/${CELL.height}px "DejaVu Sans Mono",monospace;white-space:pre`;
  return `<meta charset="utf-8"><style>body{${body}}i{${cell}}</style>${pieces.flat().join("")}`;
}

await using box = new Sandbox({ version: 2, files: BASE, script: racing });
usePlugin(box, join(ROOT, "plugin"));
const user = await openScreen(box, COLUMNS, "COLORTERM=truecolor opencode", ROWS);
await user.command("/race", "Race several", TASK);
for (const model of ["alpha", "beta", "gamma"]) {
  await user.choose(`scripted/${model}`);
  await user.sees(`[x] scripted/${model}`);
}
await user.choose("Go on");
await user.use("enter", "launch");
await user.sees("Finish it in /lanes");
await box.until(() => !box.screen("user").includes("Finish it in /lanes"));
await user.command("/lanes", "See and finish");
await user.sees("WHERE THEY DIFFER");
const screen = box.write("../screen.html", asHtml(box.tmux("capture-pane", "-epN", "-t", box.pane("user"))));

await using web = await patchRun(site.SITE, site.DARK_MODES, {}, { prompt: site.TASK });
web.settings({ setup: site.INSTALL });
const { html: page } = await web.call("compare", { screenshot: ["/"] });

await using browser = await openBrowser(box);
await browser.send("Emulation.setScrollbarsHidden", { hidden: true });
for (const [name, file, width, height] of [
  // The last two rows name the temporary folder.
  ["screen", screen, COLUMNS * CELL.width, (ROWS - 2) * CELL.height],
  ["page", page, 1280, 930],
] as const) {
  await browser.open(file, { width, height });
  fs.writeFileSync(join(ROOT, `docs/${name}.png`), await browser.screenshot());
}
