// The screen in opencode 2.

import { createSignal } from "solid-js";
import { live, pager } from "./elements.js";
import { guarded } from "./guarded.js";
import { lanes } from "./lanes.js";
import { Monitor } from "./monitor.js";
import { race } from "./race.js";

/** opencode shows its sidebar on a screen wider than this. On a narrower one we have a line above the prompt. */
const WITHOUT_SIDEBAR = 120;

/** @param {any} host */
const colourOf = (host) => host.theme.text.base;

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
    select: (title, options) =>
      ui.dialog
        .select({ title, options: options.map((option, value) => ({ ...option, value })) })
        .then((/** @type {number} */ index) => options[index]?.value),
    prompt: (title) => ui.dialog.prompt({ title }),
    page: (title, text) =>
      new Promise((closed) => {
        ui.dialog.show(
          guarded(() => {
            const { size, view, keys } = pager(title, text, colourOf(host), host.renderer.height - 8);
            host.keymap.layer(() => ({
              mode: "modal",
              priority: 1,
              commands: keys.map(({ key, run }) => ({ bind: key, run })),
            }));
            queueMicrotask(guarded(() => ui.dialog.set({ size, centered: true })));
            return view;
          }),
          closed,
        );
      }),
    toast: (message, variant) => ui.toast.show({ message, variant, duration: 8000 }),
    conversation: () => ui.router.current().sessionID,
    async newConversation(title) {
      const { id } = await client.session.create({ title, location: { directory: location().directory } });
      open(id);
      return id;
    },
    tell: (sessionID, text) =>
      client.session.synthetic({ sessionID, text, description: text.split("\n")[2], resume: false }),
    open,
  };
}

/** @param {any} host */
export async function start(host) {
  const [texts, setTexts] = createSignal({ sidebar: "", line: "" });
  const monitor = new Monitor(surfaceOf(host), setTexts);
  const commands = [
    {
      id: "multi-model.race",
      title: "Race several models on a task",
      slash: { name: "race", arguments: true },
      run: (/** @type {string | undefined} */ task) => monitor.safely(() => race(monitor, task)),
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
    "sidebar.content": () => live(() => texts().sidebar, colourOf(host)),
    "session.composer.top": () => live(line, colourOf(host)),
  };
  for (const [append, render] of Object.entries(slots)) host.ui.slot({ append, render: guarded(render) });
  monitor.safely(() => monitor.refresh());
  return () => monitor.stop();
}
