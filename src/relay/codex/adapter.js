// One turn of Codex.

/** @typedef {import("../types.js").Turn} Turn */

/** The ids of our requests, each sent once the one before is answered. */
const [INITIALIZE, OPEN_THREAD, START_TURN] = [1, 2, 3];

/** @param {any} item */
function describe(item) {
  if (item.type === "commandExecution") return `shell: ${item.command}`;
  if (item.type === "fileChange")
    return `edit: ${item.changes.map((/** @type {any} */ change) => change.path).join(", ")}`;
}

/** The result for a request of Codex's. @param {Turn} turn @param {any} request @param {Map<string, any>} items */
async function decide(turn, { method, params }, items) {
  /** @param {string} text */
  const isAllowed = async (text) =>
    (await turn.askPermission(params.reason ? `${text} (${params.reason})` : text)).isAllowed;
  switch (method) {
    case "item/commandExecution/requestApproval":
      return { decision: (await isAllowed(`shell: ${params.command}`)) ? "accept" : "decline" };
    case "item/fileChange/requestApproval":
      return { decision: (await isAllowed(describe(items.get(params.itemId) ?? {}) ?? "edit")) ? "accept" : "decline" };
    case "item/permissions/requestApproval":
      return {
        permissions: (await isAllowed(JSON.stringify(params.permissions))) ? params.permissions : {},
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
      const { answers = [] } = await turn.askQuestions(
        questions.map(({ question, options }) => ({
          text: question,
          choices: options?.map(({ label }) => label) ?? [],
        })),
      );
      return { answers: Object.fromEntries(answers.map((text, index) => [questions[index].id, { answers: [text] }])) };
    }
  }
}

/** Its sandbox and its approvals are left to the user's own settings. @param {Turn} turn */
function threadRequest({ brief, conversation }) {
  // Given a `cwd`, Codex may write into those settings that the folder is trusted.
  const params = { model: brief.model, developerInstructions: brief.instructions };
  return conversation
    ? { method: "thread/resume", params: { ...params, threadId: conversation, excludeTurns: true } }
    : { method: "thread/start", params };
}

/** @param {Turn} turn @param {string} threadId */
function turnRequest({ brief, text, attachments }, threadId) {
  const images = attachments.map(({ file }) => ({ type: "localImage", path: file }));
  const input = [...images, { type: "text", text, text_elements: [] }];
  return { method: "turn/start", params: { threadId, input, effort: brief.variant } };
}

/** @param {Turn} turn */
export async function take(turn) {
  const codex = turn.start(["app-server"]);
  codex.send({
    id: INITIALIZE,
    method: "initialize",
    params: { clientInfo: { name: "opencode-multi-model", version: "1" } },
  });

  let thread = "";
  let model = "";
  let tokens = turn.before.tokens ?? 0;
  /** What it has begun, for the requests that name only an item. @type {Map<string, any>} */
  const items = new Map();
  for await (const message of codex.messages) {
    const { id, method, params, result, error } = message;
    if (!method) {
      if (error) throw new Error(error.message);
      if (id === INITIALIZE) {
        codex.send({ method: "initialized" });
        codex.send({ id: OPEN_THREAD, ...threadRequest(turn) });
      } else if (id === OPEN_THREAD) {
        thread = result.thread.id;
        model = `codex:${result.model}`;
        codex.send({ id: START_TURN, ...turnRequest(turn, thread) });
      } else turn.began(thread);
    } else if (id !== undefined) {
      // Not awaited, so that an interruption is still seen.
      decide(turn, message, items).then((result) =>
        codex.send(result ? { id, result } : { id, error: { code: -32601, message: `${method} is not supported` } }),
      );
    } else if (method === "item/started") {
      items.set(params.item.id, params.item);
      const text = describe(params.item);
      if (text) turn.did(text);
    } else if (method === "item/completed" && params.item.type === "agentMessage" && params.threadId === thread) {
      turn.said(params.item.text, model);
    } else if (method === "thread/tokenUsage/updated" && items.size > 0) {
      // One that comes before the turn's first item repeats the last turn's.
      tokens += params.tokenUsage.last.totalTokens;
      turn.used({ tokens });
    } else if (method === "error" && params.willRetry) {
      turn.retries(/rateLimit|:429\b/.test(JSON.stringify(params.error.codexErrorInfo)));
    } else if (method === "turn/completed" && params.threadId === thread) {
      if (params.turn.error) throw new Error(params.turn.error.message);
      return;
    }
  }
}
