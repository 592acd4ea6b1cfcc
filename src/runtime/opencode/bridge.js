// Runs inside a lane's opencode 1. It hands over the prompt and follow-ups unaltered, keeps the lane
// on its model, and writes what happens to a report.

import fs from "node:fs";
import { laneAt, readJson } from "../brief.js";
import { grant } from "../grants.js";
import { Mailbox } from "../mailbox.js";

/**
 * @typedef {import("@opencode-ai/plugin").PluginInput["client"]} Client
 * @typedef {import("@opencode-ai/plugin").Hooks} Hooks
 * @typedef {{ providerID: string, modelID: string }} Model
 * @typedef {import("../types.js").Asked} Asked
 * @typedef {import("../types.js").BridgeBrief} Brief
 */

const INBOX_POLL_MS = 200;
const MOST_CONTINUATIONS = 2;
const GO_ON = "Your answer was cut off at the output limit. Go on from there, in smaller steps.";

/** opencode passes on a provider's words and not its status, so a retry is a rate limit unless they say otherwise. */
const OUTAGE = /overload|unavailable|internal|server error|time.?out|connect|gateway|socket|network/i;

/** @param {Model} model */
const idOf = (model) => `${model.providerID}/${model.modelID}`;

/** An opencode that the agent itself starts inherits this plugin, and must leave the lane alone. @param {string} file */
function isOwner(file) {
  if (!fs.existsSync(file)) fs.writeFileSync(file, String(process.pid));
  return readJson(file) === process.pid;
}

/** @param {any} request @returns {Asked} */
function askedIn({ id, permission, patterns, metadata, questions }) {
  if (permission) {
    // For a shell line the patterns are its commands, without what joins them.
    const what = (permission === "bash" && metadata?.command) || patterns.join(", ");
    return { id, isPermission: true, text: `${permission}: ${what}`, diff: metadata?.diff, choices: [], following: [] };
  }
  /** @type {{ question: string, options: { label: string }[] }[]} */
  const all = questions;
  const [first, ...following] = all.map(({ question, options }) => ({
    text: question,
    choices: options.map(({ label }) => label),
  }));
  return { id, isPermission: false, ...first, following };
}

/** The task's attachments, as parts of the message that `first` begins. @param {{ id: string }} first @param {Brief} brief @returns {any[]} */
function attachedTo(first, brief) {
  return brief.attachments.map(({ file, name, mime }, index) => {
    const content = fs.readFileSync(file);
    const part = { ...first, id: `${first.id}${String(index).padStart(3, "0")}` };
    // opencode sends the model a text file only as text.
    if (mime === "text/plain") return { ...part, synthetic: true, text: `The attached file ${name}:\n${content}` };
    return {
      ...part,
      type: "file",
      text: undefined,
      mime,
      filename: name,
      url: `data:${mime};base64,${content.toString("base64")}`,
    };
  });
}

/** Folds opencode's events into the lane's report. */
class Reporter {
  /** Conversations at work, subagents included. @type {Set<string>} */
  busy = new Set();
  /** Open permission prompts and questions, and whose they are. @type {Map<string, { owner: string, asked: Asked }>} */
  asked = new Map();
  /** What each answer has been counted at so far. @type {Map<string, { cost: number, tokens: number }>} */
  counted = new Map();
  /** @type {Set<string>} */
  subagents = new Set();
  /** The messages that sum the conversation up when it is compacted. @type {Set<string>} */
  summaries = new Set();
  /** The latest answers in a row that the output limit cut off. @type {Set<string>} */
  cutOff = new Set();
  mustGoOn = false;
  /** Whether the model has ended its turn of its own accord. */
  hasAnswered = false;
  /** Whether a message has been handed to opencode that it has not begun on. */
  expecting = false;
  /** The file of that message, if it is a follow-up that opencode has yet to accept. @type {string | undefined} */
  offered;
  /** The texts of the latest message that has any. @type {{ id?: string, parts: Map<string, string> }} */
  answer = { parts: new Map() };

  /** @param {Mailbox} mailbox @param {boolean} prompted */
  constructor(mailbox, prompted) {
    this.mailbox = mailbox;
    this.prompted = prompted;
    this.report = mailbox.report;
    this.report.error = this.report.detail = this.report.parked = undefined;
    this.save();
  }

  /** @param {string} message */
  fail(message) {
    this.report.error = message;
    if (this.offered) {
      this.mailbox.park();
      this.report.error = `opencode did not take a follow-up: ${message} It waits in ${this.mailbox.files.inbox}, with any after it.`;
      this.offered = undefined;
    }
    this.expecting = this.prompted = this.mustGoOn = false;
    this.save();
  }

  /** @param {string} conversation */
  expect(conversation) {
    Object.assign(this.report, { conversation, error: undefined, detail: undefined, parked: undefined });
    if (this.busy.size === 0 && !this.expecting) this.mailbox.wake();
    this.expecting = true;
    this.hasAnswered = this.mustGoOn = false;
    this.prompted = false;
    this.save();
  }

