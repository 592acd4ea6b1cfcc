import type { Reply } from "../mailbox.js";
import type { AgentReport, Attachment, Inquiry, RelayBrief } from "../types.js";
import type { Child } from "./child.js";

/** What follows the program's name, and what is added to its environment. */
export interface Invocation {
  args: string[];
  env: Record<string, string>;
}

/** The module that translates for one program. */
export interface Adapter {
  command(session: Session): Invocation;
  connect(session: Session, child: Child): Connection;
  /** For the program's own screen, on this conversation. */
  screen(session: Session, conversation: string): Invocation;
}

export interface Connection {
  /** Text files are in `text` already. */
  send(text: string, attachments: Attachment[]): void;
  interrupt(): void;
  /** Fails when the program exits, or cannot go on. */
  listening: Promise<void>;
}

/** What an adapter knows of its lane, and how it says what happens. */
export interface Session {
  brief: RelayBrief;
  /** The conversation, and what it has used so far. */
  known: AgentReport;
  /** The dollars left under the cap on cost. */
  budget: number | undefined;
  /** The agent has the message, and could resume this conversation. */
  began(conversation: string): void;
  /** It may wake by itself, as when a command in the background ends. */
  working(): void;
  /** Only a command of its own is at work, which will wake it. */
  waits(): void;
  /** Nothing of it is at work any more, subagents included. */
  ended(failure?: string): void;
  said(text: string, model: string): void;
  /** These two are for the lane's window only. */
  did(text: string): void;
  printed(output: string): void;
  /** Totals for the whole conversation. With `goesOn`, it would now make another request. */
  used(usage: { cost?: number; tokens?: number }, goesOn?: boolean): void;
  retries(isRateLimit: boolean, inMs?: number): void;
  /** `text` begins "shell: " for a command, and "edit: " for files. */
  askPermission(text: string, diff?: string): Promise<Reply>;
  askQuestions(questions: Inquiry[]): Promise<Reply>;
}
