// The real Claude Code and Codex in a sandbox, signed in to the scripted provider.

import fs from "node:fs";
import { join } from "node:path";
import { platform } from "../../lib/native.js";
import { AGENT_PACKAGES } from "./programs.ts";
import { Sandbox, type Setup } from "./sandbox.ts";

/** Claude Code has a price for this one. */
export const CLAUDE = "claude:claude-sonnet-4-5";
export const CODEX = "codex:omega";

function binary(pattern: string) {
  const [path] = new Bun.Glob(pattern).scanSync({ cwd: AGENT_PACKAGES, absolute: true });
  if (!path) throw new Error(`${pattern} is missing; \`npm test\` installs it`);
  return path;
}

export function installAgents(box: Sandbox) {
  const claude = binary(`@anthropic-ai/claude-code-${platform().replace("-gnu", "")}/claude`);
  fs.symlinkSync(claude, join(box.bin, "claude"));
  fs.symlinkSync(binary("@openai/codex-*/vendor/*/bin/codex"), join(box.bin, "codex"));
  Object.assign(box.env, {
    ANTHROPIC_BASE_URL: new URL(box.provider.url).origin,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  });
}

/** Their settings hold nothing but where the provider is, and that they call nobody else. Returns Codex's file. */
export function signIn(box: Sandbox) {
  box.env.ANTHROPIC_API_KEY = "none";
  box.write(join(box.home, ".claude/settings.json"), "{}");
  const settings = [
    'model_provider = "scripted"',
    "check_for_update_on_startup = false",
    "analytics.enabled = false",
    "features.plugins = false",
    `model_providers.scripted = { name = "scripted", base_url = "${box.provider.url}", wire_api = "responses" }`,
  ];
  return box.write(join(box.home, ".codex/config.toml"), `${settings.join("\n")}\n`);
}

/** Gives a sandbox both. Codex answers soonest, so it is the judge wherever the agent does not matter. */
export function addAgents(box: Sandbox) {
  installAgents(box);
  return Object.assign(box, { codexSettings: signIn(box) });
}

/** A sandbox that has both, and no opencode unless `setup` names a version. */
export function withAgents(setup: Setup = {}) {
  const box = new Sandbox(setup);
  if (!setup.version) box.hide("opencode");
  return addAgents(box);
}

/** Allows whatever the lanes ask for, and answers "B", until all have finished. Returns what was asked. */
export async function attend(box: Sandbox) {
  const asked: string[] = [];
  await box.until(async () => {
    const { lanes } = (await box.call("wait", { timeout: 5 })).run;
    for (const { name, asked: open } of lanes.filter((lane) => lane.asked)) {
      asked.push(open.text);
      await box.call("answer", {
        lane: name,
        request: open.id,
        ...(open.isPermission ? { allow: true } : { text: "B" }),
      });
    }
    return lanes.every(({ state }) => state === "idle" || state === "failed");
  });
  return asked;
}
