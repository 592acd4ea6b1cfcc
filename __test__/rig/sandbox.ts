// A machine of its own for one test: home, XDG folders, tmux server, repository, opencode and provider.

import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as entry from "../../index.js";
import { COMMAND, opencodeBinary, program, ROOT } from "./programs.ts";
import { type Script, startProvider } from "./provider.ts";
import { until } from "./until.ts";

const api = { ...entry };
const NAMES = ["alpha", "beta", "gamma", "delta", "epsilon", "zeta"];
export const MODELS = NAMES.map((name) => `scripted/${name}`);
/** What one answer of the scripted provider costs at the prices below. */
export const COST = 0.0045;
const VERSION_NOTE = ".opencode-version";

export interface Setup {
  version?: 1 | 2;
  script?: Script;
  /** The first commit's files; null for a repository with no commits. */
  files?: Record<string, string> | null;
  /** Added to opencode's own settings. */
  config?: object;
  /** The name of the home folder. */
  home?: string;
  /** Leaves opencode its catalogue of other providers' models, which doubles the time that it takes to start. */
  hasCatalogue?: boolean;
}

export class Sandbox {
  // Under /tmp, since a socket's path must be short.
  readonly root = fs.realpathSync(fs.mkdtempSync("/tmp/mm-"));
  readonly repo = join(this.root, "repo");
  readonly bin = join(this.root, "bin");
  readonly home: string;
  readonly data: string;
  readonly env: Record<string, string>;
  readonly version: 1 | 2;
  readonly provider: ReturnType<typeof startProvider>;

