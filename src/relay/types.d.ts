/** What the relay is told of its lane. */
export interface Brief {
  title: string;
  id: string;
  adapter: string;
  /** The agent's program, behind the sandbox where there is one. */
  command: string[];
  model: string | null;
  variant: string | null;
  instructions: string | null;
  approves: boolean;
  /** The file with the task, unless the lane has had it. */
  prompt: string | null;
  attachments: Attachment[];
  files: { report: string; answer: string; reply: string; inbox: string };
  meter: string;
  window: string;
  record: string;
}

export interface Attachment {
  file: string;
  name: string;
  mime: string;
}

export interface Inquiry {
  text: string;
  choices: string[];
}

/** Neither a reason nor answers means no. */
export interface Reply {
  isAllowed: boolean;
  reason?: string;
  answers?: string[];
}

/** Totals for the whole conversation. */
export interface Usage {
  cost?: number;
  tokens?: number;
}

/** What an adapter is given for one turn. It resolves as the turn ends, and throws if that failed. */
export interface Turn {
  brief: Brief;
  text: string;
  /** Images and PDFs. Text files are in `text` already. */
  attachments: Attachment[];
  /** The agent's own id for the conversation, after the first turn. */
  conversation?: string;
  /** The dollars left under the cap on cost. */
  budget?: number;
  /** What earlier turns used. */
  before: Usage;
  /** Starts the agent's program, and gives the JSON objects that it prints. */
  start(args: string[]): { send(message: object): void; messages: AsyncIterable<any> };
  /** The agent has the message, and could resume this conversation. */
  began(conversation: string): void;
  said(text: string, model?: string): void;
  /** For the lane's window only. */
  did(text: string): void;
  used(usage: Usage): void;
  retries(isRateLimit: boolean, inMs?: number): void;
  metBudget(): void;
  askPermission(text: string): Promise<Reply>;
  askQuestions(questions: Inquiry[]): Promise<Reply>;
}
