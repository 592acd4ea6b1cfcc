// Finds and loads the addon for this platform, on first use.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** @type {Record<string, { gnu: string, musl: string } | undefined>} */
const LOADERS = {
  "linux-x64": { gnu: "/lib64/ld-linux-x86-64.so.2", musl: "/lib/ld-musl-x86_64.so.1" },
  "linux-arm64": { gnu: "/lib/ld-linux-aarch64.so.1", musl: "/lib/ld-musl-aarch64.so.1" },
};

/** The suffix of this platform's package in npm/. @param {(path: string) => boolean} exists */
export function platform(name = `${process.platform}-${process.arch}`, exists = existsSync) {
  const loaders = LOADERS[name];
  if (!loaders) return name;
  // Debian and Alpine can each have the other's loader too, and Guix has neither at the usual path.
  const musl = exists(loaders.musl) && (exists("/etc/alpine-release") || !exists(loaders.gnu));
  return `${name}-${musl ? "musl" : "gnu"}`;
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
