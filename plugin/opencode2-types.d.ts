type Transform<Editor> = (change: (editor: Editor) => void) => Promise<unknown>;
type Hook<Event> = (name: string, listener: (event: Event) => unknown) => Promise<unknown>;
type Target = { sessionID: string };

/** The part of opencode's plugin context that is used. */
export interface Host {
  location: { directory: string };
  model: { list(): Promise<{ data: { providerID: string; id: string }[] }> };
  tool: { transform: Transform<{ add(tool: object): void }> };
  command: { transform: Transform<{ add(command: object): void }> };
  session: {
    get(target: Target): Promise<{ parentID?: string; model?: object }>;
    switchModel(input: Target & { model: object }): Promise<unknown>;
    prompt(input: object): Promise<unknown>;
    hook: Hook<Target>;
  };
  permission: { assert(request: object): Promise<void>; hook: Hook<{ action: string; effect: string }> };
  shell: { hook: Hook<{ env: Record<string, string | undefined> }> };
}

export interface ToolCall {
  id: string;
  sessionID: string;
  messageID: string;
  agent: string;
  signal: AbortSignal;
  progress(metadata: object): Promise<void>;
}
