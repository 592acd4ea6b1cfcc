// /lanes: where a run is looked at and finished.

import { plain } from "./monitor.js";
import { chooseModel } from "./race.js";

/** @typedef {import("./monitor.js").Monitor} Monitor */
/** @typedef {import("../../index.js").RunOverview} RunOverview */
/** @typedef {import("../../index.js").Lane} Lane */
/** @typedef {import("../../index.js").Dispute} Dispute */
/** A step that returns true leads back to its menu. @typedef {import("./types.js").Choice<() => Promise<unknown>>} Step */

/** In lines. More would make opencode's screen slow. */
const LONGEST_TEXT = 3000;

/** @param {Monitor} monitor */
export async function lanes(monitor) {
  const trouble = await monitor.refresh();
  const { surface, runs } = monitor;
  if (trouble) surface.toast(plain(trouble), "error");
  else if (runs.length === 0) surface.toast("There is no run here. /race TASK starts one.", "info");
  if (runs.length === 0) return;
  const options = runs.map(({ run, verdict }) => ({
    title: run.name,
    description: verdict ?? undefined,
    value: run.id,
  }));
  const id = runs.length === 1 ? runs[0].run.id : await surface.select("Runs", options);
  for (;;) {
    const entry = monitor.runs.find(({ run }) => run.id === id);
    if (!entry || !(await new RunMenu(monitor, entry).open())) return;
  }
}

class RunMenu {
  /** @param {Monitor} monitor @param {RunOverview} entry */
  constructor(monitor, entry) {
    this.monitor = monitor;
    this.surface = monitor.surface;
    this.entry = entry;
  }

  async open() {
    const { run, verdict, winner, hasPick, openDisputes } = this.entry;
    const ordered = run.lanes.toSorted((a, b) => Number(b.name === winner) - Number(a.name === winner));
    const lanes = ordered.map((lane) => ({
      title: lane.name === winner ? `${lane.name} (winner)` : lane.name,
      footer: lane.detail ?? lane.state,
      category: "Lanes",
      value: () => this.ofLane(lane),
    }));
    const steps = [
      { title: "See the verdict and the tests", value: () => this.show("Verdict", this.monitor.conclude(run.id)) },
      ...(openDisputes > 0 ? [{ title: `Settle a dispute (${openDisputes} open)`, value: () => this.settle() }] : []),
      { title: "Revise: send the lanes their failures", value: () => this.act("revise") },
      { title: "Add a model", value: () => this.add() },
      ...(hasPick ? [{ title: "Undo the last pick", value: () => this.act("undo") }] : []),
      { title: "Stop the agents", value: () => this.act("stop") },
      { title: "Resume the agents", value: () => this.act("resume") },
      { title: "Clean: put the run away", value: () => this.act("clean") },
    ];
    return this.menu(verdict ? `${run.name}: ${verdict}` : run.name, [
      ...lanes,
      ...steps.map((step) => ({ ...step, category: "Run" })),
    ]);
  }

  /** @param {Lane} lane */
  async ofLane({ name: lane, asked, changes }) {
    const { open } = this.surface;
    const conversation = this.entry.conversations[this.entry.run.lanes.findIndex(({ name }) => name === lane)];
    const ofWork = [
      { title: "Read its diff", value: () => this.read(`${lane}'s diff`, "diff", { lane }) },
      { title: "Pick: merge it into my checkout", value: () => this.act("pick", { lane }) },
    ];
    const steps = [
      ...(asked ? [{ title: "Answer it", value: () => this.answer(lane, asked) }] : []),
      ...(changes?.files ? ofWork : []),
      { title: "Read its answer", value: () => this.read(`${lane}'s answer`, "read", { lane }) },
      ...(open && conversation ? [{ title: "Open its conversation", value: async () => open(conversation) }] : []),
      { title: "Follow up", value: () => this.followUp(lane) },
      { title: "Have another model improve it", value: () => this.add(lane) },
      { title: "Stop it", value: () => this.act("stop", { lanes: [lane] }) },
    ];
    while (await this.menu(lane, steps));
  }

  /** @param {string} title @param {Step[]} steps */
  async menu(title, steps) {
    const step = await this.surface.select(title, steps);
    return (await step?.()) === true;
  }

  /** @param {string} verb @param {object} [args] */
  async act(verb, args) {
    const { ok, partial, output } = await this.monitor.work(verb, { run: this.entry.run.id, ...args });
    if (ok) this.surface.toast(output, partial ? "warning" : "success");
  }

  /** @param {string} title @param {string} verb @param {object} [args] */
  read(title, verb, args) {
    return this.show(title, this.monitor.work(verb, { run: this.entry.run.id, ...args }));
  }

  /** @param {string} title @param {Promise<{ ok: boolean, output: string }>} result */
  async show(title, result) {
    const { ok, output } = await result;
    const lines = output.replaceAll("\t", "    ").split("\n");
    const rest =
      lines.length > LONGEST_TEXT
        ? [`[${lines.length - LONGEST_TEXT} more lines, which the command multi-model shows]`]
        : [];
    if (ok) await this.surface.page(title, [...lines.slice(0, LONGEST_TEXT), ...rest].join("\n"));
    return ok;
  }

  /** @param {string} lane @param {import("../../index.js").Asked} asked */
  async answer(lane, { id: request, isPermission, text, choices }) {
    const question = plain(text);
    // A dialog's title holds one short line, and nobody should grant what they could not read.
    if (question.length > 45) await this.surface.page(`${lane} asks`, question);
    /** @type {import("./types.js").Choice<object | null>[]} */
    const options = isPermission
      ? [
          { title: "Allow once", value: { allow: true } },
          { title: "Deny", value: { deny: true } },
        ]
      : choices.map((choice) => ({ title: plain(choice), value: { text: choice } }));
    const chosen = await this.surface.select(question, [...options, { title: "Reply in words", value: null }]);
    const words = chosen === null && (await this.surface.prompt(question));
    if (chosen || words) await this.act("answer", { lane, request, ...(chosen ?? { text: words }) });
  }

  async settle() {
    const { disputes = [] } = await this.monitor.conclude(this.entry.run.id);
    /** @type {import("./types.js").Choice<Dispute>[]} */
    const choices = disputes.map((/** @type {Dispute} */ dispute) => ({
      title: `${dispute.number}. ${plain(dispute.test)}`,
      footer: dispute.ruling ? `ruled ${dispute.ruling.isRight ? "right" : "wrong"}` : `${dispute.failing} failed`,
      value: dispute,
    }));
    const dispute = choices.length > 1 ? await this.surface.select("Disputes", choices) : choices[0]?.value;
    if (!dispute) return true;
    await this.surface.page(`Dispute ${dispute.number}`, dispute.text);
    const ruling = await this.surface.select("Does the task ask for what this test demands?", [
      { title: "Leave it open", value: null },
      { title: "Yes: trust the test", value: { right: true } },
      { title: "No: drop the test", value: { wrong: true } },
    ]);
    if (ruling) await this.read("Verdict", "rule", { number: dispute.number, ...ruling });
    return true;
  }

  /** @param {string} lane */
  async followUp(lane) {
    const text = await this.surface.prompt(`Follow-up for ${lane}`);
    if (text) await this.act("send", { text, lanes: [lane] });
  }

  /** @param {string} [from] */
  async add(from) {
    const model = await chooseModel(this.monitor, from ? `Who should improve ${from}?` : "Add a model");
    if (model) await this.act("add", { models: [model], from });
  }
}
