// Runs inside the opencode of a run's lanes, so that nothing else of ours need run. It holds each lane to
// its caps, shows its state in tmux's window list, and gives it the sandbox's shell. On opencode 2 it also gives
// subagents the lane's model and environment. Its brief is beside it.

import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/**
 * @typedef {{ report: string, meter: string, window: string, shell?: string, variables: Env }} Files
 * @typedef {Record<string, string>} Env
 * @typedef {{ run: string, approves: boolean, caps: { dollars?: number, minutes?: number }, lanes: Record<string, Files> }} Brief
 * @typedef {{ seconds: number, costs: Record<string, number>, step: number, met?: "cost-cap" | "time-cap" }} Meter
 * @typedef {{ sessionID: string }} Target
 * @typedef {{ type: string, location?: { directory: string }, data: Partial<Target> }} Event
 * @typedef {object} Host The part of opencode 2's plugin context that is used.
 * @property {{ directory: string }} location
 * @property {{ hook(name: string, listener: (request: { effect: string }) => void): Promise<unknown> }} permission
 * @property {{ subscribe(): AsyncIterable<Event> }} event
 * @property {{ hook(name: string, listener: (event: { shell: string, env: Env }) => void): Promise<unknown> }} shell
 * @property {{
 *   get(target: Target): Promise<{ cost: number, parentID?: string, model?: object }>,
 *   switchModel(change: Target & { model: object }): Promise<unknown>,
 *   interrupt(target: Target): Promise<unknown>,
 *   hook(name: string, listener: (target: Target) => Promise<void>): Promise<unknown>,
 * }} session
 */

const TICK_MS = 500;
/** @type {Record<string, string>} */
const STATES = {
  "permission.asked": "needs-input",
  "form.created": "needs-input",
  "permission.replied": "working",
  "form.replied": "working",
  "form.cancelled": "working",
  "session.execution.succeeded": "idle",
  "session.execution.interrupted": "interrupted",
  "session.execution.failed": "failed",
};

/** @param {string} file */
const readJson = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : undefined);
/** Read each time, since `resume` may have raised the caps. @returns {Brief} */
const brief = () => readJson(path.join(import.meta.dirname, "brief.json"));

/** @param {string} folder @returns {Files | undefined} */
const filesOf = (folder) => brief().lanes[path.relative(brief().run, fs.realpathSync(folder)).split(path.sep)[0]];

class Attendant {
  label = "";
  /** Since when the agent's time has gone uncounted; undefined while it rests. @type {number | undefined} */
  since;

  /** @param {Files} files @param {() => Promise<unknown>} interrupt */
  constructor(files, interrupt) {
    this.files = files;
    this.interrupt = interrupt;
  }

  /** @returns {Meter} */
  get meter() {
    return { seconds: 0, costs: {}, step: 0, ...readJson(this.files.meter) };
  }

  /**
   * Brings the meter up to date, and returns the cap that it has met. opencode prices the request that started a
   * subagent only when that has ended, so until then it is reckoned at the cost of the latest.
   * @param {Record<string, number>} [costs] @param {boolean} [isSubagent]
   */
  count(costs, isSubagent) {
    const { dollars, minutes } = brief().caps;
    if (!dollars && !minutes) return;
    const { meter } = this;
    if (this.since) {
      meter.seconds += (Date.now() - this.since) / 1000;
      this.since = Date.now();
    }
    const total = () => Object.values(meter.costs).reduce((sum, cost) => sum + cost, 0);
    const before = total();
    Object.assign(meter.costs, costs);
    meter.step = total() - before || meter.step;
    const spent = total() + (isSubagent ? meter.step : 0);
    if (minutes && meter.seconds >= minutes * 60) meter.met = "time-cap";
    else if (costs) meter.met = dollars && spent >= dollars ? "cost-cap" : undefined;
    fs.writeFileSync(`${this.files.meter}.new`, JSON.stringify(meter));
    fs.renameSync(`${this.files.meter}.new`, this.files.meter);
    return meter.met;
  }

  /** Before each request to the model. @param {Record<string, number>} costs @param {boolean} isSubagent */
  admit(costs, isSubagent) {
    const met = this.count(costs, isSubagent);
    if (met) throw new Error(`This lane has met its ${met.replace("-", " ")}.`);
  }

  /** Ends a command that runs past the cap too. */
  async tick() {
    if (this.since && this.count() === "time-cap") await this.interrupt();
  }

  /** @param {string} state */
  enter(state) {
    const isBusy = state === "working" || state === "needs-input";
    this.since = isBusy ? (this.since ?? Date.now()) : undefined;
    const label = (!isBusy && this.meter.met) || state;
    if (label === this.label || !fs.existsSync(this.files.window)) return;
    this.label = label;
    const [tmux, socket, pane] = fs.readFileSync(this.files.window, "utf8").split("\n");
    const options = ["-S", socket, "set-option", "-w", "-t", pane, "@multi-model-state"];
    // One after another, so that the last state is the one that stays.
    this.shown = this.shown.then(() => new Promise((done) => execFile(tmux, [...options, label], done)));
  }

