#!/usr/bin/env node
// The command: hands its arguments to the addon, and its signals as a request to stop.

import { toJson } from "../lib/call.js";
import { native } from "../lib/native.js";

/** @param {string} message */
function fail(message) {
  const error = { code: "internal", message };
  if (process.argv.includes("--json")) console.log(JSON.stringify({ ok: false, output: message, error, commands: [] }));
  else console.error(`Error: ${message}`);
  process.exit(1);
}

/** @param {string} _event @param {string} json */
function done(_event, json) {
  const status = JSON.parse(json);
  if (typeof status === "number") process.exit(status);
  fail(status.error.message);
}

try {
  /** @type {{ cancel(): void }} */
  let handle;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => handle.cancel());
  handle = native().startCli(process.argv.slice(2), toJson({ cwd: process.cwd(), env: { ...process.env } }), done);
} catch (error) {
  fail(/** @type {Error} */ (error).message);
}
