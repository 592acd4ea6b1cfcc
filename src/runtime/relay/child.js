// An agent's process, spoken to in lines of JSON.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** In characters. */
const KEPT_OF_STDERR = 2000;
const TIME_TO_EXIT_MS = 5000;
/** Ends its group once the relay is gone, however that went: the relay holds the other end of descriptor 3. */
const TETHER =
  '(trap "" TERM; read _ <&3; kill -TERM 0; sleep 5; kill -KILL 0) </dev/null >/dev/null 2>&1 & exec "$@" 3<&-';

export class Child {
  stderr = "";

  /** @param {string[]} command @param {Record<string, string>} env */
  constructor(command, env) {
    // In a group of its own, so that its commands can be ended with it.
    this.process = spawn("/bin/sh", ["-c", TETHER, "sh", ...command], {
      detached: true,
      env: { ...process.env, ...env },
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    this.exited = once(this.process, "exit").then(([status, signal]) => `${status ?? signal}`, String);
    // It may exit before it has read what it was sent, and `messages` then says why.
    this.process.stdin.on("error", () => {});
    this.process.stderr.on("data", (text) => {
      this.stderr = (this.stderr + text).slice(-KEPT_OF_STDERR);
    });
    this.messages = this.read();
  }

  /** @param {object} message */
  send(message) {
    this.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** Only `\n` ends a line. Node's own reader also splits at U+2028, which JSON need not escape. @returns {AsyncGenerator<any>} */
  async *read() {
    let rest = "";
    for await (const text of this.process.stdout.setEncoding("utf8")) {
      const lines = (rest + text).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) if (line.startsWith("{")) yield JSON.parse(line);
    }
    throw new Error(`It exited with status ${await this.exited} in the middle of its turn. ${this.stderr.trim()}`);
  }

  /** Gives it time to end its commands, write its conversation down and leave. */
  async close() {
    const hasLeft = () => Promise.race([this.exited, sleep(TIME_TO_EXIT_MS, "", { ref: false })]);
    this.process.stdin.end();
    if (!(await hasLeft())) {
      this.signal("SIGTERM");
      await hasLeft();
    }
    this.signal("SIGKILL");
  }

  /** @param {NodeJS.Signals} name */
  signal(name) {
    try {
      if (this.process.pid) process.kill(-this.process.pid, name);
    } catch {
      // It has ended already.
    }
  }
}
