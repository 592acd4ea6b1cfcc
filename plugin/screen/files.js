// Before a pick: which of the lane's files, and whether to commit them.

import { linesOf, plain } from "./lines.js";

/**
 * Returns the pick's further arguments, or undefined if the user gave up.
 * @param {import("./run.js").RunActions} actions @param {string} lane
 */
export async function chooseFiles(actions, lane) {
  const { surface } = actions;
  /** @type {import("../../index.js").Picked & { ok: boolean }} */
  const { ok, files, strays } = await actions.work("pick", { lane, conflicts: true, dryRun: true });
  if (!ok) return;
  const unticked = new Set(strays.length < files.length ? strays : []);
  /** @param {string} file */
  const row = (file) => `[${unticked.has(file) ? " " : "x"}] ${plain(file)}`;

  const tick = async () => {
    for (let place = 0; ; ) {
      const options = files.map((file, value) => ({ title: row(file), value }));
      const chosen = await surface.select("Enter ticks or unticks, and Esc goes back", options, place);
      if (chosen === undefined) return;
      place = chosen;
      if (!unticked.delete(files[place])) unticked.add(files[place]);
    }
  };
  for (;;) {
    const keys = [
      { key: "return", label: "pick", value: "pick" },
      { key: "c", label: "pick and commit", value: "commit" },
      { key: "f", label: "choose files", value: "files" },
    ];
    const lines = linesOf(files.map(row).join("\n") || "Your checkout has these files already.");
    const step = await surface.panel({ title: `Pick ${lane}`, lines, keys });
    if (!step) return;
    const paths = [...unticked].map((file) => `:(exclude,top,literal)${file}`);
    if (step !== "files") return { commit: step === "commit", paths: paths.length > 0 ? [":/", ...paths] : [] };
    await tick();
  }
}
