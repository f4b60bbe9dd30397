// The scenario file of a train, as docs/scenarios.md describes it.
import { z } from 'zod';
import {
  byName,
  checks,
  duration,
  ONE_THING,
  scenarioFile,
  step,
  stepOf,
  withACheck,
  world,
} from '../scenario/format';

/** A member as the train names it, a stage, or `*`. */
const members = z.string();

const trainChecks = z
  .strictObject({
    run: z.enum(['Queued', 'Running', 'Stopping', 'Promoted', 'Failed', 'Aborted', 'Superseded']),
    held: z.string(),
    in: byName(withACheck(checks, checks)),
    promoted: z.array(members).min(1),
    rolledBack: z.array(members).min(1),
  })
  .partial();

/** The members of a cluster share an AWS account, which no one member's world can throttle. */
const memberStep = step.refine(
  (each) =>
    typeof each === 'string' ? each !== 'crash' : !each.database && !each.world?.awsThrottled,
  'is not about one rollout: crash, database and awsThrottled cannot be done in a member',
);

const action = z
  .strictObject({
    run: z.array(z.string()).min(1),
    approve: z.string(),
    override: z.string(),
    apiServer: byName(z.enum(['down', 'up'])),
    in: members,
    do: memberStep,
    until: withACheck(trainChecks.extend({ within: duration.optional() }), trainChecks),
    hold: withACheck(trainChecks.extend({ for: duration }), trainChecks),
  })
  .partial()
  .refine((each) => (each.in === undefined) === (each.do === undefined), {
    ...ONE_THING,
    error: 'needs in and do together',
  })
  .refine((each) => Object.keys(each).filter((key) => key !== 'do').length === 1, ONE_THING);

const trainStep = stepOf(['abort', 'crash', 'killWorker'], action, 'approve: production');

export const trainScenarioFile = scenarioFile.omit({ slow: true }).extend({
  train: z.string(),
  world: world.omit({ awsThrottled: true }).optional(),
  script: z.array(trainStep).min(1),
});

export type TrainChecks = z.output<typeof trainChecks>;
export type TrainStep = z.output<typeof trainStep>;