  constructor({
    version = 1,
    script,
    files = { "README.md": "sample\n" },
    config,
    home = "home",
    hasCatalogue,
  }: Setup = {}) {
    this.version = version;
    this.provider = startProvider(script);
    this.home = join(this.root, home);
    this.data = join(this.home, ".local/share/opencode/multi-model");
    this.env = {
      SANDBOX: this.root,
      HOME: this.home,
      XDG_CONFIG_HOME: join(this.home, ".config"),
      XDG_DATA_HOME: join(this.home, ".local/share"),
      XDG_STATE_HOME: join(this.home, ".local/state"),
      XDG_CACHE_HOME: join(this.home, ".cache"),
      TMUX_TMPDIR: this.root,
      TMPDIR: join(this.root, "tmp"),
      PATH: `${this.bin}:${process.env.PATH}`,
      SHELL: "/bin/sh",
      TERM: "xterm-256color",
      LANG: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
      // Test files run side by side, in processes that were started one after another.
      MULTI_MODEL_FIRST_PORT: `${20_000 + (process.pid % 120) * 100}`,
      // opencode fetches a package for each settings folder; a quick 404 keeps the tests off the network.
      npm_config_registry: new URL(this.provider.url).origin,
    };
    for (const feature of ["MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]) {
      this.env[`OPENCODE_DISABLE_${feature}`] = "1";
    }
    // opencode runs on Bun, whose optimising compiler costs more than it saves in a test's few seconds.
    // The demo and the benchmarks keep it.
    if (process.env.NODE_ENV === "test") this.env.BUN_JSC_useDFGJIT = "0";
    if (process.env.CHROME_PATH) this.env.CHROME_PATH = program(process.env.CHROME_PATH);
    if (!hasCatalogue) this.env.OPENCODE_MODELS_PATH = this.write("../catalogue.json", "{}");
    for (const folder of [this.repo, this.bin, this.env.TMPDIR]) fs.mkdirSync(folder);
    fs.symlinkSync(opencodeBinary(version), join(this.bin, "opencode"));
    this.configure(config);
    this.write(
      join(this.home, ".gitconfig"),
      "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n",
    );
    this.git("init", "-q");
    if (files) this.commit(files);
  }

  configure(more = {}) {
    const model = { cost: { input: 3, output: 15 }, variants: { high: { reasoningEffort: "high" } } };
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: this.provider.url, apiKey: "none" },
      models: Object.fromEntries(NAMES.map((name) => [name, model])),
    };
    const only2 = this.version === 2 && { plugins: ["-opencode.provider.*", "opencode.provider.dynamic"] };
    const config = { enabled_providers: ["scripted"], provider: { scripted }, ...only2, ...more };
    this.write(join(this.home, ".config/opencode/opencode.json"), JSON.stringify(config));
    const service = join(this.home, ".config/opencode/service.json");
    if (this.version === 2 && !fs.existsSync(service)) this.write(service, JSON.stringify({ port: freePort() }));
  }

  /** Writes the user's own multi-model settings. */
  settings(settings: object) {
    this.write(join(this.home, ".config/opencode/multi-model.json"), JSON.stringify(settings));
  }

  /** A relative path is in the repository. */
  write(path: string, content: string | Uint8Array, mode?: number) {
    const file = resolve(this.repo, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    if (mode) fs.chmodSync(file, mode);
    return file;
  }

  read = (path: string) => (this.exists(path) ? fs.readFileSync(resolve(this.repo, path), "utf8") : undefined);
  exists = (path: string) => fs.existsSync(resolve(this.repo, path));
  lane = (name: string, file = "", run = "run") => join(this.data, run, name, file);

  /** Puts a script in front of a real program, which the script can call as "$REAL". */
  wrap(name: string, script: string) {
    const real = name === "opencode" ? opencodeBinary(this.version) : program(name);
    fs.rmSync(join(this.bin, name), { force: true });
    this.write(join(this.bin, name), `#!/bin/sh\nREAL='${real}'\n${script}\nexec "$REAL" "$@"\n`, 0o755);
  }

  /** Takes programs off the PATH, by giving it links to all else in the folders that have them. */
  hide(...names: string[]) {
    for (const name of names) fs.rmSync(join(this.bin, name), { force: true });
    const without = (folder: string) => {
      if (!names.some((name) => fs.existsSync(join(folder, name)))) return folder;
      const copy = fs.mkdtempSync(join(this.root, "path-"));
      for (const name of fs.readdirSync(folder).filter((name) => !names.includes(name)))
        fs.symlinkSync(join(folder, name), join(copy, name));
      return copy;
    };
    this.env.PATH = this.env.PATH.split(":").map(without).join(":");
  }

  /** What each program is started through. */
  private user: string[] = [];

  /** From here on, programs run as a user who is not root. */
  leaveRoot() {
    if (process.getuid?.() !== 0) return;
    this.run(["chown", "-hR", "65534:65534", this.root]);
    this.user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];
  }

  attempt(argv: string[], options = {}) {
    const { exitCode, stdout, stderr } = Bun.spawnSync([...this.user, ...argv], {
      cwd: this.repo,
      env: this.env,
      ...options,
    });
    return { status: exitCode, stdout: stdout.toString(), stderr: stderr.toString() };
  }

  run(argv: string[], options = {}) {
    const { status, stdout, stderr } = this.attempt(argv, options);
    if (status !== 0) throw new Error(`${argv.join(" ")}: ${stderr}${stdout}`);
    return stdout.trimEnd();
  }

  git = (...args: string[]) => this.run([program("git"), ...args]);
  tmux = (...args: string[]) => this.run([program("tmux"), "-u", ...args]);
  sh = (script: string, cwd = this.repo) => this.run(["sh", "-ec", script], { cwd });

  commit(files: Record<string, string>) {
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    this.git("add", "-A");
    this.git("commit", "-qm", "Change");
    return this.git("rev-parse", "HEAD");
  }

  /** Starts a program without blocking the provider, which lives in this process. */
  start(argv: string[], { env = {}, input = "", cwd = this.repo }: any = {}) {
    const child = Bun.spawn([...this.user, ...argv], {
      cwd,
      env: { ...this.env, ...env },
      stdin: new Blob([input]),
      stderr: "pipe",
    });
    const streams = [child.exited, child.stdout.text(), child.stderr.text()] as const;
    const ended = Promise.all(streams).then(([status, stdout, stderr]) => ({ status, stdout, stderr }));
    return Object.assign(ended, { child });
  }

  /** The command, as a user types it. */
  readonly command = `${program("node")} ${COMMAND}`;

  /** The command, under Node. */
  cli = (args: string[], options = {}) => this.start([program("node"), COMMAND, ...args], options);

  /** A JavaScript function, under Bun. */
  call = (name: string, args = {}, { env = {}, ...options }: any = {}) =>
    api[name](args, { cwd: this.repo, env: { ...this.env, ...env }, ...options });

  /** Launches a run called "run" on the first few models, and spares the wait for `opencode models`. */
  async launch(lanes = 1, args = {}, options = {}) {
    // The product's own note of opencode 1's version spares each launch most of a second.
    const note = join(this.data, VERSION_NOTE);
    const shared = join(usedOpencodeFolder(), "multi-model", VERSION_NOTE);
    const isFirstUse = this.version === 2 || "knownModels" in options;
    if (!isFirstUse && fs.existsSync(shared) && !this.exists(note)) this.write(note, fs.readFileSync(shared));
    const launch = { sessionName: "run", models: MODELS.slice(0, lanes), ...args };
    return this.call("execute", launch, { knownModels: MODELS, ...options });
  }

  /**
   * Launches as users do, and fails unless every lane starts. opencode 1 has been used on this machine before,
   * and need not list its models, unless `options` has `knownModels: undefined`.
   */
  async launchAgents(lanes = 1, args = {}, options = {}) {
    const isUsed = this.version === 1 && !("knownModels" in options);
    if (isUsed && !this.exists(dirname(this.data)))
      fs.cpSync(await usedOpencode(), dirname(this.data), { recursive: true });
    const result = await this.launch(lanes, args, isUsed ? options : { knownModels: undefined, ...options });
    if (!result.ok || result.partial) throw new Error(result.output);
    return result;
  }

  panes(format = "#{session_name}/#{window_name}") {
    return this.attempt([program("tmux"), "-u", "list-panes", "-a", "-F", format])
      .stdout.split("\n")
      .filter(Boolean);
  }

  pane = (window: string) =>
    this.panes("#{pane_id} #{window_name}")
      .findLast((line) => line.endsWith(` ${window}`))
      ?.split(" ")[0] ?? "%999";
  screen = (window: string) =>
    this.attempt([program("tmux"), "-u", "capture-pane", "-pJ", "-t", this.pane(window)]).stdout;
  type = (window: string, line: string) => this.tmux("send-keys", "-t", this.pane(window), "-l", `${line}\r`);

  /** Opens a window with a shell in the repository, as a user's terminal. */
  terminal(name = "user", columns = 100, rows = 30) {
    this.tmux(
      "new-session",
      "-d",
      "-s",
      name,
      "-n",
      name,
      "-x",
      `${columns}`,
      "-y",
      `${rows}`,
      "-c",
      this.repo,
      "/bin/sh -i",
    );
  }

  /** Waits for a condition, and shows every window if it never holds. */
  until = (condition: () => unknown) =>
    until(condition, () => this.panes("#{window_name}").map(this.screen).join("").replace(/\s*\n/g, "\n"));
  sees = (window: string, text: string) => this.until(() => this.screen(window).includes(text));

  /** All that launches have made and not removed. */
  leftovers() {
    const lines = (text: string) => text.split("\n").filter(Boolean);
    return [
      ...lines(this.git("for-each-ref", "--format=%(refname)", "refs/heads/opencode/run/")),
      ...lines(this.git("worktree", "list")).slice(1),
      ...this.panes().filter((pane) => pane.startsWith("run/")),
      ...(fs.existsSync(this.data) ? fs.readdirSync(this.data).filter((name) => !name.startsWith(".")) : []),
    ];
  }

  /** The processes that this sandbox started, known by a variable that they inherit. */
  processes(): { pid: number; command: string }[] {
    const listed = Bun.spawnSync(["ps", process.platform === "darwin" ? "-xEww" : "axeww", "-o", "pid=,command="]);
    const ours = listed.stdout
      .toString()
      .split("\n")
      .filter((line) => `${line} `.includes(` SANDBOX=${this.root} `));
    return ours.map((line) => ({ pid: Number.parseInt(line, 10), command: line.trim().replace(/^\d+ | \w+=.*/g, "") }));
  }

  async [Symbol.asyncDispose]() {
    this.attempt([program("tmux"), "kill-server"], { cwd: this.root });
    await until(() => {
      const running = this.processes();
      for (const { pid } of running) {
        try {
          process.kill(pid, "SIGKILL");
        } catch {}
      }
      return running.length === 0;
    });
    await this.provider.stop();
    Bun.spawnSync(["chmod", "-R", "u+w", this.root]);
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** What a first use leaves in opencode 1's data folder: its database, and our note of its version. It is made once. */
async function usedOpencode() {
  const folder = usedOpencodeFolder();
  if (fs.existsSync(folder)) return folder;
  await using box = new Sandbox();
  box.settings({ setup: "sleep 600" });
  await box.launchAgents(1, {}, { knownModels: undefined });
  const draft = fs.mkdtempSync(`${folder}-`);
  fs.cpSync(dirname(box.data), draft, { recursive: true, filter: (path) => path !== join(box.data, "run") });
  // Another test file may have been first.
  await fs.promises.rename(draft, folder).catch(() => fs.rmSync(draft, { recursive: true }));
  return folder;
}

function usedOpencodeFolder() {
  const { ino, mtimeMs } = fs.statSync(opencodeBinary(1));
  return join(ROOT, `target/used-opencode-${ino}-${mtimeMs}`);
}

export function freePort() {
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = listener;
  listener.stop(true);
  return port;
}

export const isAlive = (pid: number) =>
  /^[^Z]/.test(
    Bun.spawnSync(["ps", "-o", "stat=", "-p", `${pid}`])
      .stdout.toString()
      .trim(),
  );
