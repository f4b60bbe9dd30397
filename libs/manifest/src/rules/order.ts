// What files that are read together say of the order of releases.
import { findCycle, formatRolloutId, type Gate, type RolloutId } from '@sluice/domain';
import { GATES } from '../annotations';
import type { ManifestDocument } from '../documents';
import type { Input } from '../input';
import type { ManifestRollout } from '../read-rollout';
import { cycleIn, describeCycle, unknownMembers } from '../trains/members';
import type { ManifestTrain } from '../trains/read-train';

type Placed<Read> = Read & { readonly document: ManifestDocument };

/** A file does not say which clusters it goes to, so a Rollout stands for its name in each. */
export function checkOrder(
  rollouts: readonly Placed<ManifestRollout>[],
  trains: readonly Placed<ManifestTrain>[],
  input: Input,
): void {
  const idOf = ({ document, name }: Placed<ManifestRollout>): RolloutId => ({
    namespace: input.namespaceOf(document),
    name,
  });
  const byName = new Map(rollouts.map((each) => [formatRolloutId(idOf(each)), each]));
  const gatesOf = ({ namespace, name }: RolloutId): readonly Gate[] =>
    byName.get(formatRolloutId({ namespace, name }))?.spec.settings.gates ?? [];

  const cycle = findCycle(rollouts.map(idOf), gatesOf);
  const culprit = cycle && byName.get(cycle[0]?.replace(/^.*:/, '') ?? '');
  if (culprit)
    input
      .reportOn(culprit.document)
      .error(['metadata', 'annotations', GATES], describeCycle(cycle));
  for (const { document, spec } of cycle ? [] : trains)
    for (const { path, message } of cycleIn(spec, gatesOf))
      input.reportOn(document).error(path, message);
}

/** For where no server can be asked. */
export function checkMembers(trains: readonly Placed<ManifestTrain>[], input: Input): void {
  const rollouts = input.documents.filter(({ kind }) => kind === 'Rollout');
  const isKnown = ({ namespace, name }: RolloutId): boolean =>
    rollouts.some(
      (each) =>
        each.name === name && (input.isUnplaced(each) || input.namespaceOf(each) === namespace),
    );
  for (const { document, spec } of trains) {
    const report = input.reportOn(document);
    if (rollouts.length === 0)
      report.warn(['spec', 'stages'], 'its rollouts are not checked: lint their manifests with it');
    else
      for (const { path, message } of unknownMembers(spec, isKnown, 'in these files'))
        report.error(path, message);
  }
}
