import type { PodTemplate, Step } from '../events/config';
import type { Hash, Selects } from '../events/values';
import { experimentGroupOf } from '../release/experiment';
import { duration } from '../support/words';
import { displayNameOf, displayNamesOf } from './display-name';
import type { Rollout } from './state';

/** A revision's display name, with its number if another has that name too. */
export function nameOf(state: Rollout | undefined, hash: Hash): string {
  const group = experimentGroupOf(state, hash);
  if (group) return `the experiment's ${group.name} (${nameOfGroup(state, group)})`;
  const revision = state?.revisions[hash];
  if (!state || !revision) return hash;
  const name = displayNameOf(state, revision);
  const isShared = [...displayNamesOf(state)].some(
    ([other, its]) => other !== hash && its === name,
  );
  return isShared ? `${name} (revision ${revision.number})` : name;
}

/** An experiment's pods go by the revision that they are copies of. */
export function nameOfGroup(
  state: Rollout | undefined,
  { source, template }: { readonly source: Hash; readonly template: PodTemplate },
): string {
  return displayNameOf(state, { hash: source, template });
}

export function namesOf(state: Rollout | undefined, selects: Selects): string {
  return selects === 'all'
    ? 'every revision'
    : selects.map((hash) => nameOf(state, hash)).join(' and ');
}

export function describeStep(step: Step): string {
  switch (step.kind) {
    case 'setWeight':
      return `setWeight ${step.weight}`;
    case 'pause':
      return step.durationMs === undefined ? 'pause' : `pause ${duration(step.durationMs)}`;
    case 'analysis':
      return `analysis ${step.templates.map(({ name }) => name).join(', ')}`;
    case 'experiment':
      return `experiment ${step.templates.map(({ name }) => name).join(', ')}`;
    case 'setHeaderRoute':
    case 'setMirrorRoute':
      return `${step.kind} ${step.name}${step.matches.length === 0 ? ' off' : ''}`;
    case 'setCanaryScale': {
      const { scale } = step;
      if (scale === 'matchTrafficWeight') return 'setCanaryScale matchTrafficWeight';
      return 'replicas' in scale
        ? `setCanaryScale replicas ${scale.replicas}`
        : `setCanaryScale weight ${scale.weight}`;
    }
  }
}

export const OTHER_INSTALLATION =
  'another installation of Sluice, with another database, runs this rollout, so this one stands ' +
  'back; stop one of them, or give each its own SLUICE_INSTANCE_ID and namespaces';

export function describeOverdue({ config }: Rollout): string {
  return `it made no progress for ${duration(config.settings.progressDeadlineMs)}`;
}

export const PAUSED = 'the rollout is paused until it is resumed or promoted';
