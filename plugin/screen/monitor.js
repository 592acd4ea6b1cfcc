// Follows this repository's runs for as long as opencode is open: the sidebar's text, notices, and verdicts.

import { writeSync } from "node:fs";
import { call } from "../../lib/call.js";
import { guarded } from "./guarded.js";
import { confirm, plain } from "./lines.js";

/** @typedef {import("./types.js").Surface} Surface */
/** @typedef {import("../../index.js").RunOverview} RunOverview */

/** In columns: a dialog, or a conversation beside the sidebar. A verdict's dialog is wider. */
const WIDEST_TEXT = 82;
const WIDEST_VERDICT = 100;
const BELL = "\x07";

export class Monitor {
  /** @type {RunOverview[]} */
  runs = [];
  /** @type {import("../../index.js").LastCleaned | null} */
  cleaned = null;
  summary = "";
  /** What a call is doing just now. */
  progress = "";
  /** Races that this screen is following, and will conclude itself. */
  racing = 0;
  /** Each run by its id, also once it has been cleaned. @type {Map<string, import("../../index.js").RunOverview>} */
  lastSeen = new Map();
  /** What has been said, or tried, once. @type {Set<string>} */
  handled = new Set();
  /** For a panel that follows what it shows. @type {(() => void) | undefined} */
  onRefresh;
  stopping = new AbortController();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  timer;

  /** @param {Surface} surface @param {(texts: { sidebar: string, line: string }) => void} repaint */
  constructor(surface, repaint) {
    this.surface = surface;
    this.repaint = repaint;
    /** The user's own folder, also while they look at a lane's conversation. */
    this.folder = surface.folder();
  }

  /** @param {string} verb @param {object} [args] @param {import("../../index.js").Options} [options] */
  call(verb, args, options) {
    const widest = verb === "conclude" ? WIDEST_VERDICT : WIDEST_TEXT;
    const width = Math.min(this.surface.width() - 10, widest);
    return call(verb, args, {
      cwd: this.folder,
      signal: this.stopping.signal,
      width,
      attended: true,
      ...options,
    });
  }

  /**
   * A call whose progress is shown, and whose failure is a notice.
   * @param {string} verb @param {Record<string, any>} args @param {() => void} [onNews]
   */
  async work(verb, args, onNews) {
    const knownModels = (await this.surface.models()).map(({ id }) => id);
    /** @param {import("../../index.js").Progress} progress */
    const onProgress = ({ message, lasting }) => {
      if (!lasting) return this.paint(message);
      onNews?.();
      this.safely(() => this.refresh());
    };
    const attempt = () => this.call(verb, args, { knownModels, onProgress }).finally(() => this.paint(""));
    let result = await attempt();
    if (result.error?.code === "not-allowed" && (await this.allowSettings(args.run))) result = await attempt();
    // A race ends in one of these when the user has asked for that.
    if (!result.ok && !(verb === "race" && ["cancelled", "stopped", "cleaned"].includes(result.error.code)))
      this.surface.toast(result.output, "error");
    await this.refresh();
    return result;
  }

  /** Shows what the project's settings ask for, and says whether the user allowed it. @param {string} [run] */
  async allowSettings(run) {
    const { wishes = [], output } = await this.call("allow", { run, dryRun: true });
    const isAllowed = await confirm(
      this.surface,
      "New in this project's settings",
      output,
      "allow, now and from now on",
    );
    const only = wishes.map(
      (/** @type {import("../../index.js").ProjectSetting} */ { key, value }) => `${key}: ${value}`,
    );
    return isAllowed && (await this.call("allow", { run, only })).ok;
  }

  /** Lets no failure of ours reach opencode. @param {() => Promise<unknown>} task */
  safely(task) {
    task().catch(
      guarded((/** @type {Error} */ error) => this.surface.toast(`multi-model: ${error?.message ?? error}`, "error")),
    );
  }

