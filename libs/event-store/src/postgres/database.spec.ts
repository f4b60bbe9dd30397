import { expect, it } from 'vitest';
import { Database } from './database';

it('names an IPv6 host apart from its port', async () => {
  const database = new Database('postgres://ada:hunter2@[::1]:5433/sluice');
  expect(database.address).toBe('[::1]:5433/sluice');
  await database.close();
});
