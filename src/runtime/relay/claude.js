// Claude Code, through `claude --print` with streams of JSON both ways.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

/** @typedef {import("./types.js").Session} Session */

const EDITS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
/** Every worktree of a checkout has the memory of that checkout, which is the user's. */
const ENV = { CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1" };
/** It says that it is idle whether it waits for a command in the background or has left a server there. Its words tell. */
const IS_WAITING = /\b(wait(ing)?|in the meantime|(once|when|until) .{0,60}(finish|complete|end|done))/i;
/** It would put a subagent's worktree in the user's checkout, which our sandbox does not let it write to. */
const WORKTREE_HOOK = 'folder=$(mktemp -d) && git worktree add -q -b "agent-$$" "$folder" >&2 && echo "$folder"';

/** @param {Record<string, unknown>} options */
const flags = (options) => Object.entries(options).flatMap(([flag, value]) => (value ? `${flag}=${value}` : []));

/** @param {Session} session @param {string | null | undefined} conversation */
function commonFlags({ brief }, conversation) {
  const sandbox = brief.isInOwnSandbox ? { filesystem: { allowWrite: brief.writable } } : { enabled: false };
  const hooks = { WorktreeCreate: [{ hooks: [{ type: "command", command: WORKTREE_HOOK }] }] };
  const settings = { ...(brief.hasOwnSandbox && { sandbox }), ...(brief.carry && { hooks }) };
  return flags({
    "--model": brief.model,
    "--effort": brief.variant,
    "--append-system-prompt": brief.instructions,
    "--resume": conversation,
    "--settings": JSON.stringify(settings),
  });
}

/** @type {import("./types.js").Adapter["screen"]} */
export const screen = (session, conversation) => ({ args: commonFlags(session, conversation), env: ENV });

/** @type {import("./types.js").Adapter["command"]} */
export function command(session) {
  const streams = flags({
    "--input-format": "stream-json",
    "--output-format": "stream-json",
    // What its own settings would ask the user, it asks us.
    "--permission-prompt-tool": "stdio",
    "--max-budget-usd": session.budget && session.budget > 0 && session.budget,
  });
  return {
    args: [
      "--print",
      "--verbose",
      "--replay-user-messages",
      ...streams,
      ...commonFlags(session, session.known.conversation),
    ],
    env: { ...ENV, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1" },
  };
}

/** @param {string} tool @param {Record<string, any>} input */
function describe(tool, input) {
  if (tool === "Bash") return `shell: ${input.command}`;
  if (EDITS.includes(tool)) return `edit: ${path.relative(".", input.file_path ?? input.notebook_path)}`;
  return `${tool}: ${input.file_path ?? input.url ?? JSON.stringify(input)}`;
}

/** @param {Record<string, any>} input */
function diffOf(input) {
  /** @param {string} sign @param {string | undefined} text */
  const marked = (sign, text) =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => sign + line)
      : [];
  /** @type {Record<string, string | undefined>[]} */
  const edits = input.edits ?? [input];
  return edits
    .flatMap((edit) => [
      ...marked("-", edit.old_string),
      ...marked("+", edit.new_string ?? edit.content ?? edit.new_source),
    ])
    .join("\n");
}

/** @param {Session} session @param {{ tool_name: string, input: any }} request */
async function decide(session, { tool_name: tool, input }) {
  if (tool !== "AskUserQuestion") {
    const { isAllowed, reason } = await session.askPermission(
      describe(tool, input),
      EDITS.includes(tool) ? diffOf(input) : undefined,
    );
    return isAllowed
      ? { behavior: "allow", updatedInput: input }
      : { behavior: "deny", message: reason ?? "The user denied this." };
  }
  /** @type {{ question: string, options: { label: string }[] }[]} */
  const questions = input.questions;
  const { answers } = await session.askQuestions(
    questions.map(({ question, options }) => ({ text: question, choices: options.map(({ label }) => label) })),
  );
  if (!answers) return { behavior: "deny", message: "The user declined to answer." };
  const byQuestion = Object.fromEntries(questions.map(({ question }, index) => [question, answers[index]]));
  return { behavior: "allow", updatedInput: { ...input, answers: byQuestion } };
}

/** @param {number} cost @param {Record<string, Record<string, number>>} byModel */
function totals(cost, byModel) {
  const kinds = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
  const counts = Object.values(byModel).flatMap((usage) => kinds.map((kind) => usage[kind]));
  return { cost, tokens: counts.reduce((sum, count) => sum + count, 0) };
}

/** @param {any} content */
const textOf = (content) =>
  Array.isArray(content) ? content.map((block) => block.text ?? "").join("\n") : `${content ?? ""}`;

/** @type {import("./types.js").Adapter["connect"]} */
export function connect(session, claude) {
  /** What this process's totals lack. It takes up those of the conversation, unless the last process was killed. */
  const missing = { cost: 0, tokens: 0 };
  /** The message that it has yet to take up. Until then, what ends is what an earlier process left. @type {string | undefined} */
  let awaited;
  /** @type {string | undefined} */
  let failure;
  let tellsItsState = false;
  /** What it has running in the background. @type {Set<string>} */
  const tasks = new Set();
  /** @param {string} subtype @param {string} purpose */
  const request = (subtype, purpose) =>
    claude.send({ type: "control_request", request_id: `${purpose} ${randomUUID()}`, request: { subtype } });
  /** @param {{ cost: number, tokens: number }} own @param {boolean} goesOn */
  const count = ({ cost, tokens }, goesOn) => {
    const { known } = session;
    session.used(
      {
        cost: Math.max(known.cost ?? 0, missing.cost + cost),
        tokens: Math.max(known.tokens ?? 0, missing.tokens + tokens),
      },
      goesOn,
    );
  };

  /** @param {any} response */
  function hearUsage({ request_id: id, response }) {
    if (!response?.session) return;
    const own = totals(response.session.total_cost_usd, response.session.model_usage);
    if (id.startsWith("start")) {
      missing.cost = Math.max(0, (session.known.cost ?? 0) - own.cost);
      missing.tokens = Math.max(0, (session.known.tokens ?? 0) - own.tokens);
    }
    count(own, id.startsWith("step"));
  }

  /** @param {any} event */
  function hearSystem({ subtype, state, task_id: task, error_status: status, retry_delay_ms: delay }) {
    if (subtype === "task_started") tasks.add(task);
    if (subtype === "task_notification") tasks.delete(task);
    if (subtype === "api_retry") session.retries(status === 429, delay);
    if (subtype === "init" && !awaited) session.working();
    tellsItsState ||= subtype === "session_state_changed";
    if (subtype !== "session_state_changed" || state !== "idle" || awaited) return;
    if (!failure && tasks.size > 0 && IS_WAITING.test(session.known.lastWords ?? "")) session.waits();
    else session.ended(failure);
  }

  /** @param {any} result */
  function hearResult(result) {
    const isOverBudget = result.subtype === "error_max_budget_usd";
    count(totals(result.total_cost_usd, result.modelUsage), isOverBudget);
    failure = result.is_error ? (result.result ?? result.errors?.join(" ") ?? result.subtype) : undefined;
    if (failure) awaited = undefined;
    if (!tellsItsState && !awaited) session.ended(failure);
  }

  /** @param {any} event */
  function hearMessage({ type, uuid, session_id: conversation, message, error, parent_tool_use_id: isSubagents }) {
    if (uuid === awaited) {
      awaited = undefined;
      session.began(conversation);
    }
    // An error of the provider's comes as a message too, and a subagent's words are not the answer.
    for (const block of error || !Array.isArray(message.content) ? [] : message.content) {
      if (block.type === "text" && type === "assistant" && !isSubagents)
        session.said(block.text, `claude:${message.model}`);
      if (block.type === "tool_use") session.did(describe(block.name, block.input));
      if (block.type === "tool_result") session.printed(textOf(block.content));
      if (block.type.startsWith("tool_")) request("get_usage", block.type === "tool_result" ? "step" : "call");
    }
  }

  async function listen() {
    for await (const event of claude.messages) {
      if (event.type === "system") hearSystem(event);
      else if (event.type === "result") hearResult(event);
      else if (event.type === "control_response") hearUsage(event.response);
      else if (event.type === "assistant" || event.type === "user") hearMessage(event);
      else if (event.type === "control_request" && event.request.subtype === "can_use_tool") {
        // Not awaited, since subagents go on meanwhile.
        decide(session, event.request).then((response) =>
          claude.send({
            type: "control_response",
            response: { subtype: "success", request_id: event.request_id, response },
          }),
        );
      }
    }
  }

  if (session.known.conversation) request("get_usage", "start");
  return {
    listening: listen(),
    interrupt: () => request("interrupt", "interrupt"),
    send(text, attachments) {
      const files = attachments.map(({ file, mime }) => ({
        type: mime === "application/pdf" ? "document" : "image",
        source: { type: "base64", media_type: mime, data: fs.readFileSync(file, "base64") },
      }));
      awaited = randomUUID();
      // Behind a space, "/login is broken" is no command.
      const content = [...files, { type: "text", text: text.replace(/^\//, " /") }];
      claude.send({ type: "user", uuid: awaited, message: { role: "user", content } });
    },
  };
}