  /** Returns what keeps the runs, or some of them, from being shown. @returns {Promise<string | undefined>} */
  async refresh() {
    const result = await this.overview().catch((error) => ({ ok: false, output: String(error?.message) }));
    clearTimeout(this.timer);
    if (this.stopping.signal.aborted) return;
    this.timer = setTimeout(() => this.safely(() => this.refresh()), result.restMs ?? 30_000).unref();
    if (!result.ok) return result.output;
    this.runs = result.runs;
    for (const entry of this.runs) this.lastSeen.set(entry.run.id, entry);
    this.cleaned = result.cleaned;
    this.summary = result.output;
    this.paint(this.progress);
    this.onRefresh?.();
    for (const entry of this.runs) this.attend(entry);
    return result.notices?.join("\n");
  }

  async overview() {
    const cwd = this.surface.folder();
    const here = await this.call("overview", {}, { cwd });
    if (here.isInLane && cwd !== this.folder) return this.call("overview");
    this.folder = cwd;
    return here;
  }

  /** For what the user should hear even if they have looked away. @param {string} message @param {"success" | "warning" | "error"} variant */
  alert(message, variant) {
    this.surface.toast(message, variant);
    this.safely(async () => {
      if (!(await this.surface.notify(message))) writeSync(1, BELL);
    });
  }

  /** @param {RunOverview} entry */ attend({ run, results, isDue }) {
    for (const { name, asked, error } of run.lanes) {
      // The later questions of one request have a number after its id.
      if (asked && this.isNew(asked.id.split("#")[0]))
        this.alert(`${name} needs your input. Answer it in /lanes.`, "warning");
      // A run that is being restored has lanes that are still cleaned.
      if (error && error.code !== "cleaned" && this.isNew(`${run.id} ${name} ${error.message}`))
        this.alert(`${name}: ${plain(error.message)} See /lanes.`, "error");
    }
    const key = `${run.id} ${results}`;
    if (!isDue || this.racing > 0 || !this.isNew(key)) return;
    this.safely(async () => {
      const { ok, error, conversation } = await this.conclude(run.id);
      // A lane may have stirred, or another command may have had the run. If it is still due, it is tried again.
      if (error?.code === "busy" || (ok && !conversation)) this.handled.delete(key);
    });
  }

  /** Compares, and passes the verdict on if it is news. @param {string} run */
  async conclude(run) {
    const result = await this.work("conclude", { run });
    if (result.conversation) {
      const verdict = this.runs.find((entry) => entry.run.id === run)?.verdict ?? "The verdict is in";
      this.alert(`${verdict}. Finish it in /lanes.`, "success");
      const news = `has finished. The user can finish it in /lanes.\n\n${result.output}`;
      await this.tell(run, `${result.headline} See /lanes.`, news, result.conversation);
    }
    return result;
  }

  /**
   * Keeps the conversation that launched a run up to date. The user sees `headline`.
   * @param {string} id @param {string} headline @param {string} news @param {string} [conversation]
   */
  async tell(id, headline, news, conversation) {
    const entry = this.lastSeen.get(id);
    const target = conversation ?? entry?.origin;
    if (target)
      await this.surface.tell(target, plain(headline), `The multi-model run ${entry?.run.name ?? id} ${news}`);
  }

  /** @param {string} key */
  isNew(key) {
    return this.handled.size < this.handled.add(key).size;
  }

  /** @param {string} progress */
  paint(progress) {
    this.progress = plain(progress);
    const [newest] = this.runs;
    const states = newest?.run.lanes.map(({ name, state, detail }) => `${name} ${detail ?? state}`).join(", ");
    const line = this.progress || (newest ? `${newest.run.name}: ${newest.verdict ?? states} · /lanes` : "");
    // The summary has a race's progress already.
    const footer = (!newest?.run.race && this.progress) || (newest && "/lanes");
    this.repaint({ sidebar: [this.summary, footer].filter(Boolean).join("\n"), line });
  }

  stop() {
    this.stopping.abort();
    clearTimeout(this.timer);
  }
}
