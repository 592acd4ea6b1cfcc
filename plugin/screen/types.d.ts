export interface Choice<Value> {
  title: string;
  value: Value;
  description?: string;
  footer?: string;
  category?: string;
}

export interface Model {
  id: string;
  /** Dollars for a million tokens. */
  price?: { input: number; output: number };
}

/** Each is a colour of the user's theme. */
export type Tone = "plain" | "muted" | "accent" | "good" | "bad" | "warning";
export type Span = string | { text: string; tone: Tone; isBold?: boolean };

/** A dialog of lines that scroll, with a key for each thing to do. */
export interface Panel<Value> {
  title: string;
  lines: Span[][];
  keys?: { key: string; label: string; value: Value }[];
  isWide?: boolean;
}

/** What the screen needs of opencode, in terms that both versions share. A dialog that is closed gives undefined. */
export interface Surface {
  folder(): string;
  width(): number;
  models(): Promise<Model[]>;
  /** `current` is the index of the option that the cursor starts on. */
  select<Value>(title: string, options: Choice<Value>[], current?: number): Promise<Value | undefined>;
  prompt(title: string): Promise<string | undefined>;
  panel<Value>(panel: Panel<Value>): Promise<Value | undefined>;
  /** Closes the open dialog, as the user could. */
  close(): void;
  toast(message: string, variant: "info" | "success" | "warning" | "error"): void;
  /** opencode's own notice or sound, for a user who has looked away. Says whether it gave either. */
  notify(message: string): Promise<boolean>;
  /** The conversation that is on the screen. */
  conversation(): string | undefined;
  /** Makes one and shows it, so that a run has a sidebar and its verdict a place. */
  newConversation(title: string): Promise<string>;
  /** Adds to a conversation without a turn of its model. The user sees `headline`, and the model `text`. */
  tell(conversation: string, headline: string, text: string): Promise<unknown>;
  /** Only where lanes are conversations of the same opencode. */
  open?(conversation: string): void;
}
