import { formatRolloutId, parseRolloutId, type TrainSpec } from '@sluice/domain';
import {
  checkDistinct,
  dnsLabel,
  duration,
  fields,
  objectMetadata,
  optionalString,
  parseDuration,
  type Named,
  type Report,
} from '@sluice/manifest-core';
import { z } from 'zod';
import { toImagePolicy } from '../image-policy';
import { LIMITS } from '../limits';
import { validate } from '../schema/validate';
import { stageGates, toGates } from './gates';
import { rolloutPattern } from './rollout-pattern';

export interface ManifestTrain {
  readonly name: string;
  readonly spec: TrainSpec;
}

const stage = fields({
  name: dnsLabel,
  rollouts: z.array(rolloutPattern()).min(1, 'must name a rollout'),
  gates: stageGates.optional(),
});

const imagePolicy = fields({
  repository: z.string(),
  semver: optionalString,
  digest: optionalString,
  allowTags: optionalString,
  ignoreTags: optionalString,
});

const schema = fields({
  apiVersion: z.literal('sluice/v1'),
  kind: z.literal('Train'),
  metadata: fields({
    ...objectMetadata,
    name: dnsLabel,
    namespace: z.never('a train has no namespace; each of its rollouts names its own').optional(),
  }),
  spec: fields({
    stages: z
      .array(stage)
      .min(1, 'must have a stage')
      .max(LIMITS.stages, `must have at most ${LIMITS.stages} stages`),
    onFailure: z.enum(['rollback', 'hold']).optional(),
    onNewRun: z.enum(['supersede', 'queue']).optional(),
    gitTimeout: duration.optional(),
    images: z.array(imagePolicy).max(LIMITS.members).optional(),
  }),
});

export function checkTrain(object: unknown, report: Report): ManifestTrain | undefined {
  const { whole } = validate(schema, object, report);
  if (!whole) return undefined;
  const {
    onFailure = 'rollback',
    onNewRun = 'supersede',
    gitTimeout = '1h',
    images = [],
  } = whole.spec;
  const stages = whole.spec.stages.map(({ name, rollouts, gates = [] }, index) => ({
    name,
    rollouts: rollouts.map(parseRolloutId),
    gates: toGates(gates, ['spec', 'stages', index, 'gates'], report),
  }));
  const names = stages.map(({ name }, index): Named => [['spec', 'stages', index, 'name'], name]);
  checkDistinct(names, 'each stage needs its own name', report);
  const members = stages.flatMap(({ rollouts }, index) =>
    rollouts.map((id, at): Named => [
      ['spec', 'stages', index, 'rollouts', at],
      formatRolloutId(id),
    ]),
  );
  checkDistinct(members, 'a rollout can be in one stage only, or it would wait for itself', report);
  if (members.length > LIMITS.members)
    report.error(['spec', 'stages'], `must have at most ${LIMITS.members} rollouts in all`);
  const imagePolicies = images.map((policy, index) =>
    toImagePolicy(
      (field) => policy[field]?.trim(),
      (field, message) => report.error(['spec', 'images', index, field], message),
      (field) => field,
    ),
  );
  const repositories = imagePolicies.map(({ repository }, index): Named => [
    ['spec', 'images', index, 'repository'],
    repository,
  ]);
  checkDistinct(repositories, 'give it one policy', report);
  const gitTimeoutMs = parseDuration(gitTimeout) ?? 0;
  if (gitTimeoutMs === 0) report.error(['spec', 'gitTimeout'], 'must be more than 0');
  const spec = { stages, onFailure, onNewRun, gitTimeoutMs, imagePolicies };
  return report.failed ? undefined : { name: whole.metadata.name, spec };
}
