// The relay's side of a lane's files: it writes the report and the meter, and reads the inbox and the reply.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/** In characters. */
const LAST_WORDS = 2000;

/** @param {string} file */
const readJson = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : undefined);

/** In one step, so that a reader never meets half. @param {string} file @param {string} text */
function replace(file, text) {
  fs.writeFileSync(`${file}.new`, text);
  fs.renameSync(`${file}.new`, file);
}

export class Mailbox {
  label = "";

  /** @param {import("./types.js").Brief} brief */
  constructor(brief) {
    this.brief = brief;
    /** As `AgentReport` reads it. @type {Record<string, any>} */
    this.report = readJson(brief.files.report) ?? {};
    /** @type {{ seconds: number, met?: "cost-cap" | "time-cap" }} */
    this.meter = readJson(brief.meter) ?? { seconds: 0 };
  }

  /** Read each time, since `resume` may have raised them. @returns {{ dollars?: number, minutes?: number }} */
  get caps() {
    return readJson(this.brief.record).caps;
  }

  /** @param {Record<string, unknown>} change */
  update(change) {
    Object.assign(this.report, change);
    replace(this.brief.files.report, JSON.stringify(this.report));
    const { state, detail } = this.report;
    this.show(this.meter.met ?? (detail === "interrupted" ? detail : state));
  }

  /** @param {Partial<Mailbox["meter"]>} change */
  count(change) {
    replace(this.brief.meter, JSON.stringify(Object.assign(this.meter, change)));
  }

  /** @param {string} text */
  answer(text) {
    replace(this.brief.files.answer, text);
    this.update({ lastWords: text.slice(0, LAST_WORDS).toWellFormed() });
  }

  /** In tmux's list of windows. @param {string} label */
  show(label) {
    if (label === this.label || !fs.existsSync(this.brief.window)) return;
    this.label = label;
    const [tmux, socket, pane] = fs.readFileSync(this.brief.window, "utf8").split("\n");
    try {
      execFileSync(tmux, ["-S", socket, "set-option", "-w", "-t", pane, "@multi-model-state", label]);
    } catch {
      // It is only for show.
    }
  }

  /** The file of the oldest follow-up. */
  get oldest() {
    const { inbox } = this.brief.files;
    const names = fs.existsSync(inbox) ? fs.readdirSync(inbox).filter((name) => !name.startsWith(".")) : [];
    // What was waiting when the agent refused a follow-up stays until there is a newer one.
    const hasNews = names.some((name) => name > (this.report.parked ?? ""));
    return hasNews ? path.join(inbox, names.sort()[0]) : undefined;
  }

  park() {
    this.report.parked = fs.readdirSync(this.brief.files.inbox).sort().at(-1);
  }

  /** @param {string} text */
  post(text) {
    fs.mkdirSync(this.brief.files.inbox, { recursive: true });
    const name = `${Date.now()}-${process.hrtime.bigint()}.txt`;
    const draft = path.join(this.brief.files.inbox, `.${name}`);
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, path.join(this.brief.files.inbox, name));
  }

  /** The user's reply to this request, once they have given it. @param {string} id @returns {import("./types.js").Reply | undefined} */
  replyTo(id) {
    const reply = readJson(this.brief.files.reply);
    if (reply?.id !== id) return;
    const { response } = reply;
    return { isAllowed: response === "allow", reason: response.reason, answers: response.answers };
  }

  /** Tells `answer` that its reply was taken. */
  acknowledge() {
    fs.rmSync(this.brief.files.reply, { force: true });
  }
}
