// One lane as a panel: how it stands, and a key for whatever comes next.

import { askCap, diffLines, linesOf, money, plain, shortened, toned } from "./lines.js";

/** @typedef {import("../../index.js").Lane} Lane */
/** @typedef {import("./run.js").RunActions} RunActions */
/** @typedef {{ key: string, label: string, value: () => Promise<unknown> }} Key */

/** In characters. */
const WORDS_SHOWN = 400;
/** @type {Record<string, [argument: string, title: string] | undefined>} */
const CAPS = {
  "cost-cap": ["maxCost", "Dollars that each lane may spend in all"],
  "time-cap": ["maxMinutes", "Minutes that each lane may work in all"],
};

/** @param {Lane} lane */
export const activityOf = ({ detail, state }) => (detail ?? state).replaceAll("-", " ");

/** @param {Lane} lane */
const isOver = ({ state }) => state === "failed" || state === "stopped";

/** @param {{ model: string }} lane */
export const hasAgent = ({ model }) => !/^(branch|patch):/.test(model);

/** @param {Lane} lane */
function linesFor(lane) {
  const { model, changes, cost, asked, error, note, lastWords } = lane;
  const size = changes?.files ? `+${changes.added} -${changes.removed}` : "no changes";
  const lines = [[toned("muted", [model, size, money(cost)].join(" · "))], []];
  if (asked) {
    const more = asked.following.length > 0 ? ` (${asked.following.length} more to come)` : "";
    return [
      ...lines,
      [toned("warning", asked.isPermission ? "It asks permission for" : `It asks${more}`)],
      ...linesOf(asked.text),
      ...(asked.diff ? diffLines(asked.diff) : []),
    ];
  }
  if (error) return [...lines, ...linesOf(error.message, "bad")];
  if (note) return [...lines, ...linesOf(note, "warning")];
  return [...lines, ...linesOf(shortened(lastWords ?? "It has said nothing yet.", WORDS_SHOWN))];
}

/** The keys that answer what the lane is waiting for. @param {RunActions} actions @param {Lane} lane @returns {Key[]} */
function answerKeys(actions, { name: lane, asked }) {
  if (!asked) return [];
  /** The panel stays, since another question may follow. @param {object} reply */
  const answer = (reply) => actions.work("answer", { lane, request: asked.id, ...reply });
  const inWords = async () => {
    const text = await actions.surface.prompt(asked.isPermission ? "Why not?" : "Your answer");
    if (text?.trim()) await answer({ text });
  };
  if (asked.isPermission) {
    return [
      { key: "y", label: "allow once", value: () => answer({ allow: true }) },
      { key: "a", label: "always, in every lane", value: () => answer({ always: true }) },
      { key: "n", label: "deny", value: () => answer({ deny: true }) },
      { key: "t", label: "deny, and say why", value: inWords },
    ];
  }
  return [
    ...asked.choices
      .slice(0, 9)
      .map((text, index) => ({ key: `${index + 1}`, label: plain(text), value: () => answer({ text }) })),
    { key: "t", label: "type an answer", value: inWords },
    { key: "n", label: "decline", value: () => answer({ deny: true }) },
  ];
}

/** @param {RunActions} actions @param {Lane} lane @param {string | null} conversation @returns {Key[]} */
function keysFor(actions, lane, conversation) {
  const { surface } = actions;
  const { name, state, detail, changes } = lane;
  const lanes = [name];
  const cap = CAPS[detail ?? ""];
  const keys = answerKeys(actions, lane);

  if (cap) {
    const raise = async () => {
      const limit = await askCap(surface, cap[1]);
      if (limit) return actions.act("resume", { lanes, [cap[0]]: limit });
    };
    keys.push({ key: "r", label: "raise the cap and go on", value: raise });
  } else if (isOver(lane))
    keys.push({
      key: "r",
      label: state === "failed" ? "retry" : "resume",
      value: () => actions.act("resume", { lanes }),
    });

  if (changes?.files) {
    keys.push({ key: "d", label: "diff", value: () => actions.read(`${name}'s diff`, "diff", { lane: name }) });
    keys.push({ key: "p", label: "pick", value: () => actions.pick(name) });
    if (hasAgent(lane) && state === "idle")
      keys.push({ key: "r", label: "improve it", value: () => actions.revise(name) });
    keys.push({ key: "i", label: "have another model improve it", value: () => actions.add(name) });
  }
  if (lane.lastWords)
    keys.push({
      key: "e",
      label: "whole answer",
      value: () => actions.read(`${name}'s answer`, "read", { lane: name }),
    });
  if (surface.open && conversation) {
    const open = async () => {
      surface.open?.(conversation);
      return "done";
    };
    keys.push({ key: "o", label: "open its conversation", value: open });
  }
  if (hasAgent(lane) && !isOver(lane)) {
    const followUp = async () => {
      const text = await surface.prompt(`Follow-up for ${name}`);
      if (text?.trim()) return actions.act("send", { text, lanes });
    };
    keys.push({ key: "f", label: "follow up", value: followUp });
    keys.push({ key: "s", label: "stop", value: () => actions.stop(name) });
  }
  return keys;
}

/** What would change the panel's keys. @param {Lane | undefined} lane */
const standingOf = (lane) => [lane?.state, lane?.detail, lane?.asked?.id].join();

/** @param {RunActions} actions @param {number} index @returns {Promise<"done" | undefined>} */
export async function showLane(actions, index) {
  const { surface, monitor } = actions;
  for (let { entry } = actions; entry; { entry } = actions) {
    const lane = entry.run.lanes[index];
    const keys = keysFor(actions, lane, entry.conversations[index]);
    let hasMoved = false;
    monitor.onRefresh = () => {
      hasMoved ||= standingOf(actions.entry?.run.lanes[index]) !== standingOf(lane);
      if (hasMoved) surface.close();
    };
    const step = await surface.panel({ title: `${lane.name} · ${activityOf(lane)}`, lines: linesFor(lane), keys });
    monitor.onRefresh = undefined;
    if (!step && !hasMoved) return;
    if ((await step?.()) === "done") return "done";
  }
}
