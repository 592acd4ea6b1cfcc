// A user at opencode's own screen, with the demo's three models behind it.

import { shellQuote } from "../../index.js";
import { JAVASCRIPT } from "./projects.ts";
import type { Script } from "./provider.ts";
import type { Sandbox } from "./sandbox.ts";

const ATTEMPTS = { alpha: JAVASCRIPT.half, beta: JAVASCRIPT.right, gamma: JAVASCRIPT.cheating };

/** One fixes half of the bug, one all of it, and one skips the test. */
export const attempting: Script = ({ model, results }) => {
  const [name, content] = Object.entries<string>(ATTEMPTS[model] ?? {})[results.length] ?? [];
  return name ? { shell: `printf %s ${shellQuote(content)} >${name}` } : { say: "Fixed, and the tests pass." };
};

export async function openScreen(box: Sandbox, columns: number, command = "opencode", rows = 24) {
  box.tmux(
    "new-session",
    "-d",
    "-s",
    "user",
    "-n",
    "user",
    "-x",
    `${columns}`,
    "-y",
    `${rows}`,
    "-c",
    box.repo,
    command,
  );
  await box.sees("user", "Build ·");
  const press = (...keys: string[]) => box.tmux("send-keys", "-t", box.pane("user"), ...keys);
  const sees = (text: string) => box.sees("user", text);
  const type = async (text: string) => {
    press("-l", text);
    await sees(text.slice(-10));
  };
  return {
    press,
    sees,
    type,
    /** Types a slash command, once the plugin has added it. */
    async command(name: string, title: string, rest = "", beforeEnter = async () => {}) {
      // The name may be elsewhere on the screen, and a slow screen may still show the last try.
      const inPrompt = `┃  ${name}`;
      await box.until(async () => {
        press("C-u");
        await box.until(() => !box.screen("user").includes(inPrompt));
        press("-l", name);
        await sees(inPrompt);
        await Bun.sleep(200);
        return box.screen("user").includes(title);
      });
      if (rest) await type(` ${rest}`);
      await beforeEnter();
      press("Enter");
    },
    /** Presses a panel's key, once the panel offers it with this label. */
    async use(key: string, label: string) {
      await sees(`${key} ${label}`);
      press(key === "enter" ? "Enter" : key);
    },
    async reply(title: string, text: string) {
      await sees(title);
      await type(text);
      press("Enter");
    },
    /** Searches the open dialog, and takes the first match. */
    async choose(words: string) {
      await sees("Search");
      press("-l", words);
      await box.until(() => !box.screen("user").includes("Search"));
      await Bun.sleep(200);
      press("Enter");
    },
  };
}
