// The screen in opencode 1, where a command takes no argument and lanes are conversations of other processes.

import { createSignal, onCleanup } from "solid-js";
import { drawPanel, live } from "./elements.js";
import { guarded } from "./guarded.js";
import { lanes } from "./lanes.js";
import { Monitor } from "./monitor.js";
import { race } from "./race.js";

/** @param {any} api opencode's API for a plugin's screen half. @returns {import("./types.js").Surface} */
function surfaceOf(api) {
  const { ui, client } = api;
  /** @param {(give: (value: any) => void) => unknown} render @returns {Promise<any>} */
  const dialog = (render) =>
    new Promise((resolve) => {
      /** @param {unknown} value */
      const give = (value) => {
        resolve(value);
        ui.dialog.clear();
      };
      ui.dialog.replace(
        guarded(() => render(give)),
        () => resolve(undefined),
      );
    });
  return {
    folder: () => api.state.path.directory,
    width: () => api.renderer.width,
    async models() {
      /** @type {{ id: string, models: Record<string, { cost?: { input: number, output: number } }> }[]} */
      const providers = api.state.provider;
      return providers.flatMap(({ id, models }) =>
        Object.entries(models).map(([name, { cost }]) => ({ id: `${id}/${name}`, price: cost })),
      );
    },
    select: (title, options, current) =>
      dialog((give) =>
        ui.DialogSelect({
          title,
          current,
          options: options.map((option, value) => ({ ...option, value })),
          onSelect: (/** @type {{ value: number }} */ { value }) => give(options[value].value),
        }),
      ),
    prompt: (title) => dialog((onConfirm) => ui.DialogPrompt({ title, onConfirm })),
    panel: (panel) =>
      dialog((give) => {
        const { text, textMuted, primary, success, error, warning } = api.theme.current;
        const colours = { plain: text, muted: textMuted, accent: primary, good: success, bad: error, warning };
        // A dialog begins a quarter of the way down.
        const room = { columns: api.renderer.width, rows: Math.floor(api.renderer.height * 0.75) - 5 };
        const { size, view, bindings } = drawPanel(panel, colours, room, give);
        onCleanup(
          api.keymap.registerLayer({ priority: 1, bindings: bindings.map(({ key, run }) => ({ key, cmd: run })) }),
        );
        queueMicrotask(guarded(() => ui.dialog.setSize(size)));
        return view;
      }),
    close: () => ui.dialog.clear(),
    notify: async (message) => (await api.attention.notify({ title: "multi-model", message })).ok,
    toast: (message, variant) => ui.toast({ message, variant, duration: 8000 }),
    conversation: () => api.route.current.params?.sessionID,
    async newConversation(title) {
      const { data } = await client.session.create({ title }, { throwOnError: true });
      api.route.navigate("session", { sessionID: data.id });
      return data.id;
    },
    tell(sessionID, headline, text) {
      // The screen leaves a synthetic part out.
      const parts = [
        { type: "text", text: headline },
        { type: "text", text, synthetic: true },
      ];
      return client.session.prompt({ sessionID, noReply: true, parts }, { throwOnError: true });
    },
  };
}

/** @param {any} api */
export async function start(api) {
  const [texts, setTexts] = createSignal({ sidebar: "", line: "" });
  const monitor = new Monitor(surfaceOf(api), setTexts);
  api.command.register(() => [
    {
      value: "multi-model.race",
      title: "Race several models on a task",
      slash: { name: "race" },
      onSelect: () => monitor.safely(() => race(monitor)),
    },
    {
      value: "multi-model.lanes",
      title: "See and finish a race",
      slash: { name: "lanes" },
      onSelect: () => monitor.safely(() => lanes(monitor)),
    },
  ]);
  api.slots.register({
    slots: { sidebar_content: guarded(() => live(() => texts().sidebar, api.theme.current.text)) },
  });
  monitor.safely(() => monitor.refresh());
  const stop = () => monitor.stop();
  api.lifecycle.onDispose(stop);
  return stop;
}
