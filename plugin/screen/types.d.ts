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

/** What the screen needs of opencode, in terms that both versions share. A dialog that is closed gives undefined. */
export interface Surface {
  folder(): string;
  width(): number;
  models(): Promise<Model[]>;
  select<Value>(title: string, options: Choice<Value>[]): Promise<Value | undefined>;
  prompt(title: string): Promise<string | undefined>;
  /** Shows a long text until the user closes it. */
  page(title: string, text: string): Promise<void>;
  toast(message: string, variant: "info" | "success" | "warning" | "error"): void;
  /** The conversation that is on the screen. */
  conversation(): string | undefined;
  /** Makes one and shows it, so that a run has a sidebar and its verdict a place. */
  newConversation(title: string): Promise<string>;
  /** Adds text to a conversation without a turn of its model. */
  tell(conversation: string, text: string): Promise<unknown>;
  /** Only where lanes are conversations of the same opencode. */
  open?(conversation: string): void;
}
