import { DEFAULT_CLUSTER, type RolloutId } from '@sluice/domain';
import { dnsLabel, dnsName } from '@sluice/manifest-core';
import { z } from 'zod';

type Part = keyof RolloutId;

/** `[cluster:]namespace/name`. A part that is `*` is left out. Undefined if it is not of that form. */
export function parsePattern(text: string): Partial<Record<Part, string>> | undefined {
  const [, cluster = DEFAULT_CLUSTER, namespace, name] =
    /^(?:([^:/]+):)?([^:/]+)\/([^:/]+)$/.exec(text) ?? [];
  const parts = Object.entries({ cluster, namespace, name }).filter(([, part]) => part !== '*');
  const areNames = parts.every(
    ([key, part]) => (key === 'name' ? dnsName() : dnsLabel).safeParse(part).success,
  );
  return areNames ? Object.fromEntries(parts) : undefined;
}

/** In which only these parts may be `*`. */
export function rolloutPattern(...wild: readonly Part[]): z.ZodString {
  const rest = (['cluster', 'namespace', 'name'] as const).filter((part) => !wild.includes(part));
  const hint = wild.length > 0 ? `, and its ${wild.join(' or ')} may be *` : '';
  return z
    .string()
    .refine(
      (text) => !!parsePattern(text) && rest.every((part) => parsePattern(text)?.[part]),
      `must name a rollout, as in shop/web or eu:shop/web${hint}`,
    );
}
