// The plugin's screen half, for both versions of opencode: 2 calls `setup`, 1 calls `tui`.
// Its parts are loaded late, so that no fault in them can reach opencode's own screen.

/** @param {() => Promise<{ start(host: any): Promise<() => void> }>} load */
const starting = (load) => (/** @type {unknown} */ host) =>
  load()
    .then(({ start }) => start(host))
    .catch(() => undefined);

export default {
  id: "opencode-multi-model",
  setup: starting(() => import("./screen/opencode2.js")),
  tui: starting(() => import("./screen/opencode1.js")),
};
