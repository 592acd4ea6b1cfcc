export interface Options {
  /** Defaults to `process.cwd()`. */
  cwd?: string;
  /** Defaults to `process.env`. */
  env?: Record<string, string | undefined>;
  signal?: AbortSignal;
  onCommand?: (entry: CommandEntry) => void;
  onProgress?: (progress: Progress) => void;
  /** The models that opencode offers, from a host that has the list; spares `opencode models`. */
  knownModels?: string[];
  /** Answers in place of real processes. The longest key that is a prefix of a command's line answers it. */
  script?: Record<string, ScriptAnswer>;
  /** The call is made on a model's behalf, and is refused from inside a lane. */
  forAgent?: boolean;
  /** The caller can ask the user: what needs their consent fails as `not-allowed`, to be settled by `allow`. */
  attended?: boolean;
  /** The columns that `output` is laid out for; no limit by default. */
  width?: number;
}

/** A refusal or a failure resolves with `ok: false`. Only arguments of the wrong type reject. */
export type Result<Data> = {
  /** The result as text. */
  output: string;
  /** Only some of the work was done. */
  partial: boolean;
  /** What the caller should know besides, such as that the run is another repository's. */
  notices?: string[];
  commands: CommandEntry[];
} & (({ ok: true; error?: undefined } & Data) | ({ ok: false; error: Problem } & Partial<Data>));

/** One word that sh, bash, zsh and fish read back as `text`. */
export function shellQuote(text: string): string;
/** Trims each id and drops the blank ones. */
export function normalizeModels(models: string[]): string[];
/** Each repeated id, once. */
export function findDuplicates(models: string[]): string[];
/** A name that is safe for git, the file system and tmux. Empty when nothing is left, which a launch refuses. */
export function sanitizeName(name: string): string;
/** The id's last segment as a name of 1 to 24 characters. */
export function createWindowBaseName(model: string): string;
/** A unique lane name for each model. */
export function createWindowPlans(models: string[]): { model: string; windowName: string }[];
export function levenshtein(a: string, b: string): number;
/** Up to three near ids, nearest first. */
export function suggestModels(model: string, available: string[]): string[];
/** One line for each invalid id, with its suggestions. */
export function formatInvalidModelError(invalid: string[], available: string[]): string;
