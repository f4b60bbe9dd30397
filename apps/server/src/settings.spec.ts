import { expect, it } from 'vitest';
import { readSettings } from './settings';

const DATABASE_URL = 'postgres://ada:hunter2@db/sluice';

it('runs both roles on the usual port by default, and takes empty for unset', () => {
  expect(readSettings({ DATABASE_URL, REDIS_URL: '' })).toMatchObject({
    DATABASE_URL,
    SLUICE_HOST: '127.0.0.1',
    SLUICE_PORT: 7466,
    SLUICE_ROLES: ['api', 'worker'],
    SLUICE_LOG_LEVEL: 'info',
  });
});

it("takes libpq's URL for a Unix socket", () => {
  const url = 'postgresql://ada@/sluice?host=/run/postgresql';
  expect(readSettings({ DATABASE_URL: url }).DATABASE_URL).toBe(url);
});

it('takes an allowed IPv6 address in any spelling', () => {
  const SLUICE_ALLOWED_HOSTS = 'FD00:0:0::01,[fd00::2],10.0.0.1,*.a.test';
  expect(readSettings({ DATABASE_URL, SLUICE_ALLOWED_HOSTS })).toMatchObject({
    SLUICE_ALLOWED_HOSTS: ['fd00::1', 'fd00::2', '10.0.0.1', '*.a.test'],
  });
});

it.each([
  ['DATABASE_URL', ''],
  ['DATABASE_URL', 'mysql://ada:hunter2@db/sluice'],
  ['DATABASE_URL', 'postgres://ada:12/hunter2@db/sluice'],
  ['REDIS_URL', 'http://:hunter2@cache'],
  ['SLUICE_PORT', '70000'],
  ['SLUICE_PORT', 'hunter2'],
  ['SLUICE_ROLES', 'api,hunter2'],
  ['SLUICE_LOG_LEVEL', 'hunter2'],
  ['AWS_ENDPOINT_URL', 'hunter2'],
])('names %s when it is "%s", without repeating the value', (name, value) => {
  const read = () => readSettings({ DATABASE_URL, [name]: value });
  expect(read).toThrow(new RegExp(`^${name} must be`));
  expect(read).not.toThrow('hunter2');
});
