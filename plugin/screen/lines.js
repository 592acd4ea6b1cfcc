// Lines for panels, and the panels that any part of the screen needs.

/** @typedef {import("./types.js").Span} Span */
/** @typedef {import("./types.js").Tone} Tone */
/** @typedef {import("./types.js").Surface} Surface */

/** In lines. More would make opencode's screen slow. */
const LONGEST_TEXT = 3000;
/** By a line's first character. @type {Record<string, Tone>} */
const DIFF_TONES = { "+": "good", "-": "bad", "@": "accent" };

/** For what does not come through the addon's `output`. @param {string} text */
export const plain = (text) => text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ");

/** @param {Tone} tone @param {string} text @returns {Span} */
export const toned = (tone, text, isBold = false) => ({ tone, text: plain(text), isBold });

/** @param {string} text @param {Tone} [tone] @returns {Span[][]} */
export const linesOf = (text, tone = "plain") =>
  text
    .replaceAll("\t", "    ")
    .split(/\r?\n/)
    .map((line) => [toned(tone, line)]);

/** @param {string} diff */
export const diffLines = (diff) =>
  diff
    .replaceAll("\t", "    ")
    .split("\n", LONGEST_TEXT)
    .map((line) => [toned(DIFF_TONES[line[0]] ?? "plain", line)]);

/** @param {string} text @param {number} most */
export const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** @param {number | null} dollars */
export const money = (dollars) => (dollars === null ? "cost unknown" : `$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`);

/** Shows a long text until the user closes it. @param {Surface} surface @param {string} title @param {string} text */
export async function showText(surface, title, text) {
  const isDiff = text.startsWith("diff --git");
  const all = text.split("\n");
  const lines = isDiff ? diffLines(text) : linesOf(text).slice(0, LONGEST_TEXT);
  if (all.length > LONGEST_TEXT) {
    lines.push([toned("muted", `${all.length - LONGEST_TEXT} more lines, which the command multi-model shows`)]);
  }
  await surface.panel({ title, lines, isWide: true });
}

/**
 * Shows a panel while `work` lasts, so that keys do not go to opencode's prompt. Undefined if the user closed that.
 * @param {Surface} surface @param {string} title @param {string} text @param {Promise<any>} work
 */
export async function meanwhile(surface, title, text, work) {
  const panel = surface.panel({ title, lines: linesOf(text, "muted") });
  const hasLeft = await Promise.race([panel.then(() => true), Promise.allSettled([work]).then(() => false)]);
  if (hasLeft) return undefined;
  surface.close();
  await panel;
  return work;
}

/** Only `y` means yes, so that a stray Enter cannot. @param {Surface} surface @param {string} title @param {string} text @param {string} label */
export async function confirm(surface, title, text, label) {
  const keys = [
    { key: "y", label, value: true },
    { key: "n", label: "no", value: false },
  ];
  return (await surface.panel({ title, lines: linesOf(text), keys })) === true;
}

/** Null for no cap, and undefined if the user gave up. @param {Surface} surface @param {string} title */
export async function askCap(surface, title) {
  for (;;) {
    const typed = (await surface.prompt(title))?.replace("$", "").trim();
    if (!typed) return typed === "" ? null : undefined;
    if (Number(typed) > 0) return Number(typed);
    surface.toast("A cap is a number above 0, such as 2.50.", "error");
  }
}
