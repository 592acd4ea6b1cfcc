// /lanes: opens on whatever needs the user, and otherwise on the run's menu.

import { activityOf, showLane } from "./lane.js";
import { meanwhile, plain } from "./lines.js";
import { RunActions } from "./run.js";
import { showVerdict } from "./verdict.js";

/** @typedef {import("../../index.js").RunOverview} RunOverview */
/** @typedef {import("./types.js").Choice<() => Promise<unknown>>} Step */

/** @param {import("./monitor.js").Monitor} monitor */
export async function lanes(monitor) {
  const looking = monitor.refresh().then((trouble) => ({ trouble }));
  const seen = await meanwhile(monitor.surface, "Lanes", "Looking at the runs…", looking);
  if (!seen) return;
  const { trouble } = seen;
  const { surface, runs, cleaned } = monitor;
  if (trouble) surface.toast(plain(trouble), "error");
  if (runs.length === 0) {
    if (cleaned)
      await new RunActions(monitor, cleaned.id).offerWayBack(`${cleaned.name} has been cleaned`, cleaned.hasPick);
    else if (!trouble) surface.toast("There is no run here. /race starts one.", "info");
    return;
  }

  const options = runs.map((entry) => ({
    title: entry.run.name,
    description: entry.verdict ?? undefined,
    value: entry,
  }));
  const chosen = runs.length === 1 ? runs[0] : await surface.select("Runs", options);
  if (!chosen) return;
  const actions = new RunActions(monitor, chosen.run.id);
  const asking = chosen.run.lanes.findIndex(({ asked }) => asked);
  if (asking >= 0 && (await showLane(actions, asking)) === "done") return;
  if (chosen.hasVerdict && !isAway(actions, chosen) && !(await showVerdict(actions))) return;

  for (let { entry } = actions; entry; { entry } = actions) {
    const title = entry.verdict ? `${entry.run.name}: ${entry.verdict}` : entry.run.name;
    const step = await surface.select(title, menu(actions, entry));
    if (!step || (await step()) === "done") return;
  }
}

/** Whether the user is looking at a lane's conversation. @param {RunActions} actions @param {RunOverview} entry */
const isAway = ({ surface }, { conversations }) => conversations.includes(surface.conversation() ?? "");

/** @param {RunActions} actions @param {RunOverview} entry @returns {Step[]} */
function menu(actions, entry) {
  const { run, winner, hasPick, origin } = entry;
  /** @type {Step[]} */
  const steps = [];
  if (origin && isAway(actions, entry)) {
    const goBack = async () => {
      actions.surface.open?.(origin);
      return "done";
    };
    steps.push({ title: "Back to my conversation", value: goBack });
  }
  for (const [index, lane] of run.lanes.entries()) {
    const title = lane.name === winner ? `${lane.name} (winner)` : lane.name;
    steps.push({ title, footer: activityOf(lane), category: "Lanes", value: () => showLane(actions, index) });
  }
  const ofRun = [
    { title: "See the verdict", value: async () => ((await showVerdict(actions)) ? undefined : "done") },
    { title: "Revise: send the lanes their failures", value: () => actions.act("revise") },
    { title: "Add a model", value: () => actions.add() },
    ...(hasPick ? [{ title: "Undo the last pick", value: () => actions.undo() }] : []),
    { title: "Stop the agents", value: () => actions.stop() },
    { title: "Resume the agents", value: () => actions.act("resume") },
    { title: "Clean: put the run away", value: () => actions.clean() },
  ];
  return [...steps, ...ofRun.map((step) => ({ ...step, category: "Run" }))];
}
