// Codex, through `codex app-server`. Unlike `codex exec`, that passes its questions on.

import path from "node:path";

/** @typedef {import("./types.js").Session} Session */

/** The policy of the conversation's commands, which its own screen is given too. @type {Record<string, any> | undefined} */
let policy;

/** @type {import("./types.js").Adapter["command"]} */
export const command = () => ({ args: ["app-server"], env: {} });

/** @type {import("./types.js").Adapter["screen"]} */
export function screen({ brief }, conversation) {
  const folders = ["--sandbox=workspace-write", ...brief.writable.map((folder) => `--add-dir=${folder}`)];
  const own = policy?.type === "workspaceWrite" ? folders : [];
  const sandbox = brief.hasOwnSandbox && !brief.isInOwnSandbox ? ["--sandbox=danger-full-access"] : own;
  return { args: ["resume", conversation, "--no-daemon", ...sandbox], env: {} };
}

/**
 * In our sandbox its own is off. Otherwise it may write to the lane's folders, unless the user chose that it only read.
 * @param {Session} session @param {any} usual @param {any} config
 */
function policyFor({ brief }, usual, config) {
  if (!brief.hasOwnSandbox) return;
  if (!brief.isInOwnSandbox) return { type: "externalSandbox", networkAccess: "enabled" };
  if (config.default_permissions || (usual.type !== "workspaceWrite" && config.sandbox_mode)) return;
  const writableRoots = [...new Set([...(usual.writableRoots ?? []), ...brief.writable])];
  return { excludeTmpdirEnvVar: false, excludeSlashTmp: false, ...usual, type: "workspaceWrite", writableRoots };
}

const QUOTED = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs;

