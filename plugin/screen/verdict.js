// A comparison as a panel: the screen that a terminal shows, with keys in place of its commands.

import { hasAgent, showLane } from "./lane.js";
import { linesOf, meanwhile, toned } from "./lines.js";

/** @typedef {import("../../index.js").Comparison & { output: string }} Comparison */

/** @param {Comparison} comparison */
const isSure = ({ confidence }) => confidence === "clear" || confidence === "judged";

/** The first paragraph is the outcome. @param {Comparison} comparison */
function screenOf(comparison) {
  const [outcome, ...rest] = comparison.output.split("\n\n");
  return [...linesOf(outcome, isSure(comparison) ? "good" : "warning"), [], ...linesOf(rest.join("\n\n"))];
}

/**
 * Returns whether the user asked for the run's menu.
 * @param {import("./run.js").RunActions} actions
 */
export async function showVerdict(actions) {
  const { surface, monitor } = actions;
  /** @type {Comparison & { ok: boolean }} */
  let comparison = await meanwhile(surface, "Verdict", "Comparing the lanes…", monitor.conclude(actions.id));
  if (!comparison) return false;
  /** @param {string} verb @param {object} args */
  const renew = async (verb, args) => {
    if (!(await actions.work(verb, args)).ok) return;
    // Its text is the screen without commands.
    const result = await monitor.conclude(actions.id);
    if (!result.ok) return;
    comparison = result;
    await monitor.tell(actions.id, result.headline, `has a new verdict.\n\n${result.output}`);
  };

  /** One at a time, whole, until the user rules on one or leaves. */
  const settle = async () => {
    const { disputes } = comparison;
    for (let place = 0; ; place++) {
      const { number, text } = disputes[place % disputes.length];
      /** @type {{ key: string, label: string, value: object }[]} */
      const keys = [
        { key: "r", label: "right", value: { right: true } },
        { key: "w", label: "wrong", value: { wrong: true } },
        ...(disputes.length > 1 ? [{ key: "n", label: "next dispute", value: {} }] : []),
      ];
      const lines = [...linesOf(text), [], [toned("plain", "Does the task ask for what this test demands?", true)]];
      const ruling = await surface.panel({ title: `Disputes · ${comparison.name}`, lines, keys });
      if (!ruling) return;
      if (Object.keys(ruling).length > 0) return renew("rule", { number, ...ruling });
    }
  };

  while (comparison.ok) {
    const { name, disputes, lanes, judge, answers } = comparison;
    // Where the order is only a guess, the lane that the user has had improved comes first.
    const best = lanes.find(({ earlier }) => earlier && !isSure(comparison)) ?? lanes[0];
    const first = best.name;
    const second = lanes.find((lane) => lane.name !== first && !lane.sameAs)?.name;

    /** @type {{ key: string, label: string, value: "menu" | (() => Promise<unknown> | unknown) }[]} */
    const keys = [];
    if (disputes.length > 0) keys.push({ key: "s", label: "settle a dispute", value: settle });
    if (answers) keys.push({ key: "e", label: "read the answers", value: () => actions.read("The answers", "read") });
    else {
      const title = second ? `From ${second} to ${first}` : `${first}'s diff`;
      const sides = second ? { lane: second, other: first } : { lane: first };
      keys.push({
        key: "d",
        label: second ? `diff with ${second}` : "diff",
        value: () => actions.read(title, "diff", sides),
      });
      keys.push({ key: "p", label: `pick ${first}`, value: () => actions.pick(first) });
      if (hasAgent(best)) keys.push({ key: "r", label: `improve ${first}`, value: () => actions.revise(first) });
    }
    if (comparison.isVisual) keys.push({ key: "v", label: "previews", value: () => actions.preview() });
    keys.push({ key: "o", label: "open in a browser", value: () => actions.openPage() });
    if (!judge && !isSure(comparison) && second) {
      keys.push({
        key: "j",
        label: "judge",
        value: async () => (await actions.confirmJudge()) && renew("compare", { judge: "auto" }),
      });
    }
    const all = actions.entry?.run.lanes ?? [];
    const unfinished = all.findIndex(({ state }) => state === "failed");
    if (unfinished >= 0) {
      keys.push({ key: "f", label: `why ${all[unfinished].name} ended`, value: () => showLane(actions, unfinished) });
    }
    keys.push({ key: "a", label: "all details", value: () => actions.read(name, "compare", { details: true }) });
    keys.push({ key: "m", label: "more", value: "menu" });

    const title = ["Verdict", name, actions.entry?.hasPick && actions.entry.verdict].filter(Boolean).join(" · ");
    const step = await surface.panel({ title, lines: screenOf(comparison), keys, isWide: true });
    if (!step || step === "menu") return step === "menu";
    if ((await step()) === "done") return false;
  }
  return true;
}
