// /race: the task, the models, and a last look at all of it. Only that last screen launches.

import { basename } from "node:path";
import { askCap, plain, shortened, toned } from "./lines.js";
import { filesOf, mentionedIn } from "./task.js";

/** @typedef {import("./monitor.js").Monitor} Monitor */
/** @typedef {import("./types.js").Model} Model */
/** @typedef {import("../../index.js").Lineup} Lineup */

/** In characters. */
const TASK_SHOWN = 200;

/** @param {Model} model */
const priceOf = ({ price }) => (price?.input || price?.output ? `$${price.input} / $${price.output}` : "no price");

/** opencode's models, then the other agents. @param {Monitor} monitor @param {string[]} agents */
async function modelChoices({ surface }, agents) {
  const category = "Models, with $ for a million tokens in / out";
  return [
    ...(await surface.models()).map((model) => ({
      title: model.id,
      value: model.id,
      footer: priceOf(model),
      category,
    })),
    ...agents.map((id) => ({ title: id, value: id, footer: "your sign-in", category: "Other agents" })),
  ];
}

/** @param {Monitor} monitor @param {string} title */
export async function chooseModel(monitor, title) {
  const { agents = [] } = await monitor.work("lineup", {});
  return monitor.surface.select(title, await modelChoices(monitor, agents));
}

/** @param {Monitor} monitor @param {import("./task.js").Prompt} [prompt] */
export async function race(monitor, prompt = { text: "" }) {
  const { surface } = monitor;
  const task = prompt.text.trim() || (await surface.prompt("What should the models do?"))?.trim();
  if (!task) return;
  const lineup = await monitor.work("lineup", {});
  if (!lineup.ok) return;

  const { paths, discard } = filesOf(prompt);
  const plan = new Plan(monitor, task, [...new Set([...paths, ...mentionedIn(task, monitor.folder)])], lineup);
  try {
    // After a refusal the task is still there to change and send again.
    while ((await plan.review()) && !(await plan.launch()));
  } finally {
    discard();
  }
}

class Plan {
  withConversation = false;
  /** @type {Model[]} */
  offered = [];
  /** One that the user typed in place of the project's. @type {string | undefined} */
  check;

  /** @param {Monitor} monitor @param {string} task @param {string[]} files @param {Lineup} lineup */
  constructor(monitor, task, files, lineup) {
    this.monitor = monitor;
    this.surface = monitor.surface;
    this.task = task;
    this.files = files;
    this.hasJudge = lineup.judge !== "none";
    this.choices = { ...lineup, judge: this.hasJudge ? lineup.judge : "auto" };
    this.models = new Set(lineup.models);
  }

  /** Says whether the user chose to launch. */
  async review() {
    this.offered = await this.surface.models();
    for (;;) {
      if (this.models.size === 0) await this.chooseModels();
      if (this.models.size === 0) return false;
      const step = await this.surface.panel({ title: "Ready to race", lines: this.lines(), keys: this.keys() });
      if (!step || step === "launch") return step === "launch";
      await step();
    }
  }

  lines() {
    const { check, maxCost, maxMinutes, includeChanges } = this.choices;
    const caps = [maxCost && `$${maxCost}`, maxMinutes && `${maxMinutes} minutes`].filter(Boolean).join(" and ");
    const start = [
      includeChanges ? "your uncommitted work" : "your last commit",
      this.withConversation && "this conversation",
    ];
    const rows = {
      Task: shortened(plain(this.task), TASK_SHOWN),
      Files: this.files.map((file) => basename(file)).join(", "),
      Models: [...this.models].join(", "),
      Check: this.check ?? check ?? "none is known, so no tests will run",
      Caps: caps ? `${caps} for each lane` : "none",
      Judge: this.hasJudge ? this.judgeInWords() : "none, so only tests compare the results",
      From: start.filter(Boolean).join(" and "),
    };
    return Object.entries(rows)
      .filter(([, text]) => text)
      .map(([name, text]) => [toned("muted", name.padEnd(8)), plain(text)]);
  }

  /** `auto` is at most the dearest of those that race. */
  judgeInWords() {
    const { judge, judgeTokens } = this.choices;
    const able = this.offered.filter(({ id }) => (judge === "auto" ? this.models.has(id) : id === judge));
    const costs = able.map(({ price }) => (price ? judgeTokens[0] * price.input + judgeTokens[1] * price.output : 0));
    const most = Math.max(0, ...costs) / 1e6;
    const cost = most > 0 ? `roughly $${most.toFixed(2)}` : "its price is not known";
    return `${judge === "auto" ? "one of these models" : judge}, where tests cannot decide; ${cost}`;
  }

