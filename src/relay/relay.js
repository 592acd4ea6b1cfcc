// Runs in the window of a lane whose agent is not opencode. It has the agent's adapter take each turn, holds
// the lane to its caps, and shows what happens. A line typed here answers a question, or is a follow-up.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Child } from "./child.js";
import { Mailbox } from "./mailbox.js";

/** @typedef {import("./types.js").Inquiry} Inquiry */
/** @typedef {import("./types.js").Reply} Reply */

const TICK_MS = 200;

/** @type {import("./types.js").Brief} */
const brief = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
/** @type {{ take(turn: import("./types.js").Turn): Promise<void> }} */
const adapter = await import(brief.adapter);
const mailbox = new Mailbox(brief);

/** A model's text must not act on the terminal. @param {string} text */
const print = (text) => console.log(text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, " "));

/** One message to the agent, and all that it does about it. */
class Exchange {
  /** @type {Child | undefined} */
  child;
  isOver = false;
  isInterrupted = false;
  /** The lines typed in reply to what is being asked. @type {string[] | undefined} */
  typed;
  /** The agent may ask several things at once, and they are put to the user in turn. @type {Promise<unknown>} */
  asking = Promise.resolve();

  /** @param {string} text @param {import("./types.js").Attachment[]} attachments @param {string} [file] A follow-up's. */
  constructor(text, attachments, file) {
    const texts = attachments.filter(({ mime }) => mime === "text/plain");
    const quoted = texts.map(({ name, file }) => `The attached file ${name}:\n${fs.readFileSync(file, "utf8")}`);
    this.text = [text, ...quoted].join("\n\n");
    this.attachments = attachments.filter((attachment) => !texts.includes(attachment));
    this.file = file;
    print(`\n> ${text}\n`);
  }

  async run() {
    const { beganAt = null, endedAt, rested = 0 } = mailbox.report;
    mailbox.count({ met: undefined });
    mailbox.update({
      state: "working",
      beganAt: beganAt ?? Date.now(),
      rested: rested + (endedAt ? Date.now() - endedAt : 0),
      error: undefined,
      detail: undefined,
      parked: undefined,
    });
    const clock = this.keepTime();
    let error = await this.take().catch((/** @type {Error} */ failure) => failure.message);
    this.isOver = true;
    await Promise.all([this.child?.close(), clock]);

    if (this.file && fs.existsSync(this.file)) mailbox.park();
    if (this.isInterrupted || mailbox.meter.met) error = undefined;
    const detail = this.isInterrupted ? "interrupted" : undefined;
    mailbox.update({ state: error ? "failed" : "idle", error, detail, asked: undefined, endedAt: Date.now() });
    print(
      `\n[${error ?? mailbox.meter.met?.replace("-", " ") ?? detail ?? "Finished"}] Type a follow-up, if you have one.`,
    );
  }

  async take() {
    const { conversation, cost, tokens } = mailbox.report;
    const { dollars, minutes } = mailbox.caps;
    if (dollars && cost >= dollars) return mailbox.count({ met: "cost-cap" });
    if (minutes && mailbox.meter.seconds >= minutes * 60) return mailbox.count({ met: "time-cap" });
    await adapter.take({
      brief,
      text: this.text,
      attachments: this.attachments,
      conversation: conversation ?? undefined,
      budget: dollars ? dollars - (cost ?? 0) : undefined,
      before: { cost: cost ?? 0, tokens: tokens ?? 0 },
      start: (args) => {
        this.child = new Child([...brief.command, ...args]);
        return this.child;
      },
      began: (id) => {
        mailbox.update({ conversation: id });
        if (this.file) fs.rmSync(this.file, { force: true });
      },
      said(text, model) {
        print(text);
        mailbox.answer(text);
        mailbox.update({ detail: undefined, answeredBy: model ?? brief.id });
      },
      did(text) {
        print(`  · ${text}`);
        mailbox.update({ detail: undefined });
      },
      used: (usage) => mailbox.update({ ...usage }),
      retries(isRateLimit, inMs) {
        const retryAt = inMs === undefined ? undefined : Math.round(Date.now() + inMs);
        mailbox.update({ detail: isRateLimit ? "rate-limited" : "retrying", retryAt });
      },
      metBudget: () => mailbox.count({ met: "cost-cap" }),
      askPermission: async (text) => (brief.approves ? { isAllowed: true } : this.ask(true, [{ text, choices: [] }])),
      askQuestions: (questions) => this.ask(false, questions),
    });
  }

