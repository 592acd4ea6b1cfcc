// A lane's mailbox, from the agent's side: it writes the report and the answer, and reads follow-ups and replies.

import fs from "node:fs";
import path from "node:path";
import { readJson, replace } from "./brief.js";
import { isGranted } from "./grants.js";

/** In characters. */
const LAST_WORDS = 2000;

export class Mailbox {
  written = "";

  /** @param {import("./types.js").LaneFiles} files */
  constructor(files) {
    this.files = files;
    /** @type {import("./types.js").AgentReport} */
    this.report = readJson(files.report) ?? {};
  }

  /** @param {import("./types.js").AgentReport} [change] */
  save(change) {
    const text = JSON.stringify(Object.assign(this.report, change));
    if (text !== this.written && replace(this.files.report, text)) this.written = text;
  }

  /** Notes that a turn begins after a rest, which is no time at work. */
  wake() {
    const { beganAt, endedAt, rested = 0 } = this.report;
    Object.assign(this.report, {
      beganAt: beganAt ?? Date.now(),
      rested: rested + (endedAt ? Date.now() - endedAt : 0),
    });
  }

  /** @param {string} text */
  answer(text) {
    replace(this.files.answer, text);
    this.report.lastWords = text.slice(0, LAST_WORDS).toWellFormed();
  }

  /** The names of the follow-ups, oldest first. */
  get waiting() {
    const names = fs.existsSync(this.files.inbox) ? fs.readdirSync(this.files.inbox) : [];
    return names.filter((name) => !name.startsWith(".")).sort();
  }

  /** The file of the oldest. What was waiting when the agent refused one stays until there is a newer. */
  get oldest() {
    const names = this.waiting;
    return names.some((name) => name > (this.report.parked ?? "")) ? path.join(this.files.inbox, names[0]) : undefined;
  }

  park() {
    this.report.parked = this.waiting.at(-1);
  }

  /** @param {string} text */
  post(text) {
    fs.mkdirSync(this.files.inbox, { recursive: true });
    const name = `${Date.now()}-${process.hrtime.bigint()}.txt`;
    const draft = path.join(this.files.inbox, `.${name}`);
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, path.join(this.files.inbox, name));
  }

  /** The user's response, given now or for all of its kind. @param {import("./types.js").Asked} asked @returns {Reply | undefined} */
  replyTo({ id, isPermission, text }) {
    /** @type {{ id: string, response: import("./types.js").Response } | undefined} */
    const given = readJson(this.files.reply);
    if (given?.id !== id) return isPermission && isGranted(text) ? { isAllowed: true } : undefined;
    const { response } = given;
    return typeof response === "string" ? { isAllowed: response === "allow" } : { isAllowed: false, ...response };
  }

  /** Tells `answer` that its reply was taken. @param {string} id */
  acknowledge(id) {
    if (readJson(this.files.reply)?.id === id) fs.rmSync(this.files.reply, { force: true });
  }
}

/** @typedef {{ isAllowed: boolean, reason?: string, answers?: string[] }} Reply Neither a reason nor answers means no. */
