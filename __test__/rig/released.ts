// Lays out in a sandbox what an earlier release wrote. Each fixture's README says what that is.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { program, ROOT } from "./programs.ts";
import { Sandbox } from "./sandbox.ts";

type Release = "0.1" | "0.2" | "0.3";
const fixture = (release: Release, path: string) => join(ROOT, `__test__/fixtures/release-${release}`, path);
const stored = (release: Release, path: string) => fs.readFileSync(fixture(release, path), "latin1");

interface Worktree {
  branch: string;
  head: string;
  staged: Record<string, string>;
  /** Untracked files too. */
  unstaged: Record<string, string>;
}

/** The checkout as "repo", and each lane as "<run>/<lane>"; those of the cleaned run as they were before. */
export const worktreesOf = (release: Release): Record<string, Worktree> =>
  JSON.parse(stored(release, "worktrees.json"));

export class Released extends Sandbox {
  /** A run's processes are found by its id across the whole machine, so no two sandboxes may share one. */
  private readonly ids: string[][];

  /** No window is open and no agent runs, as after a reboot. */
  constructor(
    private readonly release: Release,
    version: 1 | 2 = 1,
  ) {
    super({ version, files: null });
    const data = [...new Bun.Glob("**").scanSync({ cwd: fixture(release, "data"), dot: true })];
    this.ids = data
      .filter((path) => basename(path) === "run.json")
      .map((path) => [JSON.parse(stored(release, `data/${path}`)).id, randomBytes(6).toString("hex")]);
    this.run([program("git"), "fast-import", "--quiet"], { stdin: this.load("repository.fast-export") });
    const refs = this.git("for-each-ref", "--format=%(objectname) %(refname)");
    if (refs !== this.load("refs.txt").toString().trimEnd())
      throw new Error(`The fixture's hashes have changed:\n${refs}`);

    for (const path of new Bun.Glob("packs/*").scanSync(fixture(release, ""))) {
      this.write(join(".git/objects/pack", this.adapt(basename(path))), this.load(path));
    }
    for (const path of data) {
      const file = this.write(join(this.data, path.replace(/\.stored$/, "")), this.load(`data/${path}`), 0o600);
      fs.utimesSync(file, 0, 0);
      if (basename(path) === "run.json") fs.chmodSync(dirname(file), 0o700);
    }

    for (const [name, { branch, staged, unstaged }] of Object.entries(worktreesOf(release))) {
      if (name.startsWith("cleaned/")) continue;
      const folder = name === "repo" ? this.repo : join(this.data, name);
      if (name === "repo") this.git("reset", "-q", "--hard");
      else this.git("worktree", "add", "-q", folder, branch);
      for (const [file, content] of Object.entries(staged)) {
        this.git("-C", folder, "add", this.write(join(folder, file), content));
      }
      for (const [file, content] of Object.entries(unstaged)) this.write(join(folder, file), content);
    }
  }

  /** A file of the fixture, as it would have been written in this sandbox. */
  private load(path: string) {
    return Buffer.from(this.adapt(stored(this.release, path)), "latin1");
  }

  private adapt(text: string) {
    const changes = [...this.ids, ["@ROOT@", this.root], ["@UID@", `${process.getuid?.()}`]];
    return changes.reduce((adapted, [from, to]) => adapted.replaceAll(from, to), text);
  }

  /** The text of each run's record and each pruned run's, by its path in the data folder. */
  records() {
    const found = ["*/.run/run.json", ".archive/*/run.json", ".history/*"].flatMap((pattern) => [
      ...new Bun.Glob(pattern).scanSync({ cwd: this.data, dot: true }),
    ]);
    return Object.fromEntries(found.map((path) => [path, this.read(join(this.data, path))]));
  }

  /** A worktree in the form of `worktreesOf`. */
  worktree(name: string): Worktree {
    const folder = name === "repo" ? this.repo : join(this.data, name);
    const git = (...args: string[]) => this.attempt([program("git"), "-C", folder, ...args]).stdout;
    const files = (names: string, read: (file: string) => unknown): any =>
      Object.fromEntries((names.match(/.+/g) ?? []).map((file) => [file, read(file)]));
    return {
      branch: git("branch", "--show-current").trim(),
      head: git("rev-parse", "HEAD").trim(),
      staged: files(git("diff", "--cached", "--name-only"), (file) => git("show", `:${file}`)),
      unstaged: files(git("ls-files", "--modified", "--others"), (file) => this.read(join(folder, file))),
    };
  }
}
