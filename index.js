// The package's entry. Nothing here loads the addon until it is called.

import { call } from "./lib/call.js";
import { native } from "./lib/native.js";

/** @type {(name: string) => (args?: object, options?: object) => Promise<unknown>} */
const verb = (name) => (args, options) => call(name, args, options);
/** @type {(name: string) => (...args: unknown[]) => unknown} */
const helper =
  (name) =>
  (...args) =>
    native()[name](...args);

export const execute = verb("execute");
export const list = verb("list");
export const status = verb("status");
export const wait = verb("wait");
export const send = verb("send");
export const path = verb("path");
export const exec = verb("exec");
export const stop = verb("stop");
export const resume = verb("resume");
export const diff = verb("diff");
export const compare = verb("compare");
export const pick = verb("pick");
export const undo = verb("undo");
export const clean = verb("clean");
export const restore = verb("restore");
export const prune = verb("prune");
export const stats = verb("stats");
export const doctor = verb("doctor");

export const shellQuote = helper("shellQuote");
export const normalizeModels = helper("normalizeModels");
export const findDuplicates = helper("findDuplicates");
export const sanitizeName = helper("sanitizeName");
export const createWindowBaseName = helper("createWindowBaseName");
export const createWindowPlans = helper("createWindowPlans");
export const levenshtein = helper("levenshtein");
export const suggestModels = helper("suggestModels");
export const formatInvalidModelError = helper("formatInvalidModelError");