  /** @param {{ type: string, properties: any }} event */
  hear({ type, properties: about }) {
    const { report } = this;
    const isOurs = about.sessionID === report.conversation;
    if (type === "session.created" && about.info.parentID) this.subagents.add(about.info.id);
    else if (type === "session.status") this.setStatus(about.sessionID, about.status);
    else if (/^(permission|question)\.asked$/.test(type))
      this.asked.set(about.id, { owner: about.sessionID, asked: askedIn(about) });
    else if (/^(permission|question)\.(replied|rejected)$/.test(type)) this.settle(about);
    else if (type === "message.updated" && about.info.role === "assistant") this.count(about.info);
    else if (type === "message.part.updated") this.quote(about.part);
    else if (type !== "session.error" || !isOurs) return;
    else if (about.error?.name === "MessageAbortedError") report.detail = "interrupted";
    else this.fail(about.error?.data?.message ?? about.error?.name ?? "The turn failed.");
    this.save();
  }

  /** "Always" in the lane's own window holds for every lane. @param {{ requestID: string, reply?: string }} event */
  settle({ requestID, reply }) {
    const asked = this.asked.get(requestID)?.asked;
    if (asked && reply === "always") grant(asked.text);
    this.asked.delete(requestID);
  }

  /** @param {string} conversation @param {{ type: string, message?: string, next?: number }} status */
  setStatus(conversation, { type, message = "", next }) {
    if (type === "retry") {
      this.report.detail = OUTAGE.test(message) ? "retrying" : "rate-limited";
      this.report.retryAt = next;
    }
    if (type === "idle") {
      this.endRetry();
      if (this.busy.delete(conversation)) this.report.endedAt = Date.now();
      for (const [request, { owner }] of this.asked) if (owner === conversation) this.asked.delete(request);
    } else {
      this.busy.add(conversation);
      if (conversation !== this.report.conversation) return;
      if (this.offered) fs.rmSync(this.offered, { force: true });
      this.offered = undefined;
      this.expecting = false;
    }
  }

  endRetry() {
    if (this.report.detail !== "interrupted") this.report.detail = undefined;
  }

  /** @param {any} answer */
  count(answer) {
    const { report } = this;
    const { input, output, reasoning, cache } = answer.tokens;
    const now = { cost: answer.cost, tokens: input + output + reasoning + cache.read + cache.write };
    const before = this.counted.get(answer.id) ?? { cost: 0, tokens: 0 };
    this.counted.set(answer.id, now);
    report.cost = (report.cost ?? 0) + now.cost - before.cost;
    report.tokens = (report.tokens ?? 0) + now.tokens - before.tokens;
    if (answer.sessionID === report.conversation && answer.error?.name === "MessageAbortedError") {
      report.detail = "interrupted";
    }
    if (answer.summary) this.summaries.add(answer.id);
    else if (answer.sessionID === report.conversation && answer.finish && !answer.error) {
      this.hasAnswered = answer.finish === "stop";
      // opencode recovers from some errors by itself, a full context among them.
      if (now.tokens > before.tokens) report.error = undefined;
      report.answeredBy = idOf(answer) + (report.variant ? `#${report.variant}` : "");

      this.noteEnding(answer);
    }
  }

  /** As opencode 2 does, has a model that ran out of room go on, twice at most. @param {{ id: string, finish: string }} answer */
  noteEnding({ id, finish }) {
    if (finish !== "length") {
      this.cutOff.clear();
      this.mustGoOn = false;
    } else if (!this.cutOff.has(id)) {
      this.mustGoOn = this.cutOff.add(id).size <= MOST_CONTINUATIONS;
      if (!this.mustGoOn) this.report.error = "The answer was cut off at the model's output limit again and again.";
    }
  }

  /** @param {any} part */ quote(part) {
    if (this.counted.has(part.messageID)) this.endRetry();
    const isAnswer =
      part.sessionID === this.report.conversation &&
      this.counted.has(part.messageID) &&
      !this.summaries.has(part.messageID);
    if (!isAnswer || part.type !== "text" || !part.text) return;
    if (this.answer.id !== part.messageID) this.answer = { id: part.messageID, parts: new Map() };
    this.mailbox.answer([...this.answer.parts.set(part.id, part.text).values()].join("\n\n"));
  }

  /** @returns {import("../types.js").State} */
  get state() {
    if (this.asked.size > 0) return "needs-input";
    if (this.busy.size > 0 || this.expecting || this.mustGoOn) return "working";
    if (this.report.error) return "failed";
    return this.prompted ? "starting" : "idle";
  }

  save() {
    const [first] = this.asked.values();
    this.mailbox.save({ state: this.state, asked: first?.asked });
  }
}

/**
 * Offers the oldest follow-up once the agent is free. Its file goes only when opencode has accepted it,
 * and the report already says "working", so a reader always sees one or the other.
 * @param {Client} client @param {Reporter} reporter @param {Brief} brief
 */
