// The screen in opencode 2.

import { setTimeout as sleep } from "node:timers/promises";
import { createSignal } from "solid-js";
import { HANDOVER } from "../handover.js";
import { drawPanel, live } from "./elements.js";
import { guarded } from "./guarded.js";
import { lanes } from "./lanes.js";
import { Monitor } from "./monitor.js";
import { race } from "./race.js";

/** opencode shows its sidebar on a screen wider than this. On a narrower one we have a line above the prompt. */
const WITHOUT_SIDEBAR = 120;

/** @param {any} host */
function coloursOf(host) {
  const { base, muted, feedback } = host.theme.text;
  const { info, success, error, warning } = feedback;
  return { plain: base, muted, accent: info.base, good: success.base, bad: error.base, warning: warning.base };
}

/** @param {any} host opencode's context for a plugin's screen half. @returns {import("./types.js").Surface} */
function surfaceOf(host) {
  const { ui, client } = host;
  const location = () => host.location ?? host.data.location.default();
  /** @param {string} sessionID */
  const open = (sessionID) => ui.router.navigate({ type: "session", sessionID });
  return {
    folder: () => location().directory,
    width: () => host.renderer.width,
    async models() {
      const { model } = host.data.location;
      if (!model.list(location())) await model.sync(location());
      /** @type {{ providerID: string, id: string, cost: { input: number, output: number }[] }[]} */
      const all = model.list(location()) ?? [];
      return all.map(({ providerID, id, cost }) => ({ id: `${providerID}/${id}`, price: cost[0] }));
    },
    select: (title, options, current) =>
      ui.dialog
        .select({ title, current, options: options.map((option, value) => ({ ...option, value })) })
        .then((/** @type {number} */ index) => options[index]?.value),
    prompt: (title) => ui.dialog.prompt({ title }),
    panel: (panel) =>
      new Promise((resolve) => {
        /** @param {any} value */
        const give = (value) => {
          resolve(value);
          ui.dialog.clear();
        };
        const render = () => {
          const room = { columns: host.renderer.width, rows: host.renderer.height - 7 };
          const { size, view, bindings } = drawPanel(panel, coloursOf(host), room, give);
          const commands = bindings.map(({ key, run }) => ({ bind: key, run }));
          host.keymap.layer(() => ({ mode: "modal", priority: 1, commands }));
          queueMicrotask(guarded(() => ui.dialog.set({ size, centered: true })));
          return view;
        };
        ui.dialog.show(guarded(render), () => resolve(undefined));
      }),
    close: () => ui.dialog.clear(),
    notify: async (message) => (await host.attention.notify({ title: "multi-model", message })).ok,
    toast: (message, variant) => ui.toast.show({ message, variant, duration: 8000 }),
    conversation: () => ui.router.current().sessionID,
    async newConversation(title) {
      const { id } = await client.session.create({ title, location: { directory: location().directory } });
      open(id);
      return id;
    },
    tell: (sessionID, description, text) => client.session.synthetic({ sessionID, text, description, resume: false }),
    open,
  };
}

/**
 * Runs the `/race` commands that are typed on this screen. Every screen hears of each.
 * @param {any} host @param {Monitor} monitor @returns {() => void}
 */
function takeRaces(host, monitor) {
  const handover = host.client.rpc(HANDOVER);
  /** @param {{ id: string, sessionID: string }} offer @param {unknown} location */
  const take = async ({ id, sessionID }, location) => {
    // A command that begins a conversation may be heard of before the screen has gone there.
    for (let tries = 0; tries < 20 && monitor.surface.conversation() !== sessionID; tries++) await sleep(100);
    if (monitor.surface.conversation() !== sessionID) return;
    const { prompt } = await handover.take({ id }, { location });
    if (prompt) await race(monitor, prompt);
  };
  return host.data.on(
    `rpc.${HANDOVER.id}.offered`,
    guarded((/** @type {any} */ { data, location }) => monitor.safely(() => take(data, location))),
  );
}

/** @param {any} host */ export async function start(host) {
  const [texts, setTexts] = createSignal({ sidebar: "", line: "" });
  const monitor = new Monitor(surfaceOf(host), setTexts);
  const commands = [
    {
      id: "multi-model.race",
      title: "Race several models on a task",
      run: () => monitor.safely(() => race(monitor)),
    },
    {
      id: "multi-model.lanes",
      title: "See and finish a race",
      slash: { name: "lanes" },
      run: () => monitor.safely(() => lanes(monitor)),
    },
  ];
  const line = () => (texts().line && host.renderer.width <= WITHOUT_SIDEBAR ? texts().line : "");
  const slots = {
    app() {
      host.keymap.layer(() => ({
        mode: "global",
        commands: commands.map((command) => ({ ...command, palette: true })),
      }));
      return null;
    },
    "sidebar.content": () => live(() => texts().sidebar, coloursOf(host).plain),
    "session.composer.top": () => live(line, coloursOf(host).plain),
  };
  for (const [append, render] of Object.entries(slots)) host.ui.slot({ append, render: guarded(render) });
  monitor.safely(() => monitor.refresh());
  const stopTaking = takeRaces(host, monitor);
  return () => {
    stopTaking();
    monitor.stop();
  };
}
