// In opencode 2 a command of the screen's gets only its text, and one of the service's gets the pasted images
// and mentioned files too. So `/race` is the service's, and hands its prompt over to the screen that typed it.

import { randomUUID } from "node:crypto";

const TIME_TO_TAKE_MS = 10_000;
const OBJECT = { type: "object" };

export const HANDOVER = {
  id: "multi-model",
  methods: { take: { input: OBJECT, output: OBJECT } },
  events: { offered: { schema: OBJECT } },
};

/** @param {import("./opencode2-types.js").Host} host */
export async function offerRace(host) {
  /** Each gives up its prompt, once. @type {Map<string, () => object>} */
  const offers = new Map();
  const take = async (/** @type {{ id: string }} */ { id }) => ({ prompt: offers.get(id)?.() ?? null });
  const { events } = await host.rpc.register(HANDOVER, { take });

  /** @param {{ sessionID: string, prompt: { text: string, files?: object[] } }} input @returns {Promise<void>} */
  const execute = ({ sessionID, prompt }) =>
    new Promise((resolve, reject) => {
      const id = randomUUID();
      const timer = setTimeout(() => {
        offers.delete(id);
        reject(new Error("/race needs opencode's terminal screen. Elsewhere, use /multi-model."));
      }, TIME_TO_TAKE_MS);
      offers.set(id, () => {
        offers.delete(id);
        clearTimeout(timer);
        resolve();
        return JSON.parse(JSON.stringify({ text: prompt.text, files: prompt.files }));
      });
      events.emit("offered", { id, sessionID }).catch(reject);
    });
  await host.command.transform((commands) =>
    commands.add({ name: "race", description: "Race several models on a task", execute }),
  );
}
