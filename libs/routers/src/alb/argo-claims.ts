import { without, type Labels } from '@sluice/domain';

const CLAIMS = 'rollouts.argoproj.io/managed-alb-annotations';
/** The older form: `rollout:annotation`, with commas. */
const FORMER_CLAIMS = 'rollouts.argoproj.io/managed-alb-actions';

/**
 * The merge patch that takes a rollout off Argo's lists on an Ingress. Argo resets the actions that
 * it has listed for a rollout which it cannot see.
 */
export function withoutArgoClaims(
  annotations: Labels = {},
  rollout: string,
): Record<string, string | null> {
  const patch: Record<string, string | null> = {};
  const claims = claimsIn(annotations[CLAIMS]);
  if (Object.hasOwn(claims, rollout))
    patch[CLAIMS] =
      Object.keys(claims).length > 1 ? JSON.stringify(without(claims, rollout)) : null;
  const former = annotations[FORMER_CLAIMS]?.split(',') ?? [];
  const others = former.filter((claim) => !claim.startsWith(`${rollout}:`));
  if (others.length < former.length) patch[FORMER_CLAIMS] = others.join() || null;
  return patch;
}

/** Argo does nothing with a list that it cannot read. */
function claimsIn(text = '{}'): Readonly<Record<string, unknown>> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}
