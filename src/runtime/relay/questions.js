// Puts an agent's requests to the user in turn. The answer may be typed in the window, or come through the mailbox.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { grant, isGranted, kindsOf } from "../grants.js";

/** @typedef {import("../mailbox.js").Reply} Reply */
/** @typedef {import("../types.js").Asked} Asked */

const TICK_MS = 100;

export class Questions {
  /** The lines typed in reply to what is being asked. @type {string[] | undefined} */
  typed;
  /** @type {Promise<unknown>} */
  queue = Promise.resolve();
  /** Goes up when the open requests are dropped. */
  round = 0;

  /** @param {import("../mailbox.js").Mailbox} mailbox @param {(text: string) => void} print @param {(asked?: Asked) => void} report */
  constructor(mailbox, print, report) {
    this.mailbox = mailbox;
    this.print = print;
    this.report = report;
  }

  drop() {
    this.round++;
  }

  /** @param {Omit<Asked, "id">} request @returns {Promise<Reply>} */
  ask(request) {
    const { round } = this;
    const reply = this.queue.then(() => this.awaitReply({ id: randomUUID(), ...request }, round));
    this.queue = reply;
    return reply;
  }

  /** @param {Asked} asked @param {number} round @returns {Promise<Reply>} */
  async awaitReply(asked, round) {
    if (round !== this.round) return { isAllowed: false };
    if (asked.isPermission && isGranted(asked.text)) return { isAllowed: true };
    const all = [asked, ...asked.following];
    const how = `Type y, n or why not, or a to allow in every lane, for the rest of the run: ${kindsOf(asked.text).join(", ")}`;
    for (const { text, choices } of all) {
      const offered = choices.length > 0 ? ` (${choices.join(" / ")})` : "";
      this.print(
        asked.isPermission ? [`\nAllow ${text}`, asked.diff, how].filter(Boolean).join("\n") : `\n${text}${offered}`,
      );
    }

    /** @type {string[]} */
    const typed = [];
    this.typed = typed;
    this.report(asked);
    /** @type {Reply | undefined} */
    let reply;
    while (!reply && round === this.round) {
      await sleep(TICK_MS);
      reply = typed.length < all.length ? this.mailbox.replyTo(asked) : replyOf(asked, typed);
    }
    this.typed = undefined;
    if (round === this.round) this.report();
    this.mailbox.acknowledge(asked.id);
    return reply ?? { isAllowed: false };
  }
}

/** @param {Asked} asked @param {string[]} typed @returns {Reply} */
function replyOf({ isPermission, text }, typed) {
  if (!isPermission) return { isAllowed: false, answers: typed };
  const [line] = typed;
  if (/^a(lways)?$/i.test(line)) grant(text);
  return /^(y|yes|a|always)$/i.test(line)
    ? { isAllowed: true }
    : { isAllowed: false, reason: /^no?$/i.test(line) ? undefined : line };
}
