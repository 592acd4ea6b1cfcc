// A comparison as a panel: the sentence, the lanes with their marks, and one dispute at a time.

import { isOver, showLane } from "./lane.js";
import { linesOf, money, plain, shortened, showText, toned } from "./lines.js";

/** @typedef {import("../../index.js").Comparison & { output: string }} Comparison */
/** @typedef {import("../../index.js").Compared} Compared */
/** @typedef {import("../../index.js").Dispute} Dispute */
/** @typedef {import("./types.js").Span} Span */

/** In characters and in lines. "All details" has the rest. */
const MESSAGE_SHOWN = 140;
const SOURCE_SHOWN = 12;

/** @param {Comparison} comparison */
const isSure = ({ confidence }) => confidence === "clear" || confidence === "judged";

/** @param {Comparison} comparison @param {Compared} lane @returns {Span} */
function markOf(comparison, lane) {
  if (isSure(comparison) && lane.name === comparison.recommended) return toned("good", "★ ");
  if (lane.error || lane.breaks.length + lane.removes.length > 0) return toned("bad", "✗ ");
  return lane.fixes.length > 0 ? toned("good", "✓ ") : toned("muted", "· ");
}

/** @param {Compared} lane */
function testsOf({ sameAs, error, check, fixes, breaks, changes, removes }) {
  if (error || sameAs) return error ? "no result" : `same as ${sameAs}`;
  const counts = Object.entries({ fixes, breaks, changes, removes }).filter(([, tests]) => tests.length > 0);
  return (
    counts.map(([verb, tests]) => `${verb} ${tests.length}`).join(", ") || (check ? `check ${check}` : "not checked")
  );
}

/** @param {Comparison} comparison @returns {Span[][]} */
function laneLines(comparison) {
  const rows = comparison.lanes.map((lane) => [lane.name, testsOf(lane), `+${lane.added ?? 0} -${lane.removed ?? 0}`]);
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)) + 2);
  return comparison.lanes.flatMap((lane, index) => {
    const [name, tests, size] = rows[index].map((cell, column) => cell.padEnd(widths[column]));
    const line = [markOf(comparison, lane), toned("plain", name, true), tests, toned("muted", size + money(lane.cost))];
    const remarks = [lane.opinion, ...lane.remarks].filter(Boolean).join(" ");
    return remarks && !lane.sameAs ? [line, [toned("muted", `  ${shortened(remarks, MESSAGE_SHOWN)}`)]] : [line];
  });
}

/** @param {Dispute} dispute @param {number} count @returns {Span[][]} */
function disputeLines({ number, author, test, source, passing, failing, messages, objections, ruling, reason }, count) {
  const place = count > 1 ? `Dispute ${number} (${count} in all)` : `Dispute ${number}`;
  const code = source ? linesOf(source, "accent").slice(0, SOURCE_SHOWN) : [];
  const ruled =
    ruling && `${ruling.by === "user" ? "You" : "The judge"} ruled it ${ruling.isRight ? "right" : "wrong"}.`;
  return [
    [],
    [toned("warning", place, true), plain(` · ${author ? `${author}'s` : "your"} test: ${test}`)],
    ...code.map((line) => [toned("muted", "│ "), ...line]),
    ...(passing.length > 0 ? [[toned("good", "passes "), passing.join(", ")]] : []),
    ...failing.map((lane) => [
      toned("bad", "fails  "),
      lane,
      toned("muted", `  ${shortened(plain(messages[lane] ?? "").replace(/ +/g, " "), MESSAGE_SHOWN)}`),
    ]),
    ...Object.entries(objections).map(([lane, words]) => [toned("muted", `${lane} objects: ${words}`)]),
    [
      ruled
        ? toned("muted", `${ruled} ${reason ?? ""}`)
        : toned("plain", "Does the task ask for what this test demands?", true),
    ],
  ];
}

/**
 * Returns whether the user asked for the run's menu.
 * @param {import("./run.js").RunActions} actions
 */
export async function showVerdict(actions) {
  const { surface, monitor } = actions;
  /** @type {Comparison & { ok: boolean }} */
  let comparison = await monitor.conclude(actions.id);
  let place = 0;
  /** @param {string} verb @param {object} args */
  const renew = async (verb, args) => {
    const result = await actions.work(verb, args);
    if (result.ok) comparison = result;
    // The dispute that would now settle the most comes first.
    place = 0;
  };

  while (comparison.ok) {
    const { name, headline, disputes, leaders, lanes, judge, answers, output } = comparison;
    const dispute = disputes[place % disputes.length];
    const first = lanes[0].name;
    const second =
      leaders.find((lane) => lane !== first) ?? lanes.find((lane) => lane.name !== first && !lane.sameAs)?.name;

    /** @type {{ key: string, label: string, value: "menu" | (() => Promise<unknown> | unknown) }[]} */
    const keys = [];
    if (dispute) {
      keys.push({ key: "r", label: "right", value: () => renew("rule", { number: dispute.number, right: true }) });
      keys.push({ key: "w", label: "wrong", value: () => renew("rule", { number: dispute.number, wrong: true }) });
    }
    if (disputes.length > 1) keys.push({ key: "n", label: "next dispute", value: () => place++ });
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
    }
    if (!judge && !isSure(comparison) && second) {
      keys.push({
        key: "j",
        label: "judge",
        value: async () => (await actions.confirmJudge()) && renew("compare", { judge: "auto" }),
      });
    }
    const all = actions.entry?.run.lanes ?? [];
    const unfinished = all.findIndex(isOver);
    if (unfinished >= 0) {
      keys.push({ key: "f", label: `why ${all[unfinished].name} ended`, value: () => showLane(actions, unfinished) });
    }
    keys.push({ key: "a", label: "all details", value: () => showText(surface, name, output) });
    keys.push({ key: "m", label: "more", value: "menu" });

    const lines = [
      [toned(isSure(comparison) ? "good" : "warning", headline)],
      [],
      ...laneLines(comparison),
      ...(dispute ? disputeLines(dispute, disputes.length) : []),
    ];
    const step = await surface.panel({ title: `Verdict · ${name}`, lines, keys });
    if (!step || step === "menu") return step === "menu";
    if ((await step()) === "done") return false;
  }
  return true;
}
