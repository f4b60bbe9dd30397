import {
  CommandTrain,
  GetRun,
  GetTrain,
  GetTrainHistory,
  ListTrains,
  type TrainExecuted,
} from '@sluice/application';
import { isMoment } from '@sluice/audit';
import type { TrainReply } from '@sluice/client';
import * as replies from '@sluice/client/schemas';
import { LIMITS } from '@sluice/manifest';
import { z } from 'zod';
import { ProblemError } from '../problems';
import * as fields from './fields';
import { command, query, viaQuery, type Operation } from './operation';

const { namespace: label, ordinal: run, reason } = fields;
const TRAIN = 'trains/:train';
const RUN = `${TRAIN}/runs/:run`;
const stage = label.describe('The one that waits at its gates.');

export function trainReplyOf(name: string, { outcome, version, run }: TrainExecuted): TrainReply {
  if (outcome.result === 'refused') throw new ProblemError(outcome.code, outcome.message);
  return { name, version, run, ...outcome };
}

function verb<Shape extends z.ZodRawShape>(
  description: { name: string; summary: string; path: string },
  shape: Shape,
  toCommand: (body: z.output<z.ZodObject<Shape>>) => CommandTrain['input']['command'],
): Operation {
  const input = { train: label, reason: reason.optional(), ...(shape as z.ZodRawShape) };
  return command(
    { ...description, input, reply: replies.trainReply, conditions: ['idempotencyKey'] },
    async (given, { commands, caller }) => {
      const wanted = toCommand(given as unknown as z.output<z.ZodObject<Shape>>);
      const message = new CommandTrain({ name: given.train, command: wanted }, caller);
      return trainReplyOf(given.train, await commands.execute(message));
    },
  );
}

export const TRAINS: readonly Operation[] = [
  query(
    {
      name: 'trains',
      summary: 'List the trains of which you may see every member',
      path: 'trains',
      input: {},
      reply: replies.trainList,
      cost: 10_000,
    },
    viaQuery(ListTrains),
  ),
  query(
    {
      name: 'train',
      summary: "Read a train's stages and its latest runs",
      path: TRAIN,
      input: { train: label },
      reply: replies.trainStatus,
    },
    viaQuery(GetTrain),
  ),
  query(
    {
      name: 'trainRun',
      summary: 'Read one run of a train, as it is or as it was',
      path: RUN,
      input: {
        train: label,
        run,
        at: z.string().refine(isMoment, 'must be a version, or a time with its zone').optional(),
      },
      reply: replies.runStatus,
      isFinal: ({ endedAt }) => endedAt !== undefined,
    },
    viaQuery(GetRun),
  ),
  query(
    {
      name: 'trainHistory',
      summary: "Read a train's events, or one run's, oldest first",
      path: `${TRAIN}/history`,
      input: {
        train: label,
        run: run.optional(),
        cursor: fields.counter.optional(),
        limit: fields.limit,
      },
      reply: replies.trainHistoryPage,
    },
    viaQuery(GetTrainHistory),
  ),
  verb(
    {
      name: 'runTrain',
      summary: 'Take a set of images through the stages of a train',
      path: `${TRAIN}/runs`,
    },
    { images: z.array(fields.image).min(1).max(LIMITS.members) },
    ({ images }) => ({ type: 'run', images }),
  ),
  verb(
    { name: 'abortRun', summary: 'Stop a run, as if a member had failed', path: `${RUN}/abort` },
    { run, hold: z.boolean().default(false).describe('Leave what it has promoted as it is.') },
    ({ run, hold }) => ({ type: 'abort', run, hold }),
  ),
  verb(
    {
      name: 'approveStage',
      summary: 'Approve the stage that a run is held at',
      path: `${RUN}/approve`,
    },
    { run, stage, gate: fields.gate },
    ({ run, stage, gate }) => ({ type: 'approve', run, stage, gate }),
  ),
  verb(
    {
      name: 'overrideStage',
      summary: 'Let a run past the gates of a stage',
      path: `${RUN}/override`,
    },
    { run, stage, reason, approvals: fields.pastApprovals },
    ({ run, stage, approvals }) => ({ type: 'override', run, stage, approvals }),
  ),
  verb(
    {
      name: 'skipMember',
      summary: "Have a run that is stopping go on without one member's drain",
      path: `${RUN}/skip`,
    },
    { run, reason, ...fields.rollout },
    ({ run, cluster, namespace, name }) => ({
      type: 'skip',
      run,
      member: { cluster, namespace, name },
    }),
  ),
  verb(
    {
      name: 'removeTrain',
      summary: 'Remove a train. Its rollouts and its history stay',
      path: `${TRAIN}/remove`,
    },
    {},
    () => ({ type: 'remove' }),
  ),
];
