import { request } from 'graphql-request';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { ADMIN_TOKEN, TestApi } from './testing/test-api';

let api;
beforeAll(async () => void (api = await TestApi.start()));
afterAll(() => api.stop());

const grants = [{ role: 'admin', namespace: 'ours' }];
const issue = (name, by?) => api.client(by?.secret).issueToken({ name, grants });
const works = ({ secret }) =>
  api
    .client(secret)
    .whoami()
    .then(Boolean, ({ problem }) => problem.status);
const states = ({ issued }) =>
  issued.map(({ name, revoked }) => `${name} ${revoked ? 'revoked' : 'live'}`);

/** Runs `between` just before the next append of this type. */
function before(type, between) {
  const append = api.log.append.bind(api.log);
  const spy = vi.spyOn(api.log, 'append').mockImplementation(async (wanted) => {
    if (wanted.events[0].type !== type) return append(wanted);
    spy.mockRestore();
    await between();
    return append(wanted);
  });
  onTestFinished(() => spy.mockRestore());
}

it('a revocation names all that a token has issued, and ends them only if asked', async () => {
  const [leaked, namesake] = [await issue('leaked'), await issue('leaked')];
  const child = await issue('child', leaked);
  const [grandchild, other] = [await issue('grandchild', child), await issue('other', namesake)];
  await api.client().revokeToken(child.id);

  const reply = await api.client().revokeToken(leaked.id);
  expect(states(reply)).toEqual(['child revoked', 'grandchild live']);
  expect([await works(leaked), await works(grandchild)]).toEqual([401, true]);

  const { revokeToken } = await request(
    `${api.url}/graphql`,
    `mutation { revokeToken(id: "${leaked.id}", revokeIssued: true, reason: "a leak") {
      ... on Token { issued { name revoked } }
    } }`,
    {},
    { authorization: `Bearer ${ADMIN_TOKEN}` },
  );
  expect(states(revokeToken)).toEqual(['child revoked', 'grandchild revoked']);
  expect([await works(grandchild), await works(other)]).toEqual([401, true]);
  expect((await api.client().audit({ type: 'TokenRevoked' })).items).toMatchObject([
    { stream: `@token/${grandchild.id}`, actor: 'admin', reason: 'a leak' },
    { stream: `@token/${leaked.id}` },
    { stream: `@token/${child.id}` },
  ]);
});

it('tells whoever gives a name or a whole token where its id is', async () => {
  const { name, secret } = await issue('leaked');
  for (const id of [name, secret])
    await expect(api.client().revokeToken(id)).rejects.toThrow('12 characters that follow sluice_');
});

it('a token that is being issued when its issuer is revoked is never handed out', async () => {
  const leaked = await issue('leaked');
  before('TokenIssued', () => api.client().revokeToken(leaked.id, { revokeIssued: true }));
  await expect(issue('late', leaked)).rejects.toThrow('the token has been revoked');
  expect(states(await api.client().revokeToken(leaked.id))).toEqual(['late revoked']);
});

it('a token that is issued while its chain is being revoked is revoked too', async () => {
  const leaked = await issue('leaked');
  const child = await issue('child', leaked);
  await api.client().revokeToken(leaked.id);
  // The first is the repeated revocation of the leaked one, and the second the child's.
  before('TokenRevoked', () => before('TokenRevoked', () => issue('late', child)));
  const reply = await api.client().revokeToken(leaked.id, { revokeIssued: true });
  expect(states(reply)).toEqual(['child revoked', 'late revoked']);
});
