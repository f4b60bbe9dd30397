import type { RolloutId } from '../events/values';

/** How people name the cluster that everything means when it names none. */
export const DEFAULT_CLUSTER = 'default';

/** In a grant or a filter. */
export const EVERY_CLUSTER = '*';

/** A namespace of one cluster. */
export type Place = Omit<RolloutId, 'name'>;

/** Whether a grant's or a filter's cluster takes in that of an id. */
export function coversCluster(wanted: string | undefined, cluster: string | undefined): boolean {
  return wanted === EVERY_CLUSTER || (wanted ?? DEFAULT_CLUSTER) === (cluster ?? DEFAULT_CLUSTER);
}

/** A cluster's name as an id has it. */
export function inCluster(name: string | undefined): Pick<RolloutId, 'cluster'> {
  return name === undefined || name === DEFAULT_CLUSTER ? {} : { cluster: name };
}

/** `shop`, or `eu:shop` outside the default cluster. */
export function formatNamespace({ cluster, namespace }: Place): string {
  return cluster === undefined ? namespace : `${cluster}:${namespace}`;
}

export function parseNamespace(text: string): Place {
  const [namespace = '', cluster] = text.split(':').reverse();
  return { ...inCluster(cluster), namespace };
}

/** `shop/web` or `eu:shop/web`: how people write a rollout, and the name of its event stream. */
export function formatRolloutId(id: RolloutId): string {
  return `${formatNamespace(id)}/${id.name}`;
}

/** Other streams begin with a character that no namespace has. */
export function isRolloutStream(stream: string): boolean {
  return !stream.startsWith('@');
}

export function parseRolloutId(text: string): RolloutId {
  const [, cluster, namespace, name] = /^(?:([^:/]+):)?([^:/]+)\/([^/]+)$/.exec(text) ?? [];
  if (!namespace || !name) throw new Error(`not a rollout id: ${text}`);
  return { ...inCluster(cluster), namespace, name };
}

/** Where the operator lists the namespaces that Sluice may touch in a cluster. */
export function namespaceListOf({ cluster }: Pick<RolloutId, 'cluster'>): string {
  return cluster === undefined ? 'SLUICE_NAMESPACES' : `the namespaces of cluster ${cluster}`;
}
