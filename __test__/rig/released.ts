// Lays out in a sandbox what release 0.1 wrote. The fixture's README says what that is.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { program, ROOT } from "./programs.ts";
import { MODELS, Sandbox, type Setup } from "./sandbox.ts";

const FIXTURE = join(ROOT, "__test__/fixtures/release-0.1");
const stored = (path: string) => fs.readFileSync(join(FIXTURE, path), "utf8");
const DATA = [...new Bun.Glob("**").scanSync({ cwd: join(FIXTURE, "data"), dot: true })];

interface Worktree {
  branch: string;
  head: string;
  staged: Record<string, string>;
  /** Untracked files too. */
  unstaged: Record<string, string>;
}

/** The checkout as "repo", and each lane as "<run>/<lane>"; those of the cleaned run as they were before. */
export const WORKTREES: Record<string, Worktree> = JSON.parse(stored("worktrees.json"));

/** The live run on each version of opencode. */
export const LIVE = { 1: "one", 2: "two" } as const;

export class Released extends Sandbox {
  /** A run's processes are found by its id across the whole machine, so no two sandboxes may share one. */
  private readonly ids = DATA.filter((path) => basename(path) === "run.json").map((path) => [
    JSON.parse(stored(`data/${path}`)).id,
    randomBytes(6).toString("hex"),
  ]);

  /** No window is open and no agent runs, as after a reboot. */
  constructor(setup: Pick<Setup, "version" | "script"> = {}) {
    super({ ...setup, files: null });
    this.run([program("git"), "fast-import", "--quiet"], { stdin: Buffer.from(this.load("repository.fast-export")) });
    const refs = this.git("for-each-ref", "--format=%(objectname) %(refname)");
    if (refs !== this.load("refs.txt").trimEnd()) throw new Error(`The fixture's hashes have changed:\n${refs}`);

    for (const path of DATA) {
      const folder = dirname(this.write(join(this.data, path), this.load(`data/${path}`), 0o600));
      if (basename(path) === "run.json") fs.chmodSync(folder, 0o700);
      if (basename(path) === "phase") this.write(join(folder, "start"), stored("lane/start"), 0o600);
      if (basename(path) === "brief.json") this.write(join(folder, "bridge.js"), stored("lane/bridge.js"), 0o600);
    }

    for (const [name, { branch, staged, unstaged }] of Object.entries(WORKTREES)) {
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
    const changes = [...this.ids, ["@ROOT@", this.root], ["@UID@", `${process.getuid?.()}`]];
    return changes.reduce((text, [from, to]) => text.replaceAll(from, to), stored(path));
  }

  /** The text of each run's record and each pruned run's, by its path in the data folder. */
  records() {
    const found = ["*/.run/run.json", ".archive/*/run.json", ".history/*"].flatMap((pattern) => [
      ...new Bun.Glob(pattern).scanSync({ cwd: this.data, dot: true }),
    ]);
    return Object.fromEntries(found.map((path) => [path, this.read(join(this.data, path))]));
  }

  /** A worktree in the form of `WORKTREES`. */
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

  /**
   * Starts the lane "alpha" of this opencode's live run on its prompt again, as that release did: with its
   * starter, ticket and bridge, and none of the present code. The lane's files stay as they are.
   */
  async startAgent() {
    const run = LIVE[this.version];
    const [worktree, own] = [this.lane("alpha", "", run), join(this.data, run, ".run/lanes/alpha")];
    for (const name of ["phase", "owner", "report.json"]) fs.rmSync(join(own, name), { force: true });
    // opencode 1 needs no `opencode models` first: alone, it has nobody to fight over a new database with.
    if (this.version === 2) await this.queuePrompt(run, own);

    const pane = this.tmux("new-session", "-d", "-s", run, "-n", "alpha", "-c", worktree, "-P", "-F", "#{pane_id}");
    const exports = Object.entries(this.env).map(([name, value]) => `export ${name}=${quote(value)}\n`);
    const ticket = this.load(`lane/ticket-${run}`).replace(/^mm_pane=.*/m, `mm_pane=${pane}`);
    fs.symlinkSync(program("tmux"), join(this.bin, "tmux"));
    this.write(join(own, "ticket-typed"), exports.join("") + ticket, 0o600);
    this.tmux("set-option", "-p", "-t", pane, "@multi-model", `${ticket.match(/MULTI_MODEL_AGENT='(.*?)'/)?.[1]}`);
    this.type("alpha", ` exec /bin/sh ${quote(join(own, "start"))} typed`);
  }

  /** Gives opencode 2's service the conversation and the held message that the lane's files name. */
  private async queuePrompt(run: string, own: string) {
    const id = this.read(join(own, "conversation"));
    const { status, stderr } = await this.start([join(this.bin, "opencode"), "service", "start"]);
    if (status !== 0) throw new Error(`opencode service start: ${stderr}`);
    const { url, password } = JSON.parse(`${this.read(join(this.env.XDG_STATE_HOME, "opencode/service.json"))}`);
    const request = async (method: string, path: string, body: object) => {
      const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}`, "content-type": "application/json" };
      const answer = await fetch(new URL(path, url), { method, headers, body: JSON.stringify(body) });
      if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status} ${await answer.text()}`);
    };
    const [providerID, model] = MODELS[0].split("/");
    await request("POST", "/api/session", {
      id,
      title: `${run}/alpha`,
      model: { providerID, id: model },
      location: { directory: join(this.data, run, "alpha") },
    });
    await request("POST", `/api/session/${id}/prompt`, {
      id: this.read(join(own, "go-ahead"))?.match(/msg_\w+/)?.[0],
      text: this.read(join(this.data, run, ".run/prompt")),
      delivery: "queue",
      resume: false,
    });
    await request("PUT", `/api/session/${id}/environment`, { variables: this.env });
  }
}

const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
