// Finds and loads the addon for this platform, on first use.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** The suffix of this platform's package in npm/. */
export function platform() {
  const name = `${process.platform}-${process.arch}`;
  if (process.platform !== "linux") return name;
  // glibc systems can have musl installed beside it; the reverse is rare, so Alpine is asked for by name.
  const loader = { x64: "/lib64/ld-linux-x86-64.so.2", arm64: "/lib/ld-linux-aarch64.so.1" }[String(process.arch)];
  return `${name}-${existsSync("/etc/alpine-release") || !existsSync(loader ?? "/") ? "musl" : "gnu"}`;
}

/** @type {any} */
let addon;

export function native() {
  addon ??= require(locate());
  return addon;
}

/** A build beside the source comes before a prebuilt package. */
function locate() {
  for (const candidate of [`../multi-model.${platform()}.node`, `opencode-multi-model-${platform()}`]) {
    try {
      return require.resolve(candidate);
    } catch {}
  }
  throw new Error(
    `opencode-multi-model has no binary for ${platform()} here. ` +
      "On Linux or macOS (x64 or arm64), install it again with optional dependencies switched on. " +
      "On Windows, use WSL. Elsewhere, install Rust and run `npm run build` in a clone of its repository.",
  );
}
