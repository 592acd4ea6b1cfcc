// Writes dist/: the main package, and one for each platform named, or else each that Rust here can build.

import { existsSync, rmSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { PLATFORMS, packMain, packPlatform } from "./pack.js";
import { isInstalled, ROOT, run, stop } from "./shell.js";

const OLDEST_GLIBC = "2.28";
const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
const DIST = join(ROOT, "dist");

/** A library for macOS needs Apple's frameworks. @param {string} platform */
const canLink = (platform) => !platform.startsWith("darwin") || process.platform === "darwin";

/** @param {string} platform */
function canBuild(platform) {
  if (!canLink(platform)) return false;
  const libraries = ["rustc", "--print", "target-libdir", "--target", PLATFORMS[platform].rustTarget];
  return existsSync(run(libraries, { stdio: "pipe" }));
}

/** zig links for other systems and for an older glibc. Returns a `PATH` that has it. */
function withZig() {
  const tools = join(ROOT, "target/zig");
  if (!existsSync(join(tools, "bin/cargo-zigbuild"))) {
    if (!isInstalled("python3")) stop("Install python3, which fetches zig, then try again.");
    run(["python3", "-m", "venv", tools]);
    run([join(tools, "bin/pip"), "install", "--quiet", "ziglang==0.17.1", "cargo-zigbuild==0.24.1"]);
  }
  return [join(tools, "bin"), process.env.PATH].join(delimiter);
}

/** Returns the path of the library. @param {string} platform */
function build(platform) {
  const target = PLATFORMS[platform].rustTarget;
  const forMac = platform.startsWith("darwin");
  const flags = [
    "--profile",
    "dist",
    "--locked",
    "--target",
    platform.endsWith("gnu") ? `${target}.${OLDEST_GLIBC}` : target,
  ];
  // A library for musl must share the host's libc.
  const env = { RUSTFLAGS: platform.endsWith("musl") ? "-C target-feature=-crt-static" : "" };
  if (forMac) run(["cargo", "build", ...flags], { env });
  else run(["cargo", "zigbuild", ...flags], { env: { ...env, PATH: withZig() } });
  return join(TARGET, target, "dist", `libmulti_model.${forMac ? "dylib" : "so"}`);
}

const [named, all] = [process.argv.slice(2), Object.keys(PLATFORMS)];
for (const name of named) if (!all.includes(name)) stop(`There is no platform ${name}. Choose from ${all.join(", ")}.`);
if (!named.every(canLink)) stop("Build for macOS on a Mac.");
const chosen = named.length > 0 ? named : all.filter(canBuild);

rmSync(DIST, { recursive: true, force: true });
for (const platform of chosen) console.log(packPlatform(platform, build(platform), DIST));
console.log(packMain(DIST));
for (const platform of named.length > 0 ? [] : all.filter((name) => !chosen.includes(name))) {
  const need = canLink(platform) ? `\`rustup target add ${PLATFORMS[platform].rustTarget}\`` : "a Mac";
  console.log(`Skipped ${platform}, which needs ${need}.`);
}
