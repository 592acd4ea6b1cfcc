// /race: one dialog, in which Enter at once launches.

/** @typedef {import("./monitor.js").Monitor} Monitor */
/** @typedef {import("./types.js").Model} Model */
/** @typedef {import("./types.js").Choice<() => unknown>} Step */

/** @param {Model} model */
const priceOf = ({ price }) => (price?.input || price?.output ? `$${price.input} / $${price.output}` : "no price");
/** @param {unknown} isOn @param {string} title */
const marked = (isOn, title) => `[${isOn ? "x" : " "}] ${title}`;

/** @param {Monitor} monitor @param {string} title @param {import("./types.js").Choice<string>[]} [first] */
export async function chooseModel({ surface }, title, first = []) {
  const models = (await surface.models()).map((model) => ({
    title: model.id,
    value: model.id,
    footer: priceOf(model),
  }));
  return surface.select(title, [...first, ...models]);
}

/** @param {Monitor} monitor @param {string} [given] */
export async function race(monitor, given) {
  const { surface } = monitor;
  const task = given?.trim() || (await surface.prompt("What should the models do?"))?.trim();
  if (!task) return;
  const lineup = await monitor.work("lineup", {});
  if (!lineup.ok) return;
  const { judge, maxCost, includeChanges, noWindows } = lineup;
  const choices = { judge, maxCost, includeChanges, withConversation: false };
  /** @type {Set<string>} */
  const chosen = new Set(lineup.models);
  if (!(await settle(monitor, chosen, choices))) return;

  const conversation =
    surface.conversation() ?? (await surface.newConversation(`Race: ${task.split("\n")[0].slice(0, 100)}`));
  monitor.racing += 1;
  const args = { ...choices, task, models: [...chosen], judge: choices.judge ?? "none", noWindows, conversation };
  await monitor.work("race", args).finally(() => {
    monitor.racing -= 1;
  });
  await monitor.refresh();
}

/**
 * Lets the user change the models and the choices, and says whether they then launched.
 * @param {Monitor} monitor @param {Set<string>} chosen
 * @param {{ judge?: string, maxCost?: number, includeChanges: boolean | null, withConversation: boolean }} choices
 */
async function settle(monitor, chosen, choices) {
  const { surface } = monitor;
  const models = await surface.models();
  const launch = () => {};
  /** @param {"includeChanges" | "withConversation"} key @param {string} title @returns {Step} */
  const toggle = (key, title) => ({
    title: marked(choices[key], title),
    value: () => Object.assign(choices, { [key]: !choices[key] }),
  });
  const askJudge = async () => {
    const judge = await chooseModel(monitor, "Judge", [
      { title: "auto: the best of the models that race", value: "auto" },
      { title: "No judge", value: "" },
    ]);
    if (judge !== undefined) choices.judge = judge || undefined;
  };
  const askCap = async () => {
    const dollars = (await surface.prompt("Dollars that each lane may spend"))?.replace("$", "").trim();
    if (dollars && !(Number(dollars) > 0)) surface.toast("A cap is a number above 0, such as 2.50.", "error");
    else if (dollars !== undefined) choices.maxCost = Number(dollars) || undefined;
  };

  for (;;) {
    const options = [
      ...(choices.includeChanges === null ? [] : [toggle("includeChanges", "Start from my uncommitted work")]),
      ...(surface.open && surface.conversation() ? [toggle("withConversation", "Start from this conversation")] : []),
      { title: `Judge: ${choices.judge ?? "none"}`, value: askJudge },
      { title: `Cap for each lane: ${choices.maxCost ? `$${choices.maxCost}` : "none"}`, value: askCap },
    ];
    const listed = models.map((model) => ({
      title: marked(chosen.has(model.id), model.id),
      footer: priceOf(model),
      category: "Models, with $ for a million tokens in / out",
      value: () => chosen.delete(model.id) || chosen.add(model.id),
    }));
    const start = { title: `Launch ${[...chosen].map((id) => id.split("/").at(-1)).join(", ")}`, value: launch };
    const rest = options.map((option) => ({ ...option, category: "Options" }));
    const step = await (chosen.size > 0
      ? surface.select("Race", [start, ...rest, ...listed])
      : surface.select("Race: choose the models", [...listed, ...rest]));
    if (!step || step === launch) return Boolean(step);
    await step();
  }
}