  keys() {
    const { choices, surface } = this;
    /** @type {{ key: string, label: string, value: "launch" | (() => unknown) }[]} */
    const keys = [
      { key: "return", label: "launch", value: "launch" },
      { key: "m", label: "models", value: () => this.chooseModels() },
      { key: "c", label: "check", value: () => this.chooseCheck() },
      { key: "l", label: "cost cap", value: () => this.chooseCap("maxCost", "Dollars that each lane may spend") },
      { key: "t", label: "time cap", value: () => this.chooseCap("maxMinutes", "Minutes that each lane may work") },
      {
        key: "j",
        label: `judge ${this.hasJudge ? "off" : "on"}`,
        value: () => Object.assign(this, { hasJudge: !this.hasJudge }),
      },
      { key: "g", label: "who judges", value: () => this.chooseJudge() },
      { key: "f", label: "attach a file", value: () => this.attach() },
    ];
    if (choices.includeChanges !== null) {
      keys.push({
        key: "u",
        label: "uncommitted work",
        value: () => Object.assign(choices, { includeChanges: !choices.includeChanges }),
      });
    }
    if (surface.open && surface.conversation()) {
      keys.push({
        key: "v",
        label: "this conversation",
        value: () => Object.assign(this, { withConversation: !this.withConversation }),
      });
    }
    return keys;
  }

  /** The cursor stays on the model that was marked, so a second Enter only takes the mark away. */
  async chooseModels() {
    const listed = await modelChoices(this.monitor, this.choices.agents);
    // A preset may name what the list does not, such as a variant.
    const unlisted = [...this.models].filter((id) => !listed.some(({ value }) => value === id));
    const all = [...unlisted.map((id) => ({ title: id, value: id })), ...listed];
    /** @type {string | undefined} */
    let last;
    for (;;) {
      const marked = all.map((option) => ({
        ...option,
        title: `[${this.models.has(option.value) ? "x" : " "}] ${option.title}`,
      }));
      const names = [...this.models].map((id) => id.split("/").at(-1)).join(", ");
      const options = names ? [{ title: `Go on with ${names}`, value: "" }, ...marked] : marked;
      const cursor = options.findIndex(({ value }) => value === last);
      // A long list scrolls its first row out of sight, so the title also says how to go on.
      const title = names
        ? `${this.models.size} marked. Mark more, or esc to go on`
        : "Mark the models that race, with Enter";
      last = await this.surface.select(title, options, cursor < 0 ? undefined : cursor);
      if (!last) return;
      if (!this.models.delete(last)) this.models.add(last);
    }
  }

  async chooseCheck() {
    const typed = await this.surface.prompt("The command that runs the tests");
    if (typed !== undefined) this.check = typed.trim() || undefined;
  }

  /** @param {"maxCost" | "maxMinutes"} key @param {string} title */
  async chooseCap(key, title) {
    const cap = await askCap(this.surface, title);
    if (cap !== undefined) this.choices[key] = cap;
  }

  async chooseJudge() {
    const judge = await this.surface.select("Judge", [
      { title: "auto: the best of the models that race", value: "auto" },
      ...(await modelChoices(this.monitor, [])),
    ]);
    if (judge === undefined) return;
    this.choices.judge = judge;
    this.hasJudge = true;
  }

  async attach() {
    const path = (await this.surface.prompt("The file's path, or nothing to attach none"))?.trim();
    if (path !== undefined) this.files = path ? [...this.files, path] : [];
  }

  /** Follows the race to its end. Returns false if it was refused before anything was made. */
  async launch() {
    const { monitor, surface, task, check, withConversation } = this;
    const { judge, maxCost, maxMinutes, includeChanges, noWindows } = this.choices;
    const conversation =
      surface.conversation() ?? (await surface.newConversation(`Race: ${shortened(plain(task), 100)}`));
    const args = {
      task,
      file: this.files,
      models: [...this.models],
      check,
      judge: this.hasJudge ? judge : "none",
      conversation,
    };

    let hasBegun = false;
    monitor.racing += 1;
    try {
      const options = { maxCost, maxMinutes, includeChanges, noWindows, withConversation };
      await monitor.work("race", { ...args, ...options }, () => {
        if (!hasBegun) surface.toast("The race has begun. /lanes follows it.", "info");
        hasBegun = true;
      });
    } finally {
      monitor.racing -= 1;
    }
    await monitor.refresh();
    return hasBegun;
  }
}
