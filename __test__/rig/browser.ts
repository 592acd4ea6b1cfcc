// Headless Chromium, driven over its debugging protocol. The sandbox ends it.

import { join } from "node:path";
import { program } from "./programs.ts";
import type { Sandbox } from "./sandbox.ts";

const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((what) => `--disable-${what}`);

export async function openBrowser(box: Sandbox) {
  const profile = join(box.root, "browser");
  const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const flags = ["--headless", "--no-first-run", "--remote-debugging-port=0", `--user-data-dir=${profile}`];
  const chromium = program(process.env.CHROME_PATH ?? "chromium");
  const child = Bun.spawn([chromium, ...flags, ...QUIET, ...asRoot, "about:blank"], { env: box.env, stderr: "ignore" });
  const port = await box.until(() => box.read(join(profile, "DevToolsActivePort"))?.match(/^(\d+)\n/)?.[1]);
  const tab = await (await fetch(`http://127.0.0.1:${port}/json/new`, { method: "PUT" })).json();
  const socket = new WebSocket(tab.webSocketDebuggerUrl);
  await new Promise((resolve) => socket.addEventListener("open", resolve));

  const answers: ((message: any) => void)[] = [];
  const requests: string[] = [];
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    if (message.method === "Network.requestWillBeSent") requests.push(message.params.request.url);
    answers[message.id]?.(message);
  });
  const send = (method: string, params = {}): Promise<any> =>
    new Promise((resolve, reject) => {
      const id = answers.push(({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result))) - 1;
      socket.send(JSON.stringify({ id, method, params }));
    });
  const ask = async (expression: string) =>
    (await send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true })).result.value;
  await send("Network.enable");

  return {
    send,
    ask,
    requests,
    async open(file: string, { width = 1280, height = 900, scheme = "light" } = {}) {
      await send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
      await send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
      await send("Page.navigate", { url: `file://${file}` });
      await box.until(() =>
        ask('location.protocol === "file:" && document.readyState === "complete"').catch(() => false),
      );
    },
    async press(key: "Tab" | "Enter") {
      const [windowsVirtualKeyCode, text] = key === "Tab" ? [9, undefined] : [13, "\r"];
      await send("Input.dispatchKeyEvent", { type: "keyDown", key, windowsVirtualKeyCode, text });
      await send("Input.dispatchKeyEvent", { type: "keyUp", key, windowsVirtualKeyCode });
    },
    screenshot: async () => Buffer.from((await send("Page.captureScreenshot")).data, "base64"),
    async [Symbol.asyncDispose]() {
      socket.close();
      child.kill();
      await child.exited;
    },
  };
}
