// An agent's process, spoken to in lines of JSON.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** In characters. */
const KEPT_OF_STDERR = 2000;
const TIME_TO_EXIT_MS = 5000;

export class Child {
  stderr = "";

  /** @param {string[]} command */
  constructor([program, ...args]) {
    // In a group of its own, so that its commands can be ended with it.
    this.process = spawn(program, args, { detached: true });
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

  /** An adapter stops reading at the end of its turn, so to run out is a failure. */
  async *read() {
    for await (const line of createInterface({ input: this.process.stdout })) {
      if (line.startsWith("{")) yield JSON.parse(line);
    }
    throw new Error(`It exited with status ${await this.exited} in the middle of its turn. ${this.stderr.trim()}`);
  }

  /** Lets it write its conversation down and leave. */
  async close() {
    this.process.stdin.end();
    this.process.stdout.resume();
    await this.awaitExit();
  }

  async interrupt() {
    this.signal("SIGTERM");
    await this.awaitExit();
  }

  async awaitExit() {
    const timer = setTimeout(() => this.signal("SIGKILL"), TIME_TO_EXIT_MS);
    await this.exited;
    clearTimeout(timer);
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