  async keepTime() {
    for (let since = Date.now(); !this.isOver; since = Date.now()) {
      await sleep(TICK_MS);
      mailbox.count({ seconds: mailbox.meter.seconds + (Date.now() - since) / 1000 });
      const { minutes } = mailbox.caps;
      if (!this.isOver && minutes && mailbox.meter.seconds >= minutes * 60) {
        mailbox.count({ met: "time-cap" });
        return this.child?.interrupt();
      }
    }
  }

  /** @param {boolean} isPermission @param {Inquiry[]} questions @returns {Promise<Reply>} */
  ask(isPermission, questions) {
    const reply = this.asking.then(() => this.awaitReply(isPermission, questions));
    this.asking = reply;
    return reply;
  }

  /** @param {boolean} isPermission @param {Inquiry[]} questions @returns {Promise<Reply>} */
  async awaitReply(isPermission, questions) {
    const id = randomUUID();
    const [first, ...following] = questions;
    /** @type {string[]} */
    const typed = [];
    this.typed = typed;
    for (const { text, choices } of questions) {
      const offered = choices.length > 0 ? ` (${choices.join(" / ")})` : "";
      print(isPermission ? `\nAllow ${text}\nType y, n, or why not.` : `\n${text}${offered}`);
    }

    /** @type {Reply | undefined} */
    let reply;
    if (!this.isOver) mailbox.update({ state: "needs-input", asked: { id, isPermission, ...first, following } });
    while (!reply && !this.isOver) {
      await sleep(TICK_MS);
      reply = typed.length < questions.length ? mailbox.replyTo(id) : replyOf(isPermission, typed);
    }
    this.typed = undefined;
    if (!this.isOver) mailbox.update({ state: "working", asked: undefined });
    mailbox.acknowledge();
    return reply ?? { isAllowed: false };
  }
}

/** @param {boolean} isPermission @param {string[]} typed @returns {Reply} */
function replyOf(isPermission, typed) {
  if (!isPermission) return { isAllowed: false, answers: typed };
  const [line] = typed;
  return { isAllowed: /^y(es)?$/i.test(line), reason: /^(y|yes|n|no)$/i.test(line) ? undefined : line };
}

/** @type {Exchange | undefined} */
let current;

/** @param {Exchange} exchange */
async function hold(exchange) {
  current = exchange;
  await exchange.run();
  current = undefined;
}

createInterface({ input: process.stdin, terminal: false }).on("line", (typed) => {
  const line = typed.trim();
  if (line && current?.typed) current.typed.push(line);
  else if (line) mailbox.post(line);
});

// Ctrl-C ends the turn, and with none under way, the relay.
process.on("SIGINT", () => {
  if (!current) process.exit(0);
  current.isInterrupted = true;
  current.child?.interrupt();
});
// The agent is in another group, which hears nothing of a window that closes.
for (const signal of ["SIGHUP", "SIGTERM"]) process.on(signal, () => process.exit(0));
process.on("exit", () => current?.child?.signal("SIGTERM"));

print(`${brief.title}, as ${brief.id}. Ctrl-C interrupts it.`);
if (brief.prompt) await hold(new Exchange(fs.readFileSync(brief.prompt, "utf8"), brief.attachments));
else mailbox.update({ state: "idle", asked: undefined, detail: undefined });
for (;;) {
  const file = mailbox.oldest;
  if (file) await hold(new Exchange(fs.readFileSync(file, "utf8"), [], file));
  else await sleep(TICK_MS);
}
