import { expect, it } from 'vitest';
import { readRollout } from './rollouts';

it.each([
  [{ httpRoute: 'web', grpcRoutes: [{ name: 'rpc' }] }, []],
  [{ httpRoute: 'web', tcpRoutes: [{ name: 'db' }] }, ["argoproj-labs/gatewayAPI's tcpRoutes"]],
  [{ tlsRouteSelector: {} }, ["argoproj-labs/gatewayAPI's tlsRouteSelector"]],
])('says which routes of %j it cannot see', (routes, unreadableRouters) => {
  const trafficRouting = { plugins: { 'argoproj-labs/gatewayAPI': routes } };
  const object = { metadata: { name: 'shop' }, spec: { strategy: { canary: { trafficRouting } } } };
  expect(readRollout(object)).toMatchObject({ unreadableRouters });
});
