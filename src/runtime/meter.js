// Holds a lane to its caps, and shows its state in tmux's list of windows.

import { execFile } from "node:child_process";
import fs from "node:fs";
import { readJson, replace, runBrief } from "./brief.js";

export class Meter {
  label = "";
  /** Since when the agent's time has gone uncounted; undefined while it rests. @type {number | undefined} */
  since;
  /** @type {Promise<unknown>} */
  shown = Promise.resolve();

  /** @param {import("./types.js").LaneFiles} files */
  constructor(files) {
    this.files = files;
  }

  /** @returns {import("./types.js").Reading} */
  get reading() {
    return { seconds: 0, costs: {}, step: 0, ...readJson(this.files.meter) };
  }

  /**
   * Brings it up to date, and returns the cap that is met. Give `costs`, by conversation, before a request to the model.
   * opencode prices the request that started a subagent only when that has ended, so until then it is reckoned as the latest.
   * @param {Record<string, number>} [costs] @param {boolean} [isSubagent]
   */
  count(costs, isSubagent) {
    const { dollars, minutes } = runBrief().caps;
    const { reading } = this;
    if (this.since) {
      reading.seconds += (Date.now() - this.since) / 1000;
      this.since = Date.now();
    }
    const total = () => Object.values(reading.costs).reduce((sum, cost) => sum + cost, 0);
    const before = total();
    Object.assign(reading.costs, costs);
    reading.step = total() - before || reading.step;
    const spent = total() + (isSubagent ? reading.step : 0);
    if (minutes && reading.seconds >= minutes * 60) reading.met = "time-cap";
    else if (costs) reading.met = dollars && spent >= dollars ? "cost-cap" : undefined;
    replace(this.files.meter, JSON.stringify(reading));
    return reading.met;
  }

  /** Call it often, so that a command which runs past the cap is ended too. */
  isOutOfTime() {
    return Boolean(this.since) && this.count() === "time-cap";
  }

  /** @param {string} state */
  enter(state) {
    const isBusy = state === "working" || state === "needs-input";
    if (this.since && !isBusy) this.count();
    this.since = isBusy ? (this.since ?? Date.now()) : undefined;
    const label = (!isBusy && this.reading.met) || state;
    if (label === this.label || !fs.existsSync(this.files.window)) return;
    this.label = label;
    const [tmux, socket, pane] = fs.readFileSync(this.files.window, "utf8").split("\n");
    const options = ["-S", socket, "set-option", "-w", "-t", pane, "@multi-model-state"];
    // One after another, so that the last state is the one that stays.
    this.shown = this.shown.then(() => new Promise((done) => execFile(tmux, [...options, label], done)));
  }
}
