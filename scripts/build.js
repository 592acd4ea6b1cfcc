// Builds the addon for this machine and puts it beside index.js.

import { copyFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { platform } from "../lib/native.js";
import { isInstalled, ROOT, run, stop } from "./shell.js";

// npm runs `prepare` in a checkout too, where nobody asked for a build. It sets this for a git URL.
if (process.argv.includes("--if-dependency") && !process.env._PACOTE_NO_PREPARE_) process.exit(0);
if (!isInstalled("cargo")) stop("Building needs Rust; install it with rustup.");

const env = platform().endsWith("musl") ? { RUSTFLAGS: "-C target-feature=-crt-static" } : {};
run(["cargo", "build", "--release", "--locked"], { env });

const library = `libmulti_model.${process.platform === "darwin" ? "dylib" : "so"}`;
const addon = join(ROOT, `multi-model.${platform()}.node`);
// Writing over an addon that a process has loaded would crash that process.
copyFileSync(resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "release", library), `${addon}.new`);
renameSync(`${addon}.new`, addon);