/** Without the shell that Codex wraps around it. @param {string} line */
function unwrapped(line) {
  const word = line.match(/^\/\S*sh -l?c (.*)$/s)?.[1];
  if (!word || /\s/.test(word.replace(QUOTED, ""))) return line;
  return word.replace(
    QUOTED,
    (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\([$`"\\])/g, "$1"),
  );
}

/** @param {any} item */
function describe(item) {
  if (item.type === "commandExecution") return `shell: ${unwrapped(item.command)}`;
  if (item.type !== "fileChange") return;
  const files = item.changes.flatMap((/** @type {any} */ change) => [change.path, change.kind.move_path ?? []].flat());
  return `edit: ${files.map((/** @type {string} */ file) => path.relative(".", file)).join(", ")}`;
}

/** The result for a request of Codex's. @param {Session} session @param {any} request @param {any} item */
async function decide(session, { method, params }, item) {
  /** @param {string} text @param {string} [diff] */
  const isAllowed = async (text, diff) => {
    if (params.reason) session.did(params.reason);
    return (await session.askPermission(text, diff)).isAllowed;
  };
  switch (method) {
    case "item/commandExecution/requestApproval":
      return {
        decision: (await isAllowed(`shell: ${unwrapped(params.command ?? params.reason)}`)) ? "accept" : "decline",
      };
    case "item/fileChange/requestApproval": {
      const diff = item.changes.map((/** @type {any} */ change) => change.diff).join("\n");
      return { decision: (await isAllowed(describe(item) ?? "edit", diff)) ? "accept" : "decline" };
    }
    case "item/permissions/requestApproval":
      return {
        permissions: (await isAllowed(`permissions: ${JSON.stringify(params.permissions)}`)) ? params.permissions : {},
        scope: "turn",
      };
    case "mcpServer/elicitation/request":
      return {
        action: (await isAllowed(`${params.serverName}: ${params.message}`)) ? "accept" : "decline",
        content: null,
      };
    case "item/tool/requestUserInput": {
      /** @type {{ id: string, question: string, options: { label: string }[] | null }[]} */
      const questions = params.questions;
      const { answers = [] } = await session.askQuestions(
        questions.map(({ question, options }) => ({
          text: question,
          choices: options?.map(({ label }) => label) ?? [],
        })),
      );
      return { answers: Object.fromEntries(answers.map((text, index) => [questions[index].id, { answers: [text] }])) };
    }
  }
}

/** @type {import("./types.js").Adapter["connect"]} */
export function connect(session, codex) {
  const { brief } = session;
  let [thread, model] = ["", ""];
  /** @type {((message: any) => void)[]} */
  const callers = [];
  /** What it has begun, for the requests that name only an item. @type {Map<string, any>} */
  const items = new Map();
  /** The turns under way by thread, subagents' included. @type {Map<string, string>} */
  const turns = new Map();
  /** Questions that it has asked without waiting, and messages on their way. */
  let open = 0;
  /** @type {string | undefined} */
  let failure;
  const endIfDone = () => turns.size + open === 0 && session.ended(failure);

  /** @param {string} method @param {object} params @returns {Promise<any>} */
  const call = (method, params) =>
    new Promise((resolve, reject) => {
      const id = callers.push(({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result))) - 1;
      codex.send({ id, method, params });
    });

  async function openThread() {
    await call("initialize", { clientInfo: { name: "opencode-multi-model", version: "1" } });
    codex.send({ method: "initialized" });
    const { config } = await call("config/read", { cwd: process.cwd() });
    // Given a `cwd`, Codex may write into the user's settings that the folder is trusted.
    const params = { model: brief.model, developerInstructions: brief.instructions };
    const threadId = session.known.conversation;
    const opened = await (threadId
      ? call("thread/resume", { ...params, threadId, excludeTurns: true })
      : call("thread/start", params));
    [thread, model] = [opened.thread.id, `codex:${opened.model}`];
    policy = policyFor(session, opened.sandbox, config);
  }

  /** During a turn, it joins that turn. @type {import("./types.js").Connection["send"]} */
  async function send(text, attachments) {
    const input = [
      ...attachments.map(({ file }) => ({ type: "localImage", path: file })),
      { type: "text", text, text_elements: [] },
    ];
    open++;
    failure = undefined;
    try {
      await opening;
      const isAtWork = turns.has(thread);
      const { turn } = await call("turn/start", {
        threadId: thread,
        input,
        effort: brief.variant,
        sandboxPolicy: policy,
      });
      if (!isAtWork && !ended.has(turn.id)) turns.set(thread, turn.id);
      session.began(thread);
    } catch (error) {
      failure = /** @type {Error} */ (error).message;
    }
    open--;
    endIfDone();
  }

  /** @param {{ title: string, options: string[] | null }[]} questions */
  async function askAside(questions) {
    open++;
    const { answers } = await session.askQuestions(
      questions.map(({ title, options }) => ({ text: title, choices: options ?? [] })),
    );
    if (answers) send(questions.map(({ title }, index) => `${title}\n${answers[index]}`).join("\n\n"), []);
    open--;
    endIfDone();
  }

  /** @type {Set<string>} */
  const ended = new Set();
  /** @param {string} method @param {any} params */
  function hear(method, { threadId, turn, item, tokenUsage, error, willRetry }) {
    if (method === "turn/started") {
      turns.set(threadId, turn.id);
      session.working();
    } else if (method === "turn/completed") {
      turns.delete(threadId);
      ended.add(turn.id);
      if (threadId === thread) failure = turn.error?.message;
      endIfDone();
    } else if (method === "item/started") {
      items.set(item.id, item);
      const text = describe(item);
      if (text) session.did(text);
    } else if (method === "item/completed") {
      items.delete(item.id);
      if (item.aggregatedOutput) session.printed(item.aggregatedOutput);
      if (item.exitCode) session.printed(`[exit status ${item.exitCode}]`);
      if (item.questions?.length) askAside(item.questions);
      else if (item.type === "agentMessage" && threadId === thread) session.said(item.text, model);
    } else if (method === "thread/tokenUsage/updated") {
      const [before, now] = [counted.get(threadId), tokenUsage.total.totalTokens];
      counted.set(threadId, now);
      // One that comes before any turn repeats what an earlier process has counted.
      const more = before === undefined ? tokenUsage.last.totalTokens * Number(turns.has(threadId)) : now - before;
      session.used({ tokens: (session.known.tokens ?? 0) + Math.max(0, more) });
    } else if (method === "error" && willRetry) {
      session.retries(/rateLimit|:429\b/.test(JSON.stringify(error.codexErrorInfo)));
    }
  }

  /** Each thread's tokens so far. @type {Map<string, number>} */
  const counted = new Map();
  async function listen() {
    for await (const message of codex.messages) {
      const { id, method, params } = message;
      if (!method) callers[id]?.(message);
      else if (id === undefined) hear(method, params ?? {});
      else {
        // Not awaited, since subagents go on meanwhile.
        decide(session, message, items.get(params.itemId)).then((result) =>
          codex.send(result ? { id, result } : { id, error: { code: -32601, message: `${method} is not supported` } }),
        );
      }
    }
  }

  const opening = openThread();
  return {
    listening: Promise.all([opening, listen()]).then(),
    send,
    interrupt() {
      for (const [threadId, turnId] of turns) call("turn/interrupt", { threadId, turnId }).catch(() => {});
    },
  };
}
