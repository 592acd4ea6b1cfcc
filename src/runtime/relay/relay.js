// Runs in the window of a lane whose agent is not opencode. It keeps that agent's program running from turn to turn,
// so that its subagents and servers live on, and speaks to it through an adapter.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { laneAt, readJson, runBrief } from "../brief.js";
import { Mailbox } from "../mailbox.js";
import { Meter } from "../meter.js";
import { Child } from "./child.js";
import { Questions } from "./questions.js";
import { Terminal } from "./terminal.js";

const TICK_MS = 100;
const TIME_TO_STOP_MS = 3000;
/** What an agent waits for may never end. */
const LONGEST_WAIT_MS = 5 * 60_000;
const LINES_OF_OUTPUT = 12;

const { files } = laneAt(process.cwd());
/** @type {import("../types.js").RelayBrief} */
const brief = readJson(files.brief);
/** @type {import("./types.js").Adapter} */
const adapter = await import(`./${brief.program}.js`);
const mailbox = new Mailbox(files);
const meter = new Meter(files);
const terminal = new Terminal({ onLine, onInterrupt, onHandOver: handOver });
const print = terminal.print.bind(terminal);
const questions = new Questions(mailbox, print, (asked) => report({ state: asked ? "needs-input" : "working", asked }));

/** @type {{ child: Child, agent: import("./types.js").Connection } | undefined} */
let running;
/**
 * The turn under way. `file` is the follow-up that began it, until the agent has that.
 * @type {{ file?: string, isInterrupted?: boolean, waitsSince?: number } | undefined}
 */
let turn;
/** The program's own screen, while that has the window. @type {import("node:child_process").ChildProcess | undefined} */
let screen;
let isLeaving = false;

/** @param {import("../types.js").AgentReport} change */
function report(change) {
  mailbox.save(change);
  const { state, detail } = mailbox.report;
  meter.enter(detail === "interrupted" ? detail : (state ?? "starting"));
}

const countCost = () => meter.count({ all: mailbox.report.cost ?? 0 });

/** @type {import("./types.js").Session} */
const session = {
  brief,
  get known() {
    return mailbox.report;
  },
  get budget() {
    const { dollars } = runBrief().caps;
    return dollars ? dollars - (mailbox.report.cost ?? 0) : undefined;
  },
  began(conversation) {
    mailbox.save({ conversation });
    if (turn?.file) fs.rmSync(turn.file, { force: true });
  },
  working() {
    if (turn && !turn.waitsSince) return;
    turn = {};
    mailbox.wake();
    report({ state: "working", error: undefined, detail: undefined, parked: undefined });
  },
  waits() {
    if (!turn || halting) return session.ended();
    turn.waitsSince = Date.now();
    report({ detail: "background-command" });
  },
  ended(failure) {
    if (!turn) return;
    const { file, isInterrupted } = turn;
    const { met } = meter.reading;
    turn = undefined;
    questions.drop();
    // The program outlives its turn, so the sandbox sees no end of a command at which to do this.
    if (brief.carry) spawnSync(brief.carry, ["within"]);
    // A lane that is stopped in the middle of its turn has not finished.
    if (isLeaving) return mailbox.save({ endedAt: Date.now() });
    if (file && fs.existsSync(file)) mailbox.park();
    const error = isInterrupted || met ? undefined : failure;
    const detail = isInterrupted ? "interrupted" : undefined;
    report({ state: error ? "failed" : "idle", error, detail, asked: undefined, endedAt: Date.now() });
    print(
      `\n[${error ?? met?.replace("-", " ") ?? detail ?? "Finished"}] Type a follow-up, or press Ctrl-O for ${brief.title}'s own screen.`,
    );
  },
  said(text, model) {
    print(text);
    mailbox.answer(text);
    mailbox.save({ detail: undefined, answeredBy: model });
  },
  did(text) {
    print(`  · ${text}`);
    mailbox.save({ detail: undefined });
  },
  printed(output) {
    const lines = output.trimEnd().split("\n");
    const skipped = lines.length > LINES_OF_OUTPUT ? [`[${lines.length - LINES_OF_OUTPUT} more lines]`] : [];
    if (output.trim())
      print([...skipped, ...lines.slice(-LINES_OF_OUTPUT)].map((line) => `    ${line.slice(0, 300)}`).join("\n"));
  },
  used(usage, goesOn) {
    mailbox.save(usage);
    if (goesOn && turn && countCost()) halt();
  },
  retries(isRateLimit, inMs) {
    const retryAt = inMs === undefined ? undefined : Math.round(Date.now() + inMs);
    mailbox.save({ detail: isRateLimit ? "rate-limited" : "retrying", retryAt });
  },
  askPermission: async (text, diff) =>
    runBrief().approves
      ? { isAllowed: true }
      : questions.ask({ isPermission: true, text, diff, choices: [], following: [] }),
  askQuestions: ([first, ...following]) => questions.ask({ isPermission: false, ...first, following }),
};

