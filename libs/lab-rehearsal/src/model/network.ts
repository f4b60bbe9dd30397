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
  const read = <T>(verb: string, perform: () => Promise<T>): Promise<T> =>
    carry({ to: 'aws', verb, writes: false }, perform);
  return {
    describeTargetGroups: (input) =>
      read('DescribeTargetGroups', () => aws.describeTargetGroups(input)),
    describeListeners: (input) => read('DescribeListeners', () => aws.describeListeners(input)),
    describeRules: (input) => read('DescribeRules', () => aws.describeRules(input)),
    describeTargetHealth: (input) =>
      read('DescribeTargetHealth', () => aws.describeTargetHealth(input)),
  };
}

type Store = EventLog & ReconcileSchedule & Documents & SharedCache;

export function carriedStore(store: Store, carry: Carry): Store {
  const ask = <T>(verb: string, perform: () => Promise<T>): Promise<T> =>
    carry({ to: 'database', verb, writes: verb === 'append' }, perform);
  return {
    read: (stream, after) => ask('read', () => store.read(stream, after)),
    append: (append) => ask('append', () => store.append(append)),
    receipt: (scope, key) => ask('receipt', () => store.receipt(scope, key)),
    feed: (after, limit) => ask('feed', () => store.feed(after, limit)),
    streams: (prefix) => ask('streams', () => store.streams(prefix)),
    wake: (streams) => ask('wake', () => store.wake(streams)),
    due: (limit) => ask('due', () => store.due(limit)),
    claim: (stream, leaseMs) => ask('claim', () => store.claim(stream, leaseMs)),
    finish: (lease, pass) => ask('finish', () => store.finish(lease, pass)),
    readMany: (reads) => ask('read', () => store.readMany(reads)),
    lastPosition: () => ask('read', () => store.lastPosition()),
    reports: (streams) => ask('report', () => store.reports(streams)),
    stamps: () => ask('report', () => store.stamps()),
    put: (value) => ask('put', () => store.put(value)),
    get: (id) => ask('get', () => store.get(id)),
    look: (key) => ask('look', () => store.look(key)),
    post: (key, seen, value) => ask('post', () => store.post(key, seen, value)),
    report: (stream) => ask('report', () => store.report(stream)),
  };
}
