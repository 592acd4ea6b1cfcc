// opencode supplies these to a plugin's screen half. A copy of our own would not repaint.

declare module "@opentui/solid" {
  export function createElement(tag: string): any;
  export function insert(parent: unknown, child: unknown): void;
  export function setProp(node: unknown, name: string, value: unknown): void;
}

declare module "solid-js" {
  export function onCleanup(undo: () => void): void;
  export function createSignal<Value>(initial: Value): [() => Value, (next: Value) => void];
}
