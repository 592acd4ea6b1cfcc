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