function connect() {
  if (running) return running.agent;
  const { args, env } = adapter.command(session);
  const child = new Child([...brief.command, ...args], env);
  const agent = adapter.connect(session, child);
  running = { child, agent };
  agent.listening.catch(async (/** @type {Error} */ failure) => {
    if (running?.child !== child) return;
    await close();
    session.ended(failure.message);
  });
  return agent;
}

async function close() {
  const child = running?.child;
  running = undefined;
  await child?.close();
}

/** @type {Promise<void> | undefined} */
let halting;

/** Ends the turn and all that it started, in the program's own way if it will. */
function halt() {
  halting ??= (async () => {
    screen?.kill();
    if (turn?.waitsSince) session.ended();
    if (turn) running?.agent.interrupt();
    for (const began = Date.now(); turn && Date.now() - began < TIME_TO_STOP_MS; ) await sleep(TICK_MS);
    await close();
    session.ended();
  })().finally(() => {
    halting = undefined;
  });
  return halting;
}

/** @param {string} text @param {import("../types.js").Attachment[]} attachments @param {string} [file] A follow-up's. */
function begin(text, attachments, file) {
  print(`\nYou: ${text}\n`);
  session.working();
  turn = { file };
  if (countCost()) return session.ended();
  const texts = attachments.filter(({ mime }) => mime === "text/plain");
  const quoted = texts.map(({ name, file }) => `The attached file ${name}:\n${fs.readFileSync(file, "utf8")}`);
  connect().send(
    [text, ...quoted].join("\n\n"),
    attachments.filter((attachment) => !texts.includes(attachment)),
  );
}

/** @param {string} line */
function onLine(line) {
  if (line && questions.typed) questions.typed.push(line);
  else if (line) mailbox.post(line);
}

/** Ctrl-C ends the turn, and with none under way, the relay. */
function onInterrupt() {
  if (!turn) return void leave();
  turn.isInterrupted = true;
  halt();
}

async function handOver() {
  const { conversation } = mailbox.report;
  if (turn || halting || !conversation) return print("[The own screen opens between turns. Wait, or press Ctrl-C.]");
  if (countCost()) return print("[The lane has met its cap.]");
  session.working();
  report({ detail: "own-screen" });
  await close();
  terminal.take(false);
  const { args, env } = adapter.screen(session, conversation);
  screen = spawn(brief.command[0], [...brief.command.slice(1), ...args], {
    stdio: "inherit",
    env: { ...process.env, ...env },
  });
  await once(screen, "exit").catch(() => {});
  screen = undefined;
  terminal.take(true);
  // The program says what has been spent as it takes the conversation up.
  if (!isLeaving && !halting) connect();
  session.ended();
}

async function leave() {
  isLeaving = true;
  await halt();
  process.exit(0);
}

for (const signal of ["SIGHUP", "SIGTERM"]) process.on(signal, leave);
process.on("SIGINT", () => screen || onInterrupt());
fs.writeFileSync(files.owner, String(process.pid));

print(`${brief.title}, in ${brief.isInOwnSandbox ? "its own sandbox" : "this lane"}. Ctrl-C interrupts it.`);
if (brief.prompt) begin(fs.readFileSync(brief.prompt, "utf8"), brief.attachments);
else report({ state: "idle", asked: undefined, detail: undefined });
while (!fs.existsSync(files.stopped)) {
  if (turn?.waitsSince && (mailbox.oldest || Date.now() - turn.waitsSince > LONGEST_WAIT_MS)) session.ended();
  const file = !turn && !halting && !isLeaving && mailbox.oldest;
  if (file) begin(fs.readFileSync(file, "utf8"), [], file);
  if (meter.isOutOfTime()) halt();
  await sleep(TICK_MS);
}
await leave();
