/**
 * Runs `work` once at a time. Those who call while it runs share the next run, so a result is never
 * older than its call.
 */
export function coalesced<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let underWay: Promise<unknown> = Promise.resolve();
  let queued: Promise<Result> | undefined;
  const start = (): Promise<Result> => {
    queued = undefined;
    const run = work();
    underWay = run;
    return run;
  };
  return () => (queued ??= underWay.then(start, start));
}
