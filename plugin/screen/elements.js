// The few things that are drawn. Text goes in as text, and the addon has made its control characters visible.

import { createElement, insert, setProp } from "@opentui/solid";
import { guarded } from "./guarded.js";

/** @param {string} tag @param {Record<string, unknown>} props @param {unknown} content */
function element(tag, props, content) {
  const node = createElement(tag);
  for (const [name, value] of Object.entries(props)) setProp(node, name, value);
  insert(node, content);
  return node;
}

/** Takes no room while the text is empty. @param {() => string} text @param {unknown} fg */
export const live = (text, fg) =>
  element(
    "box",
    {},
    guarded(() => (text() ? element("text", { fg }, text()) : null)),
  );

/** In columns: a dialog's text on a screen of 80. */
const NARROWEST = 70;
/** By a line's first character. @type {Record<string, string>} */
const DIFF_COLOURS = { "+": "#3fa55b", "-": "#d65a5a", "@": "#4a9fd8" };

/**
 * A long text, and the keys that scroll it.
 * @param {string} title @param {string} text @param {unknown} fg @param {number} rows
 */
export function pager(title, text, fg, rows) {
  const isDiff = text.startsWith("diff --git");
  const colours = isDiff ? DIFF_COLOURS : {};
  const wrapped = text.split("\n").reduce((sum, line) => sum + Math.ceil((line.length + 1) / NARROWEST), 0);
  const lines = text.split("\n").map((line) => element("text", { fg: colours[line[0]] ?? fg }, line || " "));
  const body = element("scrollbox", { height: Math.min(rows, wrapped) }, lines);
  const heading = element("text", { fg }, `${title} · ↑↓ scroll · esc closes`);
  const strides = Object.entries({ up: -1, k: -1, down: 1, j: 1, pageup: -rows, pagedown: rows, space: rows });
  return {
    size: isDiff ? "xlarge" : "large",
    view: element("box", { paddingLeft: 2, paddingRight: 2, paddingBottom: 1, gap: 1 }, [heading, body]),
    keys: strides.map(([key, stride]) => ({ key, run: () => body.scrollBy(stride) })),
  };
}
