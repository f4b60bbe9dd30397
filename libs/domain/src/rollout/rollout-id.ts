import type { RolloutId } from '../events/values';

/** `namespace/name`: how people write a rollout, and the name of its event stream. */
export function formatRolloutId({ namespace, name }: RolloutId): string {
  return `${namespace}/${name}`;
}

/** Other streams begin with a character that no namespace has. */
export function isRolloutStream(stream: string): boolean {
  return !stream.startsWith('@');
}

export function parseRolloutId(text: string): RolloutId {
  const [namespace, name, ...rest] = text.split('/');
  if (!namespace || !name || rest.length > 0) throw new Error(`not a rollout id: ${text}`);
  return { namespace, name };
}
