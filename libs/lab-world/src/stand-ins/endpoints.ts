import type { Labels } from '@sluice/domain';
import type { EndpointSlice } from '@sluice/kubernetes';
import { lagged } from '../support/clock';
import { entry, sameJson } from '../support/json';
import { hasLabels } from '../support/objects';
import type { Mirror } from './mirror';
import { laneName, type Lane, type Pool } from './router';
import type { Surroundings } from './surroundings';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export interface Endpoint {
  readonly address: string;
  readonly pod: string;
  readonly ready: boolean;
}

export function serviceOf(slice: EndpointSlice | undefined): string | undefined {
  return slice?.metadata.labels?.[SERVICE_NAME_LABEL];
}

export function endpointsOf(mirror: Mirror, service: string): Endpoint[] {
  const found: Endpoint[] = [];
  for (const slice of mirror.all('EndpointSlice')) {
    if (serviceOf(slice) !== service) continue;
    for (const { addresses, conditions, targetRef } of slice.endpoints ?? []) {
      const ready = conditions?.ready !== false;
      found.push({ address: addresses[0] ?? '', pod: targetRef?.name ?? '', ready });
    }
  }
  return found;
}

interface Member {
  readonly address: string;
  readonly labels: Labels | undefined;
}

interface Followed {
  sent: readonly Member[];
  inForce: readonly Member[];
  readonly send: (members: readonly Member[]) => void;
}

/** The ready endpoints of Services as a proxy knows them, `targetPropagation` late. */
export class ProxyEndpoints {
  private readonly services = new Map<string, Followed>();

  constructor(private readonly world: Surroundings) {
    world.mirror.on('EndpointSlice', (now, before) => this.refresh(serviceOf(now ?? before) ?? ''));
    world.mirror.on('Pod', (now, before) => {
      if (!now || !before || sameJson(now.metadata.labels, before.metadata.labels)) return;
      for (const service of this.services.keys()) this.refresh(service);
    });
  }

  /** `subset` gives the labels that narrow the Service, or undefined for a subset that is unknown. */
  pool(router: string, lane: Lane, subset: () => Labels | undefined = () => EVERY_POD): Pool {
    const followed = this.follow(lane.service);
    let known: { members: readonly Member[]; labels?: Labels; targets: string[] } | undefined;
    return {
      id: poolId(router, lane),
      lane,
      get targets() {
        const labels = subset();
        if (known?.members !== followed.inForce || known.labels !== labels) {
          const members = followed.inForce.filter((m) => labels && hasLabels(m.labels, labels));
          known = { members: followed.inForce, labels, targets: members.map((m) => m.address) };
        }
        return known.targets;
      },
    };
  }

  /** Only Services that some route names are followed. A proxy knew of them before the route. */
  private follow(service: string): Followed {
    return entry(this.services, service, () => {
      const { clock } = this.world;
      const members = this.members(service);
      const followed: Followed = {
        sent: members,
        inForce: members,
        send: lagged(
          clock,
          () => this.world.settings.targetPropagation,
          (arrived) => {
            followed.inForce = arrived;
            this.world.changed(() => `proxies know ${arrived.length} endpoints of ${service}`);
          },
        ),
      };
      return followed;
    });
  }

  private refresh(service: string): void {
    const followed = this.services.get(service);
    if (!followed) return;
    const members = this.members(service);
    if (sameJson(members, followed.sent)) return;
    followed.sent = members;
    followed.send(members);
  }

  private members(service: string): Member[] {
    const { mirror } = this.world;
    return endpointsOf(mirror, service)
      .filter(({ ready }) => ready)
      .map(({ address, pod }) => ({ address, labels: mirror.get('Pod', pod)?.metadata.labels }));
  }
}

const EVERY_POD: Labels = {};

export const poolId = (router: string, lane: Lane): string => `${router}:${laneName(lane)}`;
