/**
 * For a function that opencode or a timer calls, where a failure would be opencode's. It gives null instead.
 * @template {unknown[]} Args, Value
 * @param {(...args: Args) => Value} task @returns {(...args: Args) => Value | null}
 */
export const guarded =
  (task) =>
  (...args) => {
    try {
      return task(...args);
    } catch {
      return null;
    }
  };
