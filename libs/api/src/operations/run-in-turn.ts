import type { Context, Operation } from './operation';

const WHOLE_LOG_COST = 50_000;

/** Reads wait for a turn at the database. Commands do not: each rollout has its own line for those. */
export async function runInTurn(
  { kind, cost = 0, files }: Pick<Operation, 'kind' | 'cost' | 'files'>,
  context: Context,
  run: () => Promise<unknown>,
): Promise<unknown> {
  const { share, signal } = context;
  if (cost >= WHOLE_LOG_COST) return share.queue('scan', run);
  if (kind === 'command') return run();
  if (!files) return share.queue('query', run);
  const release = share.take('exports');
  if (signal.aborted) release();
  signal.addEventListener('abort', release);
  return pageByPage((await run()) as AsyncIterable<unknown>, context);
}

/** It holds no turn while its reader is busy with a page. */
async function* pageByPage(pages: AsyncIterable<unknown>, { share }: Context): AsyncGenerator {
  const iterator = pages[Symbol.asyncIterator]();
  try {
    for (;;) {
      const page = await share.queue('query', () => iterator.next());
      if (page.done) return;
      yield page.value;
    }
  } finally {
    await iterator.return?.();
  }
}
