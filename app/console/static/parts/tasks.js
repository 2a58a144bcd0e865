// Helpers for asynchronous work.

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * For tasks of which only the latest counts, such as searches. Gives a function to call as each one
 * starts. It returns that task's signal, which aborts on the next call or with any of `parents`.
 */
export function latestOnly(...parents) {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return AbortSignal.any([controller.signal, ...parents]);
  };
}
