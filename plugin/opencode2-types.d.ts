type Transform<Editor> = (change: (editor: Editor) => void) => Promise<unknown>;
type Hook<Event> = (name: string, listener: (event: Event) => unknown) => Promise<unknown>;

/** The part of opencode's plugin context that is used. */
export interface Host {
  location: { directory: string };
  model: { list(): Promise<{ data: { providerID: string; id: string }[] }> };
  tool: { transform: Transform<{ add(tool: object): void }> };
  command: { transform: Transform<{ add(command: object): void }> };
  rpc: {
    register(
      definition: object,
      handlers: object,
    ): Promise<{ events: { emit(name: string, data: object): Promise<void> } }>;
  };
  session: { prompt(input: object): Promise<unknown> };
  permission: { assert(request: object): Promise<void>; hook: Hook<{ action: string; effect: string }> };
}

export interface ToolCall {
  id: string;
  sessionID: string;
  messageID: string;
  agent: string;
  signal: AbortSignal;
  progress(metadata: object): Promise<void>;
}
