// One turn of Claude Code.

import fs from "node:fs";

/** @typedef {import("../types.js").Turn} Turn */

/** @param {Turn} turn */
function argumentsFor({ brief, conversation, budget }) {
  const options = {
    "--input-format": "stream-json",
    "--output-format": "stream-json",
    // What its own settings would ask the user, it asks us.
    "--permission-prompt-tool": "stdio",
    "--model": brief.model,
    "--effort": brief.variant,
    "--append-system-prompt": brief.instructions,
    "--resume": conversation,
    "--max-budget-usd": budget,
  };
  const given = Object.entries(options).filter(([, value]) => value);
  return ["--print", "--verbose", ...given.map(([flag, value]) => `${flag}=${value}`)];
}

/** @param {Turn} turn */
function contentOf({ text, attachments }) {
  const files = attachments.map(({ file, mime }) => ({
    type: mime === "application/pdf" ? "document" : "image",
    source: { type: "base64", media_type: mime, data: fs.readFileSync(file, "base64") },
  }));
  return [...files, { type: "text", text }];
}

/** @param {string} tool @param {Record<string, unknown>} input */
const describe = (tool, input) => `${tool}: ${input.command ?? input.file_path ?? input.url ?? JSON.stringify(input)}`;

/** @param {Turn} turn @param {{ tool_name: string, input: any }} request */
async function decide(turn, { tool_name: tool, input }) {
  if (tool !== "AskUserQuestion") {
    const { isAllowed, reason } = await turn.askPermission(describe(tool, input));
    return isAllowed
      ? { behavior: "allow", updatedInput: input }
      : { behavior: "deny", message: reason ?? "The user denied this." };
  }
  /** @type {{ question: string, options: { label: string }[] }[]} */
  const questions = input.questions;
  const { answers } = await turn.askQuestions(
    questions.map(({ question, options }) => ({ text: question, choices: options.map(({ label }) => label) })),
  );
  if (!answers) return { behavior: "deny", message: "The user declined to answer." };
  const byQuestion = Object.fromEntries(questions.map(({ question }, index) => [question, answers[index]]));
  return { behavior: "allow", updatedInput: { ...input, answers: byQuestion } };
}

/** @param {Turn} turn @param {any} result */
function conclude(turn, result) {
  const counts = Object.values(result.modelUsage).flatMap((usage) => [
    usage.inputTokens,
    usage.outputTokens,
    usage.cacheReadInputTokens,
    usage.cacheCreationInputTokens,
  ]);
  const tokens = counts.reduce((sum, count) => sum + count, 0);
  // Its totals are the whole conversation's, but after a crash they may be zero.
  turn.used({
    cost: Math.max(turn.before.cost ?? 0, result.total_cost_usd),
    tokens: Math.max(turn.before.tokens ?? 0, tokens),
  });
  if (result.subtype === "error_max_budget_usd") turn.metBudget();
  else if (result.is_error) throw new Error(result.result ?? result.errors?.join(" ") ?? result.subtype);
}

/** @param {Turn} turn */
export async function take(turn) {
  const claude = turn.start(argumentsFor(turn));
  claude.send({ type: "user", message: { role: "user", content: contentOf(turn) } });

  for await (const event of claude.messages) {
    if (event.type === "result") return conclude(turn, event);
    if (event.type === "system" && event.subtype === "init") turn.began(event.session_id);
    if (event.type === "system" && event.subtype === "api_retry")
      turn.retries(event.error_status === 429, event.retry_delay_ms);
    if (event.type === "control_request" && event.request.subtype === "can_use_tool") {
      // Not awaited, so that an interruption is still seen.
      decide(turn, event.request).then((response) =>
        claude.send({
          type: "control_response",
          response: { subtype: "success", request_id: event.request_id, response },
        }),
      );
    }
    // An error of the provider's comes as a message too, and a subagent's words are not the answer.
    if (event.type !== "assistant" || event.error) continue;
    for (const block of event.message.content) {
      if (block.type === "tool_use") turn.did(describe(block.name, block.input));
      if (block.type === "text" && !event.parent_tool_use_id) turn.said(block.text, `claude:${event.message.model}`);
    }
  }
}
