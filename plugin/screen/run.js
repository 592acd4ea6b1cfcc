// What the screen can do to a run. Whatever ends or removes something asks first, and then offers the way back.

import { chooseFiles } from "./files.js";
import { confirm, linesOf, plain, showText } from "./lines.js";
import { chooseModel } from "./race.js";

/** An action returns "done" where the user has no more use for the dialog that led to it. */
export class RunActions {
  /** @param {import("./monitor.js").Monitor} monitor @param {string} id */
  constructor(monitor, id) {
    this.monitor = monitor;
    this.surface = monitor.surface;
    this.id = id;
  }

  /** As it was last seen, unless it has been cleaned. */
  get entry() {
    return this.monitor.runs.find(({ run }) => run.id === this.id);
  }

  /** @param {string} verb @param {object} [args] */
  work(verb, args) {
    return this.monitor.work(verb, { run: this.id, ...args });
  }

  /** @param {string} verb @param {object} [args] @returns {Promise<"done" | undefined>} */
  async act(verb, args) {
    const { ok, partial, lanes = [], output } = await this.work(verb, args);
    // The notes under a list of lanes name commands, which the screen has keys for.
    if (ok) this.surface.toast(lanes.length > 0 ? output.split("\n\n")[0] : output, partial ? "warning" : "success");
    return ok ? "done" : undefined;
  }

  /** @param {string} title @param {string} verb @param {object} [args] */
  async read(title, verb, args) {
    const { ok, output } = await this.work(verb, args);
    if (ok) await showText(this.surface, title, output || "There is no difference.");
  }

  /** @param {string} lane @returns {Promise<"done" | undefined>} */
  async revise(lane) {
    const prompt = await this.surface.prompt(
      `${lane} gets its faults and its rivals' diffs. Add a wish, or just Enter`,
    );
    if (prompt !== undefined) return this.act("revise", { lanes: [lane], prompt });
  }

  async preview() {
    const { previews, output } = await this.work("preview");
    if (!previews?.length) return;
    await this.afterwards("Previews", output.split("\nEnd them:")[0], [
      { key: "s", label: "end the servers", value: () => this.act("preview", { stop: true }) },
    ]);
  }

  /** With no desktop to open it on, the user still learns where it is. */
  async openPage() {
    const { ok, html } = await this.work("openPage");
    if (ok) this.surface.toast(`The page is ${plain(html)}`, "info");
  }

  /** @param {string} lane */
  async pick(lane) {
    const instead =
      this.entry?.hasPick &&
      (await this.surface.select("Your checkout has a pick already", [
        { title: `Take that back, and pick ${lane} instead`, value: true },
        { title: `Add ${lane} on top of it`, value: false },
      ]));
    if (instead === undefined) return;
    const choice = await chooseFiles(this, lane);
    if (!choice) return;
    const picked = await this.merge("pick", { lane, instead, ...choice });
    if (!picked.ok) return;
    return this.afterwards(`Picked ${lane}`, picked.output.split("\n\n`multi-model undo")[0], [
      { key: "u", label: "undo", value: () => this.undo() },
      { key: "c", label: "clean the run away", value: () => this.clean() },
    ]);
  }

  /** @returns {Promise<"done" | undefined>} */
  async undo() {
    const { ok, output } = await this.merge("undo", {});
    if (ok) this.surface.toast(output, "success");
    return ok ? "done" : undefined;
  }

  /** @param {"pick" | "undo"} verb @param {object} args */
  async merge(verb, args) {
    const result = await this.work(verb, args);
    const isForced =
      result.error?.code === "conflict" &&
      (await confirm(this.surface, "It conflicts with your edits", result.error.message, "write conflict markers"));
    const last = isForced ? await this.work(verb, { ...args, conflicts: true }) : result;
    const headline = verb === "pick" ? `You picked ${last.lane}.` : `You took back the pick of ${last.lane}.`;
    if (last.ok) await this.monitor.tell(this.id, headline, `has changed the user's checkout.\n\n${last.output}`);
    return last;
  }

  /** @param {string} [lane] */
  async stop(lane) {
    const text = "What it is doing ends now. Its work so far is kept, and it can be resumed.";
    if (!(await confirm(this.surface, `Stop ${lane ?? "every agent"}?`, text, "stop"))) return;
    const lanes = lane ? [lane] : undefined;
    if (!(await this.work("stop", { lanes })).ok) return;
    return this.afterwards("Stopped", "The work is kept.", [
      { key: "r", label: "resume", value: () => this.act("resume", { lanes }) },
    ]);
  }

  async clean() {
    const { run, hasPick } = this.entry ?? {};
    const busy = run?.lanes.filter(({ state }) => ["starting", "working", "needs-input"].includes(state)) ?? [];
    const warning =
      busy.length > 0 ? `Still at work, and will be stopped: ${busy.map(({ name }) => name).join(", ")}.\n` : "";
    const text = `${warning}The lanes' windows, worktrees and branches go. Their work is kept, and can be restored.`;
    if (!(await confirm(this.surface, `Clean ${run?.name} away?`, text, "clean"))) return;
    if (!(await this.work("clean")).ok) return;
    return this.offerWayBack(`Cleaned ${run?.name}`, Boolean(hasPick));
  }

  /** For a run that has been cleaned. @param {string} title @param {boolean} hasPick */
  offerWayBack(title, hasPick) {
    return this.afterwards(title, "Its lanes are kept until `multi-model prune`. /race starts another.", [
      { key: "r", label: "restore it", value: () => this.act("restore") },
      ...(hasPick ? [{ key: "u", label: "undo its pick", value: () => this.undo() }] : []),
    ]);
  }

  /**
   * @param {string} title @param {string} text @param {{ key: string, label: string, value: () => Promise<unknown> }[]} keys
   * @returns {Promise<"done">}
   */
  async afterwards(title, text, keys) {
    const step = await this.surface.panel({ title, lines: linesOf(text), keys });
    await step?.();
    return "done";
  }

  confirmJudge() {
    const text =
      "One of the models that raced runs the results on inputs of its own, and shows where they differ. That costs about as much as a lane.";
    return confirm(this.surface, "Ask a judge?", text, "ask");
  }

  /** @param {string} [from] */
  async add(from) {
    const model = await chooseModel(this.monitor, from ? `Who should improve ${from}?` : "Add a model");
    if (
      model &&
      (await confirm(this.surface, "Start another lane?", `${model} starts at once, under this run's caps.`, "start"))
    ) {
      return this.act("add", { models: [model], from });
    }
  }
}