  /** @type {Promise<unknown>} */
  shown = Promise.resolve();
}

/** opencode 1 can set a plugin up more than once in a process. @type {import("@opencode-ai/plugin").Hooks | undefined} */
let hooks;

/** @param {import("@opencode-ai/plugin").PluginInput} input @param {Files} files */
function attendOne({ client }, files) {
  const report = () => readJson(files.report) ?? {};
  const attendant = new Attendant(files, () => client.session.abort({ path: { id: report().conversation } }));
  const look = async () => {
    attendant.enter(report().detail === "interrupted" ? "interrupted" : (report().state ?? "starting"));
    await attendant.tick();
  };
  setInterval(() => look().catch(() => {}), TICK_MS).unref();
  /** @param {Target} request */
  const admit = async ({ sessionID }) =>
    attendant.admit({ all: report().cost ?? 0 }, sessionID !== report().conversation);
  return { "chat.params": admit };
}

/** What any shell of this user's has, whatever the project. */
const OF_THE_SESSION = /^(HOME|PATH|SHELL|USER|LOGNAME|TMPDIR|TERM|LANG|LC_\w+|XDG_\w+)$/;

/** The environment of the lane's window, where the system shows it. @param {string} mark @returns {Env | undefined} */
function environmentOfWindow(mark) {
  for (const pid of fs.existsSync("/proc") ? fs.readdirSync("/proc") : []) {
    try {
      const assignments = fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").filter(Boolean);
      if (!assignments.includes(`MULTI_MODEL_AGENT=${mark}`)) continue;
      return Object.fromEntries(assignments.map((assignment) => assignment.split(/=(.*)/s, 2)));
    } catch {
      // It is another user's, has ended, or is no process.
    }
  }
}

/**
 * opencode gives a subagent its default model, and the service's environment, which is that of whichever project
 * started the service.
 * @param {Host} host @param {Files} files
 */
async function adoptSubagents({ session, shell }, { variables }) {
  await session.hook("prompt", async ({ sessionID }) => {
    const { parentID } = await session.get({ sessionID });
    const model = parentID && (await session.get({ sessionID: parentID })).model;
    if (model) await session.switchModel({ sessionID, model });
  });
  /** @type {Env | undefined} */
  let lanes;
  await shell.hook("create.before", ({ env }) => {
    if (env.MULTI_MODEL_AGENT === variables.MULTI_MODEL_AGENT) {
      lanes = { ...env };
      return;
    }
    for (const name of Object.keys(env)) if (!OF_THE_SESSION.test(name)) delete env[name];
    Object.assign(env, lanes ?? environmentOfWindow(variables.MULTI_MODEL_AGENT), variables);
  });
}

export default {
  id: "multi-model-attendant",

  /** opencode 1. @param {import("@opencode-ai/plugin").PluginInput} input */
  async server(input) {
    const files = filesOf(input.directory);
    hooks ??= files ? attendOne(input, files) : {};
    return hooks;
  },

  /** opencode 2. @param {Host} host */
  async setup(host) {
    const { location, session, shell, event, permission } = host;
    const files = filesOf(location.directory);
    if (!files) return;
    await adoptSubagents(host, files);
    if (files.shell) await shell.hook("create.before", (command) => Object.assign(command, { shell: files.shell }));
    // It is a lane's window that approves under autoApprove, where there is one.
    if (brief().approves)
      await permission.hook(
        "evaluate",
        (request) => request.effect === "ask" && Object.assign(request, { effect: "allow" }),
      );

    /** The lane's own conversation, as against its subagents'. @type {string | undefined} */
    let own;
    const attendant = new Attendant(files, async () => own && session.interrupt({ sessionID: own }));
    await session.hook("model.request", async ({ sessionID }) => {
      if (!(await session.get({ sessionID })).parentID) own = sessionID;
      attendant.enter("working");
      /** @type {Record<string, number>} */
      const costs = { [sessionID]: 0, ...attendant.meter.costs };
      for (const id of Object.keys(costs)) {
        costs[id] = await session.get({ sessionID: id }).then(
          ({ cost }) => cost,
          () => costs[id],
        );
      }
      attendant.admit(costs, sessionID !== own);
    });

    const timer = setInterval(() => attendant.tick().catch(() => {}), TICK_MS).unref();
    const listen = async () => {
      for await (const { type, data, location: where } of event.subscribe()) {
        const isOurs = type.startsWith("session.") ? data.sessionID === own : where?.directory === location.directory;
        if (own && STATES[type] && isOurs) attendant.enter(STATES[type]);
      }
    };
    listen().catch(() => {});
    return () => clearInterval(timer);
  },
};
