// The user's own opencode, in a window, with a model that calls our tools.

import type { Script, Step } from "./provider.ts";
import type { Sandbox } from "./sandbox.ts";

/** The user's opencode runs on this model; lanes run on the others. */
export const HOST_MODEL = "zeta";

/** Makes the host's model take `steps` in turn, and leaves the lanes to `lanes`. */
export const hostCalls =
  (steps: Step[], lanes: Script = () => undefined): Script =>
  (turn) =>
    turn.model === HOST_MODEL ? (steps[turn.results.length] ?? { say: "All called." }) : lanes(turn);

/** Opens opencode in the window "user" and submits `text`. */
export async function askHost(box: Sandbox, text = "Go", folder = box.repo) {
  box.tmux("new-session", "-d", "-s", "user", "-n", "user", "-x", "120", "-y", "50", "-c", folder, "opencode");
  await box.sees("user", `Build · ${HOST_MODEL}`);
  box.tmux("send-keys", "-t", box.pane("user"), "-l", text);
  await box.sees("user", text);
  box.tmux("send-keys", "-t", box.pane("user"), "Enter");
}

/** What the tools answered, once the host's model has made `count` calls. */
export const hostResults = (box: Sandbox, count: number): Promise<string[]> =>
  box.until(
    () => box.provider.turns.find((turn) => turn.model === HOST_MODEL && turn.results.length === count)?.results,
  );

export function usePlugin(box: Sandbox, plugin: string, more = {}) {
  const off = ["-opencode.provider.*", "opencode.provider.dynamic"];
  const entry = box.version === 1 ? { plugin: [plugin] } : { plugins: [...off, plugin] };
  box.configure({ model: `scripted/${HOST_MODEL}`, ...entry, ...more });
}
