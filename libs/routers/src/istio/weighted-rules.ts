import { same } from '@sluice/domain';
import { Unfit } from '../route';
import type { IstioRouter } from './manifest';
import type { Rule } from './objects';

export const PROTOCOLS = ['http', 'tls', 'tcp'] as const;
export type Protocol = (typeof PROTOCOLS)[number];
export type Rules = Readonly<Record<Protocol, readonly Rule[]>>;

interface Wanted {
  readonly description: string;
  fits(rule: Rule): boolean;
}

/** The routes that carry a rollout's weights, picked as Argo Rollouts picks them. */
export function weightedRules(
  router: IstioRouter,
  rules: Rules,
  splits: (rule: Rule) => boolean,
): Rule[] {
  const unfit = (lack: string): Unfit =>
    new Unfit(`VirtualService ${router.virtualService} ${lack}`);
  const wanted = wantedBy(router);
  const picked = PROTOCOLS.flatMap((protocol) => {
    const all = rules[protocol];
    if (all.length === 0) return [];
    if (wanted[protocol].length === 0) {
      const usual = all.length === 1 ? all : all.filter(({ name }) => !name);
      return usual.slice(0, 1).filter(splits);
    }
    return wanted[protocol].flatMap(({ description, fits }) => {
      const found = all.filter(fits);
      if (found.length === 0) throw unfit(`has no ${description}`);
      if (!found.every(splits)) throw unfit(`needs ${BOTH} in its ${description}`);
      return found;
    });
  });
  if (picked.length === 0) throw unfit(`needs ${BOTH} in one route, named in the Rollout`);
  return picked;
}

const BOTH = 'the stable and the canary destination';

function wantedBy({ routes, tlsRoutes, tcpRoutes }: IstioRouter): Record<Protocol, Wanted[]> {
  const onPort = ({ match = [] }: Rule, port = 0): boolean =>
    match.length === 0 ? port === 0 : match.every((each) => (each.port ?? 0) === port);
  const hostsOf = ({ match = [] }: Rule): string[] =>
    match.flatMap(({ sniHosts = [] }) => sniHosts);
  const sorted = (hosts: readonly string[]): string[] => [...new Set(hosts)].sort();
  return {
    http: routes.map((name) => ({
      description: `HTTP route ${name}`,
      fits: (rule) => rule.name === name,
    })),
    tls: tlsRoutes.map(({ port, sniHosts }) => ({
      description: `TLS route for ${sniHosts.join(', ') || 'no host'} on port ${port ?? 'any'}`,
      fits: (rule) => onPort(rule, port) && same(sorted(hostsOf(rule)), sorted(sniHosts)),
    })),
    tcp: tcpRoutes.map(({ port }) => ({
      description: `TCP route on port ${port ?? 'any'}`,
      fits: (rule) => onPort(rule, port),
    })),
  };
}
