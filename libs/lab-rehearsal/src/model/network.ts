import type { ReconcileSchedule, SharedCache, Documents, EventLog } from '@sluice/event-store';
import type { KindName, KubeClient } from '@sluice/kubernetes';
import type { Elbv2Client } from '@sluice/routers';

/** One request that a worker makes, and its reply. */
export interface Exchange {
  readonly to: 'kubernetes' | 'aws' | 'database';
  readonly verb: string;
  readonly writes: boolean;
  readonly kind?: KindName;
  readonly name?: string;
}

export type Carry = <T>(exchange: Exchange, perform: () => Promise<T>) => Promise<T>;

/** All that lies between a worker and what it talks to, and so all that can go wrong there. */
export interface Network {
  carry<T>(worker: Killable, exchange: Exchange, perform: () => Promise<T>): Promise<T>;
  /** The delay of each copy of a job that arrives: none if it is lost. */
  jobDelays(): readonly number[];
  /** Undefined if the watch event is lost. */
  watchDelay(): number | undefined;
  /** How far a worker's clock is from the world's. */
  skew(worker: Killable): number;
}

export interface Killable {
  readonly name: string;
  kill(): void;
}

export const JOB_DELAY_MS = 5;

export const FAULTLESS: Network = {
  carry: (_worker, _exchange, perform) => perform(),
  jobDelays: () => [JOB_DELAY_MS],
  watchDelay: () => 0,
  skew: () => 0,
};

export function carriedKube(kube: KubeClient, carry: Carry): Omit<KubeClient, 'watch'> {
  const read = (verb: string, kind: KindName): Exchange => ({
    to: 'kubernetes',
    verb,
    writes: false,
    kind,
  });
  const write = (verb: string, kind: KindName, name?: string): Exchange => ({
    to: 'kubernetes',
    verb,
    writes: true,
    kind,
    name,
  });
  return {
    now: () => carry({ to: 'kubernetes', verb: 'tell the time', writes: false }, () => kube.now()),
    get: (kind, namespace, name) => carry(read('get', kind), () => kube.get(kind, namespace, name)),
    list: (kind, namespace, labels) =>
      carry(read('list', kind), () => kube.list(kind, namespace, labels)),
    create: (kind, object) =>
      carry(write('create', kind, object.metadata.name), () => kube.create(kind, object)),
    patch: (kind, namespace, name, patch, subresource) =>
      carry(write('patch', kind, name), () =>
        kube.patch(kind, namespace, name, patch, subresource),
      ),
    delete: (kind, namespace, name, options) =>
      carry(write('delete', kind, name), () => kube.delete(kind, namespace, name, options)),
    evict: (namespace, name, options) =>
      carry((options?.dryRun ? read : write)('evict', 'Pod', name), () =>
        kube.evict(namespace, name, options),
      ),
  };
}

export function carriedElbv2(aws: Elbv2Client, carry: Carry): Elbv2Client {
  return carried(aws, carry, (method) => ({
    to: 'aws',
    verb: method.replace('describe', 'Describe'),
    writes: false,
  }));
}

type Store = EventLog & ReconcileSchedule & Documents & SharedCache;

/** What a transcript calls these. Any other method goes by its own name. */
const STORE_VERBS: Readonly<Record<string, string>> = {
  readMany: 'read',
  lastPosition: 'read',
  reports: 'report',
  stamps: 'report',
};

export function carriedStore(store: Store, carry: Carry): Store {
  return carried(store, carry, (method) => ({
    to: 'database',
    verb: STORE_VERBS[method] ?? method,
    writes: method === 'append',
  }));
}

/** `port`, with each call of a method sent through `carry`. All of its methods must be async. */
function carried<Port extends object>(
  port: Port,
  carry: Carry,
  exchangeOf: (method: string) => Exchange,
): Port {
  return new Proxy(port, {
    get(_port, name: string) {
      const member: unknown = Reflect.get(port, name);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]): Promise<unknown> =>
        carry(exchangeOf(name), () => member.apply(port, args) as Promise<unknown>);
    },
  });
}
