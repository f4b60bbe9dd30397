import type { RolloutId } from '../events/values';

/** How people name the cluster that everything means when it names none. */
export const DEFAULT_CLUSTER = 'default';

/** A cluster's name as an id has it. */
export function inCluster(name: string | undefined): Pick<RolloutId, 'cluster'> {
  return name === undefined || name === DEFAULT_CLUSTER ? {} : { cluster: name };
}

/** `shop`, or `eu:shop` outside the default cluster. */
export function formatNamespace({ cluster, namespace }: Omit<RolloutId, 'name'>): string {
  return cluster === undefined ? namespace : `${cluster}:${namespace}`;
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
