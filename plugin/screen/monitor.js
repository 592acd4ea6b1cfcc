// Follows this repository's runs for as long as opencode is open: the sidebar's text, notices, and verdicts.

import { call } from "../../lib/call.js";
import { guarded } from "./guarded.js";

/** @typedef {import("./types.js").Surface} Surface */
/** @typedef {import("../../index.js").RunOverview} RunOverview */

/** In columns: a dialog, or a conversation beside the sidebar. */
const WIDEST_TEXT = 82;

export class Monitor {
  /** @type {RunOverview[]} */
  runs = [];
  summary = "";
  /** What a call is doing just now. */
  progress = "";
  /** Races that this screen is following, and will conclude itself. */
  racing = 0;
  /** What has been said, or tried, once. @type {Set<string>} */
  handled = new Set();
  stopping = new AbortController();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  timer;

  /** @param {Surface} surface @param {(texts: { sidebar: string, line: string }) => void} repaint */
  constructor(surface, repaint) {
    this.surface = surface;
    this.repaint = repaint;
  }

  /** @param {string} verb @param {object} [args] @param {import("../../index.js").Options} [options] */
  call(verb, args, options) {
    const width = Math.min(this.surface.width() - 10, WIDEST_TEXT);
    return call(verb, args, {
      cwd: this.surface.folder(),
      signal: this.stopping.signal,
      width,
      attended: true,
      ...options,
    });
  }

  /** A call whose progress is shown, and whose failure is a notice. @param {string} verb @param {Record<string, any>} args */
  async work(verb, args) {
    const knownModels = (await this.surface.models()).map(({ id }) => id);
    /** @param {import("../../index.js").Progress} progress */
    const onProgress = ({ message, lasting }) => {
      if (lasting) this.safely(() => this.refresh());
      else this.paint(message);
    };
    const attempt = () => this.call(verb, args, { knownModels, onProgress }).finally(() => this.paint(""));
    let result = await attempt();
    if (result.error?.code === "not-allowed" && (await this.allowSettings(args.run))) result = await attempt();
    if (!result.ok && result.error.code !== "cancelled") this.surface.toast(result.output, "error");
    await this.refresh();
    return result;
  }

  /** Shows what the project's settings ask for, and says whether the user allowed it. @param {string} [run] */
  async allowSettings(run) {
    const { wishes = [], output } = await this.call("allow", { run, dryRun: true });
    await this.surface.page("New in this project's settings", output);
    const isAllowed = await this.surface.select("Allow that, now and from now on?", [
      { title: "No", value: false },
      { title: "Allow", value: true },
    ]);
    const only = wishes.map((/** @type {import("../../index.js").Wish} */ { key, value }) => `${key}: ${value}`);
    return Boolean(isAllowed) && (await this.call("allow", { run, only })).ok;
  }

  /** Lets no failure of ours reach opencode. @param {() => Promise<unknown>} task */
  safely(task) {
    task().catch(
      guarded((/** @type {Error} */ error) => this.surface.toast(`multi-model: ${error?.message ?? error}`, "error")),
    );
  }

  /** Returns what keeps the runs, or some of them, from being shown. @returns {Promise<string | undefined>} */
  async refresh() {
    const result = await this.call("overview").catch((error) => ({ ok: false, output: String(error?.message) }));
    clearTimeout(this.timer);
    if (this.stopping.signal.aborted) return;
    this.timer = setTimeout(() => this.safely(() => this.refresh()), result.restMs ?? 30_000).unref();
    if (!result.ok) return result.output;
    [this.runs, this.summary] = [result.runs, result.output];
    this.paint(this.progress);
    for (const entry of this.runs) this.attend(entry);
    return result.notices?.join("\n");
  }

  /** @param {RunOverview} entry */
  attend({ run, results, isDue }) {
    for (const { name, asked, error } of run.lanes) {
      if (asked && this.isNew(asked.id))
        this.surface.toast(`${name} needs your input. Answer it in /lanes.`, "warning");
      if (error && this.isNew(`${run.id} ${name} ${error.message}`))
        this.surface.toast(`${name}: ${plain(error.message)}`, "error");
    }
    const key = `${run.id} ${results}`;
    if (!isDue || this.racing > 0 || !this.isNew(key)) return;
    this.safely(async () => {
      if ((await this.conclude(run.id)).error?.code === "busy") this.handled.delete(key);
    });
  }

  /** Compares, and passes the verdict on if it is news. @param {string} run */
  async conclude(run) {
    const result = await this.work("conclude", { run });
    if (result.conversation) {
      const verdict = this.runs.find((entry) => entry.run.id === run)?.verdict ?? "The verdict is in";
      this.surface.toast(`${verdict}. Finish it in /lanes.`, "success");
      const news = `The multi-model run ${result.name} has finished. The user can finish it in /lanes.`;
      await this.surface.tell(result.conversation, `${news}\n\n${result.output}`);
    }
    return result;
  }

  /** @param {string} key */
  isNew(key) {
    return this.handled.size < this.handled.add(key).size;
  }

  /** @param {string} progress */
  paint(progress) {
    this.progress = plain(progress);
    const [newest] = this.runs;
    const states = newest?.run.lanes.map(({ name, state }) => `${name} ${state}`).join(", ");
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

/** For what does not come through the addon's `output`. @param {string} text */
export const plain = (text) => text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ");
