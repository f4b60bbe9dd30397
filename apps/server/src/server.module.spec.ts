import 'reflect-metadata';
import { createHttpServer } from '@sluice/api';
import { Database } from '@sluice/event-store';
import { Saga } from '@sluice/saga';
import { devNull } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { afterEach, expect, it, vi } from 'vitest';
import { createLogger, nestLogger, Outage } from './logging';
import { BullQueue } from './queue/job-queue';
import { ServerModule } from './server.module';
import { readSettings } from './settings';

afterEach(() => vi.restoreAllMocks());

/** With no database and no cluster. */
async function create(SLUICE_ROLES) {
  const DATABASE_URL = 'postgres://nobody@/none?host=/nonexistent';
  const settings = readSettings({ DATABASE_URL, KUBECONFIG: devNull, SLUICE_ROLES });
  const logger = createLogger('silent');
  const outage = new Outage(logger, 'the database');
  const root = ServerModule.forRoot(settings, logger, new Database(DATABASE_URL), outage);
  const open = vi.spyOn(BullQueue.prototype, 'open').mockResolvedValue();
  return { open, app: await createHttpServer(root, nestLogger(logger)) };
}

it('in the api role, opens the queue only once the port is bound, and takes no jobs', async () => {
  const { app, open } = await create('api');
  await app.init();
  expect(open).not.toHaveBeenCalled();
  await app.listen(0, '127.0.0.1');
  expect(open.mock.calls).toEqual([[]]);
  await app.close();
});

it('in the worker role, connects to the queue first, but takes jobs only once the port is bound', async () => {
  const { app, open } = await create('worker');
  await app.init();
  const begin = vi.fn();
  await Promise.race([open.mock.calls[0][0].mayBegin.then(begin), setImmediate()]);
  expect(begin).not.toHaveBeenCalled();
  await app.listen(0, '127.0.0.1');
  expect(begin).toHaveBeenCalled();
  expect(open).toHaveBeenCalledOnce();
  await app.close();
});

it('stops listening while a pass finishes, and closes the queue only after that', async () => {
  let finish;
  vi.spyOn(Saga.prototype, 'work').mockReturnValue(new Promise((resolve) => (finish = resolve)));
  const close = vi.spyOn(BullQueue.prototype, 'close');
  const { app, open } = await create('api,worker');
  await app.listen(0, '127.0.0.1');
  void open.mock.calls[0][0].handle('n/a');
  const closed = app.close();
  await vi.waitFor(() => expect(app.getHttpServer().listening).toBe(false));
  expect(close).not.toHaveBeenCalled();
  finish(undefined);
  await closed;
  expect(close).toHaveBeenCalledOnce();
});
