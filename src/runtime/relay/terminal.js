// The lane's window: a transcript above, and one line to type in below it.

import { clearScreenDown, createInterface, moveCursor } from "node:readline";
import { PassThrough } from "node:stream";

const [PASTE_BEGINS, PASTE_ENDS, CTRL_O] = ["\x1b[200~", "\x1b[201~", "\x0f"];
/** Stands for a pasted line break while the message is being edited. */
const BREAK = "⏎";

export class Terminal {
  isPasting = false;
  isLent = false;
  keys = new PassThrough();

  /** @param {{ onLine(text: string): void, onInterrupt(): void, onHandOver(): void }} listeners */
  constructor({ onLine, onInterrupt, onHandOver }) {
    // The window may close while the agent is still being ended.
    for (const stream of [process.stdin, process.stdout]) stream.on("error", () => {});
    this.editor = createInterface({ input: this.keys, output: process.stdout, terminal: true, prompt: "> " });
    this.editor.on("line", (line) => {
      onLine(line.replaceAll(BREAK, "\n").trim());
      this.editor.prompt();
    });
    this.editor.on("SIGINT", onInterrupt).on("SIGTSTP", () => {});
    process.stdin.setEncoding("utf8").on("data", (/** @type {string} */ typed) => {
      if (typed === CTRL_O) onHandOver();
      else this.hear(typed);
    });
    this.take(true);
    process.on("exit", () => this.take(false));
  }

  /** @param {string} typed */
  hear(typed) {
    for (const piece of typed.split(new RegExp(`(${[PASTE_BEGINS, PASTE_ENDS].join("|").replaceAll("[", "\\[")})`))) {
      if (piece === PASTE_BEGINS || piece === PASTE_ENDS) this.isPasting = piece === PASTE_BEGINS;
      else if (this.isPasting) this.editor.write(piece.replace(/\r\n?|\n/g, BREAK));
      // The editor puts keys that come together at the end of its line, and Ctrl-D would close it for good.
      else for (const key of piece.replaceAll("\x04", "")) this.keys.emit("data", key);
    }
  }

  /** @param {boolean} isOurs */
  take(isOurs) {
    this.isLent = !isOurs;
    process.stdin[isOurs ? "resume" : "pause"]();
    process.stdin.setRawMode?.(isOurs);
    process.stdout.write(`\x1b[?2004${isOurs ? "h" : "l"}`);
  }

  /** A model's text must not act on the terminal. @param {string} text */
  print(text) {
    if (this.isLent) return;
    const { rows, cols } = this.editor.getCursorPos();
    moveCursor(process.stdout, -cols, -rows);
    clearScreenDown(process.stdout);
    // The editor goes up by as many rows as it had, before it draws its line again.
    process.stdout.write(`${text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, " ")}\n${"\n".repeat(rows)}`);
    this.editor.prompt(true);
  }
}
