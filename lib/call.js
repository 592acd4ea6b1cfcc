// Turns the addon's callback into a promise.

import { resolve as resolvePath } from "node:path";
import { native } from "./native.js";

/** Null means absent, and half a surrogate pair is not text. @param {unknown} value */
export const toJson = (value) =>
  JSON.stringify(value, (_, item) => (typeof item === "string" ? item.toWellFormed() : (item ?? undefined)));

/**
 * @param {string} verb
 * @param {object | null} [args]
 * @param {import("../index.js").Options | null} [options]
 * @returns {Promise<any>}
 */
export async function call(verb, args, options) {
  const { cwd, env, signal, onCommand, onProgress, ...rest } = options ?? {};
  const addon = native();
  const settings = {
    ...rest,
    cwd: resolvePath(cwd ?? "."),
    env: { ...(env ?? process.env) },
    aborted: signal?.aborted,
  };
  /** @type {Record<string, ((value: any) => unknown) | undefined>} */
  const listeners = { command: onCommand, progress: onProgress };

  /** @type {{ cancel(): void }} */
  let handle;
  const cancel = () => handle.cancel();
  const done = new Promise((resolve, reject) => {
    listeners.done = resolve;
    // A listener's failure must reach neither the work nor the host.
    /** @type {(event: string, json: string) => Promise<unknown>} */
    const tell = async (event, json) => listeners[event]?.(JSON.parse(json));
    /** @type {(event: string, json: string) => void} */
    const emit = (event, json) => void tell(event, json).catch(() => {});
    try {
      handle = addon.start(verb, toJson(args ?? {}), toJson(settings), emit);
      signal?.addEventListener("abort", cancel);
    } catch (error) {
      reject(new TypeError(/** @type {Error} */ (error).message));
    }
  });
  return done.finally(() => signal?.removeEventListener("abort", cancel));
}

/** @type {(name: string) => (args?: object, options?: object) => Promise<unknown>} */
export const verb = (name) => (args, options) => call(name, args, options);
