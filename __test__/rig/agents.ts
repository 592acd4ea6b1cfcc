// The real Claude Code and Codex in a sandbox, signed in to the scripted provider.

import fs from "node:fs";
import { join } from "node:path";
import { platform } from "../../lib/native.js";
import { ROOT } from "./programs.ts";
import type { Sandbox } from "./sandbox.ts";

/** Claude Code has a price for this one. */
export const CLAUDE = "claude:claude-sonnet-4-5";
export const CODEX = "codex:omega";

function binary(pattern: string) {
  const [path] = new Bun.Glob(pattern).scanSync({ cwd: join(ROOT, "node_modules"), absolute: true });
  if (!path) throw new Error(`node_modules/${pattern} is missing; \`npm test\` installs it`);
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

/** With `isTrusting`, their own settings let them run commands unasked. Returns Codex's settings file. */
export function signIn(box: Sandbox, isTrusting = true) {
  box.env.ANTHROPIC_API_KEY = "none";
  const permissions = isTrusting ? { allow: ["Bash", "Edit", "Write"] } : { ask: ["Bash"] };
  box.write(
    join(box.home, ".claude/settings.json"),
    JSON.stringify({ permissions: { defaultMode: "default", ...permissions } }),
  );
  const settings = [
    'model_provider = "scripted"',
    isTrusting ? 'approval_policy = "never"\nsandbox_mode = "danger-full-access"' : 'sandbox_mode = "read-only"',
    "check_for_update_on_startup = false",
    "analytics.enabled = false",
    "features.plugins = false",
    `model_providers.scripted = { name = "scripted", base_url = "${box.provider.url}", wire_api = "responses" }`,
  ];
  return box.write(join(box.home, ".codex/config.toml"), `${settings.join("\n")}\n`);
}
