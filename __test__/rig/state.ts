import fs from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "./sandbox.ts";

/** Everything about a worktree that its user would miss: files, modes, links, HEAD and the index. */
export function fingerprint(box: Sandbox, folder: string) {
  const files: Record<string, string> = {};
  for (const name of fs.readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    const found = fs.lstatSync(path);
    if (name.split("/").includes(".git") || found.isDirectory()) continue;
    files[name] = found.isSymbolicLink()
      ? `-> ${fs.readlinkSync(path)}`
      : `${(found.mode & 0o777).toString(8)} ${fs.readFileSync(path, "latin1")}`;
  }
  const git = (...args: string[]) => box.git("--no-optional-locks", "-C", folder, ...args);
  return {
    files,
    head: git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
    index: git("ls-files", "-s"),
    status: git("status", "--porcelain"),
  };
}
