// The package's entry. Nothing here loads the addon until it is called.

import { native } from "./lib/native.js";

export * from "./lib/verbs.js";

/** @type {(name: string) => (...args: unknown[]) => unknown} */
const helper =
  (name) =>
  (...args) =>
    native()[name](...args);

export const shellQuote = helper("shellQuote");
export const normalizeModels = helper("normalizeModels");
export const findDuplicates = helper("findDuplicates");
export const sanitizeName = helper("sanitizeName");
export const createWindowBaseName = helper("createWindowBaseName");
export const createWindowPlans = helper("createWindowPlans");
export const levenshtein = helper("levenshtein");
export const suggestModels = helper("suggestModels");
export const formatInvalidModelError = helper("formatInvalidModelError");