async function deliver(client, reporter, brief) {
  const { oldest } = reporter.mailbox;
  const goesOn = reporter.mustGoOn && reporter.busy.size === 0;
  if (!goesOn && !(oldest && ["idle", "failed"].includes(reporter.state))) return;
  if (!goesOn) reporter.cutOff.clear();
  reporter.offered = goesOn ? undefined : oldest;
  try {
    const text = reporter.offered ? fs.readFileSync(reporter.offered, "utf8") : GO_ON;
    const parts = [{ type: /** @type {const} */ ("text"), text }];
    const id = reporter.report.conversation ?? (await openConversation(client, brief.title));
    reporter.expect(id);
    const model = { providerID: brief.provider, modelID: brief.model };
    const body = { model, variant: reporter.report.variant, agent: brief.agent ?? undefined, parts };
    await client.session.promptAsync({ path: { id }, body, throwOnError: true });
  } catch (error) {
    reporter.fail(error instanceof Error ? error.message : JSON.stringify(error));
  }
}

/** Passes on the user's answer to a permission or a question. @param {Client} client @param {Reporter} reporter */
async function respond(client, reporter) {
  const { asked } = reporter.report;
  const reply = asked && reporter.mailbox.replyTo(asked);
  if (!reply) return;
  const [{ id }, { isAllowed, reason, answers }] = [asked, reply];
  const request = asked.isPermission
    ? { url: `/permission/${id}/reply`, body: { reply: isAllowed ? "once" : "reject", message: reason } }
    : { url: `/question/${id}/${answers ? "reply" : "reject"}`, body: { answers: answers?.map((text) => [text]) } };
  // The client that plugins are given has no method for these.
  await /** @type {any} */ (client)._client.post({ ...request, throwOnError: true });
  reporter.asked.delete(id);
  reporter.save();
  reporter.mailbox.acknowledge(id);
}

/** Starts a conversation and shows it. @param {Client} client @param {string} title */
async function openConversation(client, title) {
  const { data } = await client.session.create({ body: { title }, throwOnError: true });
  const body = /** @type {any} */ ({ type: "tui.session.select", properties: { sessionID: data.id } });
  // The screen may not be listening yet, and cannot say when it is.
  for (const delay of [0, 2000, 8000]) setTimeout(() => client.tui.publish({ body }).catch(() => {}), delay).unref();
  return data.id;
}

/** @param {Client} client @param {import("../types.js").LaneFiles} files @returns {Hooks} */
function bridge(client, files) {
  /** @type {Brief} */
  const brief = readJson(files.brief);
  const reporter = new Reporter(new Mailbox(files), Boolean(brief.prompt));
  const ownModel = `${brief.provider}/${brief.model}`;

  const poll = () =>
    setTimeout(
      () => Promise.allSettled([deliver(client, reporter, brief), respond(client, reporter)]).then(poll),
      INBOX_POLL_MS,
    ).unref();
  poll();

  /** opencode raises no event for a hook that throws, so the report is written first. @param {string} message */
  const refuse = (message) => {
    reporter.fail(message);
    throw new Error(message);
  };
  /** @param {string} model */
  const requireOwnModel = (model) =>
    model === ownModel || refuse(`opencode chose ${model} instead of ${ownModel}, so nothing was sent.`);

  return {
    async config(config) {
      config.model = config.small_model = ownModel;
      for (const agent of Object.values(config.agent ?? {})) delete agent?.model;
    },
    async event({ event }) {
      reporter.hear(event);
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      requireOwnModel(idOf(message.model));
      if (reporter.subagents.has(sessionID)) return;
      const [first] = parts;
      if (brief.prompt && first?.type === "text" && first.text.trim() === brief.placeholder) {
        if (brief.agent && message.agent !== brief.agent) refuse(`opencode has no primary agent named ${brief.agent}.`);
        first.text = fs.readFileSync(brief.prompt, "utf8");
        parts.push(...attachedTo(first, brief));
        await client.session.update({ path: { id: sessionID }, body: { title: brief.title } });
      }
      /** @type {Model & { variant?: string }} */
      const chosen = message.model;
      chosen.variant = brief.variant ?? chosen.variant;
      reporter.report.variant = chosen.variant;
      reporter.expect(sessionID);
    },
    async "experimental.compaction.autocontinue"({ sessionID }, output) {
      // opencode would tell a model that has finished to continue, and its reply would pass for the answer.
      if (sessionID === reporter.report.conversation && reporter.hasAnswered) output.enabled = false;
    },
    async "experimental.chat.system.transform"(_, { system }) {
      // Some providers take only one system message.
      if (brief.instructions) system.push([system.pop(), brief.instructions].join("\n\n"));
    },
    async "chat.params"({ model }) {
      requireOwnModel(`${model.providerID}/${model.id}`);
    },
  };
}

/** opencode can set a plugin up more than once in a process. @type {Hooks | undefined} */
let hooks;

export default {
  id: "multi-model-bridge",
  /** @param {{ client: Client, directory: string }} input @returns {Promise<Hooks>} */
  async server({ client, directory }) {
    const files = laneAt(directory)?.files;
    hooks ??= files && isOwner(files.owner) ? bridge(client, files) : {};
    return hooks;
  },
};
