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

/** In columns, with their padding. */
const WIDTHS = { large: 88, xlarge: 116 };

/** @typedef {import("./types.js").Span} Span */
/** @typedef {Record<import("./types.js").Tone, unknown>} Colours */

/** @param {Span[]} line */
const lengthOf = (line) => line.reduce((sum, span) => sum + (typeof span === "string" ? span : span.text).length, 0);

/** @param {Span[]} line @param {Colours} colours */
function drawLine(line, colours) {
  const spans = line.map((span) =>
    typeof span === "string"
      ? span
      : element("span", { style: { fg: colours[span.tone], bold: span.isBold } }, span.text),
  );
  return element("text", { fg: colours.plain, flexShrink: 0 }, lengthOf(line) > 0 ? spans : " ");
}

/**
 * A panel's view, and the keys to bind while it is open.
 * @template Value
 * @param {import("./types.js").Panel<Value>} panel @param {Colours} colours
 * @param {{ columns: number, rows: number }} room @param {(value: Value) => void} choose
 */
export function drawPanel({ title, lines, keys = [], isWide }, colours, room, choose) {
  const size = isWide ? "xlarge" : "large";
  const columns = Math.min(WIDTHS[size], room.columns - 2) - 6;
  // Lines break between words, so a long one takes a little more than its length.
  const needed = lines.reduce(
    (sum, line) => sum + (lengthOf(line) > columns ? Math.ceil(lengthOf(line) / (columns - 8)) : 1),
    0,
  );
  const rows = Math.max(3, room.rows - Math.ceil(keys.length / 5));

  /** @param {string} key @param {string} label */
  const hint = (key, label) =>
    drawLine(
      [
        { text: key, tone: "accent", isBold: true },
        { text: ` ${label}`, tone: "muted" },
      ],
      colours,
    );
  const hints = keys.map(({ key, label }) => hint(key === "return" ? "enter" : key, label));
  if (needed > rows) hints.push(hint("↑↓", "scroll"));

  const heading = element("box", { flexDirection: "row", justifyContent: "space-between" }, [
    drawLine([{ text: title, tone: "plain", isBold: true }], colours),
    drawLine([{ text: "esc", tone: "muted" }], colours),
  ]);
  const drawn = lines.map((line) => drawLine(line, colours));
  const body = needed > rows ? element("scrollbox", { height: rows }, drawn) : element("box", {}, drawn);
  const footer = element("box", { flexDirection: "row", flexWrap: "wrap", columnGap: 3 }, hints);

  const strides = Object.entries({ up: -1, down: 1, pageup: -rows, pagedown: rows, space: rows });
  return {
    size,
    view: element("box", { paddingLeft: 2, paddingRight: 2, paddingBottom: 1, gap: 1 }, [heading, body, footer]),
    bindings: [
      ...strides.map(([key, stride]) => ({ key, run: () => body.scrollBy?.(stride) })),
      ...keys.map(({ key, value }) => ({ key, run: () => choose(value) })),
    ],
  };
}
