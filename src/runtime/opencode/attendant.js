// Runs inside the opencode of a run's lanes, so that nothing else of ours need run. It holds each lane to
// its caps, shows its state in tmux's window list, and gives it the sandbox's shell. On opencode 2 it also gives
// subagents the lane's model and environment, and allows what the user has allowed for good.

import fs from "node:fs";
import { laneAt, readJson, runBrief } from "../brief.js";
import { grant, isGranted } from "../grants.js";
import { Meter } from "../meter.js";

/**
 * @typedef {import("../types.js").LaneBrief} Lane
 * @typedef {Record<string, string>} Env
 * @typedef {{ action: string, resources: string[] }} Request
 * @typedef {{ sessionID: string }} Target
 * @typedef {{ type: string, location?: { directory: string }, data: any }} Event
 * @typedef {object} Host The part of opencode 2's plugin context that is used.
 * @property {{ directory: string }} location
 * @property {{
 *   hook(name: string, listener: (request: Request & { effect: string }) => void): Promise<unknown>,
 *   reply(reply: Target & { requestID: string, decision: string }): Promise<unknown>,
 * }} permission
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

/** Before each request to the model. @param {Meter} meter @param {Record<string, number>} costs @param {boolean} isSubagent */
function admit(meter, costs, isSubagent) {
  const met = meter.count(costs, isSubagent);
  if (met) throw new Error(`This lane has met its ${met.replace("-", " ")}.`);
}

/** opencode 1 can set a plugin up more than once in a process. @type {import("@opencode-ai/plugin").Hooks | undefined} */
let hooks;

/** @param {import("@opencode-ai/plugin").PluginInput} input @param {Lane} lane */
function attendOne({ client }, { files }) {
  const report = () => readJson(files.report) ?? {};
  const meter = new Meter(files);
  const look = async () => {
    meter.enter(report().detail === "interrupted" ? "interrupted" : (report().state ?? "starting"));
    if (meter.isOutOfTime()) await client.session.abort({ path: { id: report().conversation } });
  };
  setInterval(() => look().catch(() => {}), TICK_MS).unref();
  return {
    /** @param {Target} request */
    "chat.params": async ({ sessionID }) =>
      admit(meter, { all: report().cost ?? 0 }, sessionID !== report().conversation),
  };
}

/** @param {Request} request */
const textOf = ({ action, resources }) => `${action}: ${resources.join(action === "shell" ? " && " : ", ")}`;

/** The permissions that are open in one lane of opencode 2. */
class Permissions {
  /** @type {Map<string, Request & Target>} */
  open = new Map();

  /** @param {Host["permission"]} host */
  constructor(host) {
    this.host = host;
  }

  /** @param {Event} event @param {boolean} isOurs */
  hear({ type, data }, isOurs) {
    if (type === "permission.asked" && isOurs) this.open.set(data.id, data);
    const request = type === "permission.replied" && this.open.get(data.requestID);
    if (request && this.open.delete(data.requestID) && data.reply === "always") grant(textOf(request));
  }

  /** A grant may have come since, from another lane. */
  async releaseGranted() {
    for (const [requestID, request] of this.open) {
      if (isGranted(textOf(request)) && this.open.delete(requestID))
        await this.host.reply({ sessionID: request.sessionID, requestID, decision: "once" });
    }
  }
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
 * @param {Host} host @param {Lane} lane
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
    const lane = laneAt(input.directory);
    hooks ??= lane ? attendOne(input, lane) : {};
    return hooks;
  },

  /** opencode 2. @param {Host} host */
  async setup(host) {
    const { location, session, shell, event, permission } = host;
    const lane = laneAt(location.directory);
    if (!lane) return;
    await adoptSubagents(host, lane);
    if (lane.shell) await shell.hook("create.before", (command) => Object.assign(command, { shell: lane.shell }));
    // It is a lane's window that approves under autoApprove, where there is one.
    const { approves, hasWindows } = runBrief();
    await permission.hook("evaluate", (request) => {
      if (request.effect === "ask" && ((approves && !hasWindows) || isGranted(textOf(request))))
        request.effect = "allow";
    });
    const permissions = new Permissions(permission);

    /** The lane's own conversation, as against its subagents'. @type {string | undefined} */
    let own;
    const meter = new Meter(lane.files);
    await session.hook("model.request", async ({ sessionID }) => {
      if (!(await session.get({ sessionID })).parentID) own = sessionID;
      meter.enter("working");
      /** @type {Record<string, number>} */
      const costs = { [sessionID]: 0, ...meter.reading.costs };
      for (const id of Object.keys(costs)) {
        costs[id] = await session.get({ sessionID: id }).then(
          ({ cost }) => cost,
          () => costs[id],
        );
      }
      admit(meter, costs, sessionID !== own);
    });

    const tick = async () => {
      if (own && meter.isOutOfTime()) await session.interrupt({ sessionID: own });
      await permissions.releaseGranted();
    };
    const timer = setInterval(() => tick().catch(() => {}), TICK_MS).unref();
    const listen = async () => {
      for await (const { type, data, location: where } of event.subscribe()) {
        const isOurs = type.startsWith("session.") ? data.sessionID === own : where?.directory === location.directory;
        permissions.hear({ type, data }, isOurs);
        if (own && STATES[type] && isOurs) meter.enter(STATES[type]);
      }
    };
    listen().catch(() => {});
    return () => clearInterval(timer);
  },
};
