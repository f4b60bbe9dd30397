// The shapes of replies, in the OpenAPI document, the GraphQL schema and the client's types alike.
import { z } from 'zod';

export const named = <Shape extends z.ZodRawShape>(id: string, shape: Shape): z.ZodObject<Shape> =>
  z.object(shape).meta({ id });

export const count = z.int().min(0);
export const text = z.string();
export const epochMs = z.number().describe('Epoch milliseconds.');
export const nextCursor = text
  .optional()
  .describe('Pass it as `cursor` for the next page. Absent on the last.');
export const step = z.enum([
  'scale-up',
  'selector-switch',
  'traffic-shift',
  'verify',
  'drain',
  'analysis',
  'scale-down',
]);
export const result = z.enum(['accepted', 'unchanged']);
export const verdict = z.enum(['Successful', 'Failed', 'Inconclusive', 'Error']);
export const cluster = text.optional().describe('Absent for the default cluster.');
const rollout = { cluster, namespace: text, name: text, version: count };

export const phase = z.enum(['Progressing', 'Paused', 'Healthy', 'Degraded']);

export const commandReply = named('CommandReply', {
  ...rollout,
  result,
  message: text,
  revision: count.optional().describe('The number of the revision that is asked for.'),
});

const handoverFinding = named('HandoverFinding', {
  summary: text.describe('The same for every object that it is true of.'),
  detail: text.optional(),
});

const handed = {
  cluster,
  namespace: text,
  name: text,
  result,
  message: text,
  differences: z.array(handoverFinding).describe('In a dry run: what will behave differently.'),
  files: z
    .array(named('HandoverFile', { name: text, text }))
    .describe('Patches for Git, and a Deployment to apply.'),
};

export const handoverReply = named('HandoverReply', handed);

export const handoverPage = named('HandoverPage', {
  items: z.array(
    named('HandoverItem', {
      ...handed,
      result: z.enum([...result.options, 'needs-commit', 'blocked']),
      blockers: z.array(handoverFinding),
    }),
  ),
  remaining: count.describe('How many objects come after this page.'),
  nextCursor,
});

const templateReply = named('TemplateReply', {
  kind: z.enum(['AnalysisTemplate', 'ClusterAnalysisTemplate']),
  namespace: text.optional(),
  name: text,
  result,
});

export const trainReply = named('TrainReply', {
  name: text,
  version: count,
  result,
  message: text,
  run: count.optional().describe('The run that the command was about, or else the newest.'),
});

export const applyReply = named('ApplyReply', {
  rollouts: z.array(commandReply),
  templates: z.array(templateReply),
  trains: z.array(trainReply),
  warnings: z.array(text),
});

export const freeze = named('Freeze', { reason: text, until: epochMs.optional() });

export const gate = named('Gate', {
  kind: z.enum(['freeze', 'window', 'approval', 'cap', 'dependency', 'train']),
  name: text,
});

export const closedGate = named('ClosedGate', {
  ...gate.shape,
  reason: text.describe('Why it is closed, and when or by whom it can open.'),
  opensAt: epochMs.optional(),
  approvals: named('Approvals', { needed: count, by: z.array(text) }).optional(),
});

export const wait = named('Wait', {
  step: z.enum([...step.options, 'pause', 'freeze', 'gate', 'blocked', 'halted']),
  activity: text,
  reason: text,
  since: epochMs,
});

export const revision = named('Revision', {
  number: count,
  hash: text,
  displayName: text.describe('By what changed in it: `v2`, or `envoy 1.31` for a sidecar alone.'),
  images: z.array(text),
  role: z.enum(['stable', 'canary', 'waiting', 'aborted', 'old']),
  retiredAs: z
    .enum(['replaced', 'rolledBack', 'aborted', 'superseded'])
    .optional()
    .describe('How its last release, or its time as the stable revision, ended.'),
  wasStable: z
    .boolean()
    .describe('Sluice has seen it serve as the stable revision, before another did.'),
  skipsSteps: z.boolean().describe('A release of it would have no steps.'),
  pods: named('Pods', { desired: count, current: count, ready: count }),
  traffic: named('Traffic', { written: z.number(), verified: z.number() })
    .optional()
    .describe('Percent.'),
  services: named('RevisionServices', { active: text.optional(), preview: text.optional() })
    .optional()
    .describe('Blue-green only: the active and the preview Service, where they select it.'),
});

const metric = named('Metric', {
  name: text,
  dryRun: z.boolean(),
  successful: count,
  failed: count,
  inconclusive: count,
  errors: count,
  last: named('Measurement', {
    verdict,
    value: text.optional(),
    message: text.optional(),
    query: text.optional().describe('As it was sent, with secrets masked. Absent if it passed.'),
  }).optional(),
});

export const analysisKind = z.enum(['step', 'background', 'postPromotion', 'experiment']);

const analysis = named('Analysis', {
  kind: analysisKind,
  revision: text.describe("The revision's hash."),
  verdict: z.enum([...verdict.options, 'Running', 'Cancelled']),
  metrics: z.array(metric),
});

const experiment = named('Experiment', {
  name: text,
  phase: z.enum([...verdict.options, 'Pending', 'Running', 'Cancelled']),
  templates: z.array(
    named('ExperimentTemplate', {
      name: text,
      service: text.optional(),
      ...revision.pick({ hash: true, images: true, pods: true, traffic: true }).shape,
    }),
  ),
});

export const runPhase = z.enum([
  'Queued',
  'Running',
  'Stopping',
  'Promoted',
  'Failed',
  'Aborted',
  'Superseded',
]);
export const onFailure = z.enum(['rollback', 'hold']);

const membership = named('Membership', {
  train: text,
  run: count,
  phase: runPhase.describe('Of the run.'),
  onFailure,
  images: z.array(text).describe("Those of the run's that it has a container for."),
  revisions: z.array(text).describe('The hashes of those that have all of them.'),
  isAwaited: z.boolean().describe('The run waits for its promotion.'),
  promotedFrom: text.optional().describe('The hash of what was stable before the run promoted it.'),
});

export const rolloutStatus = named('RolloutStatus', {
  ...rollout,
  phase,
  message: text,
  wait: wait.optional(),
  strategy: z.enum(['canary', 'blueGreen']),
  owner: z.enum(['api', 'object']).describe('Of its spec.'),
  replicas: count,
  paused: z.boolean(),
  goalVersion: count.describe('A command whose If-Match is an earlier version is refused.'),
  requestVersion: count.describe(
    'The same for `ifRequestVersion`. Steps and scaling leave it as it is.',
  ),
  onNewRevision: z.enum(['supersede', 'queue', 'reject']),
  containers: z
    .array(named('Container', { name: text, image: text }))
    .describe('Of the revision that was asked for last.'),
  freeze: freeze.optional().describe("Its own or its namespace's, whichever lasts longer."),
  ownFreeze: freeze.optional().describe('What `unfreeze` would lift.'),
  gates: z
    .array(
      named('RolloutGate', {
        ...closedGate.shape,
        revision: count.describe('The number of the one that it holds.'),
        requestedBy: z
          .array(text)
          .optional()
          .describe(
            'At an approval gate: who has asked for that revision, and so cannot approve it.',
          ),
      }),
    )
    .describe('Those other than a freeze that hold a revision just now.'),
  runs: z
    .array(membership)
    .optional()
    .describe('The unfinished runs of trains that it is in, if any.'),
  steps: z.array(text),
  currentStep: count.optional(),
  revisions: z.array(revision).describe('Newest first.'),
  undoTo: count.optional().describe('The number of the revision that `undo` goes to by default.'),
  rollbackTo: count.optional().describe('The same for `rollback`.'),
  toCommit: text.optional().describe('While a rollback holds against Git: what to commit there.'),
  analyses: z.array(analysis).describe('The latest run of each kind.'),
  experiment: experiment.optional().describe('From its start until its pods have gone.'),
});

export const rolloutPage = named('RolloutPage', { items: z.array(rolloutStatus), nextCursor });

/**
 * Degraded first, then Paused, Progressing and Healthy; within each, the longest wait first. Its
 * counts are of all that fit the search, whatever `phase` asks for.
 */
export const fleet = named('Fleet', {
  ...rolloutPage.shape,
  counts: named('PhaseCounts', {
    degraded: count,
    paused: count,
    progressing: count,
    healthy: count,
  }),
});

export const historyEntry = named('HistoryEntry', {
  ...rollout,
  position: text.describe('Its place in the whole log.'),
  at: text.meta({ format: 'date-time' }),
  type: text,
  summary: text,
  step: step.optional(),
  compensation: z.boolean(),
  actor: text,
  source: text,
  reason: text.optional(),
  data: z.unknown(),
  hash: text,
});

export const historyPage = named('HistoryPage', { items: z.array(historyEntry), nextCursor });

export const outcome = named('Outcome', {
  revision: count.describe('0 while an image has not arrived.'),
  outcome: z.enum(['waiting', 'running', 'promoted', 'aborted', 'superseded']),
  message: text,
});

export const drain = named('Drain', {
  outcome: z
    .enum(['draining', 'drained', 'cancelled'])
    .describe('`cancelled`: a revision was wanted again before its traffic had left.'),
  message: text,
});

export const namespaceReply = named('NamespaceReply', {
  cluster,
  namespace: text,
  result,
  freeze: freeze.optional(),
});
export const freezeList = named('FreezeList', {
  items: z.array(named('NamespaceFreeze', { cluster, namespace: text, ...freeze.shape })),
});

export const clusterList = named('ClusterList', {
  items: z.array(
    named('Cluster', {
      name: text,
      namespaces: z.array(text).optional().describe('Those that you may see. Absent: all.'),
    }),
  ),
});

export const grant = named('Grant', {
  role: z.enum(['view', 'deploy', 'approve', 'admin']),
  cluster: text.optional().describe('Absent: the default cluster alone. `*` is every one.'),
  namespace: text,
});
const grants = z.array(grant);

export const principal = named('Principal', {
  name: text,
  grants,
  expiresAt: epochMs.optional(),
});

const tokenFields = {
  id: text,
  name: text,
  grants,
  issuedBy: text,
  issuedAt: epochMs,
  expiresAt: epochMs,
  revoked: z.boolean(),
};

// `revokeToken` replies with a Token, which the fragments of existing GraphQL documents name.
export const token = named('Token', {
  ...tokenFields,
  issued: z
    .array(named('DescendantToken', tokenFields))
    .optional()
    .describe('From `revokeToken`: every token that it has issued, itself or through others.'),
  recorded: z
    .boolean()
    .optional()
    .describe('From `revokeToken`: whether the record on the cluster has the revocations yet.'),
});

export const tokenList = named('TokenList', { items: z.array(token) });
export const issuedToken = named('IssuedToken', { ...tokenFields, secret: text });

const finding = z.object({
  severity: z.enum(['error', 'warning']),
  file: text,
  line: count,
  column: count,
  field: text,
  message: text,
});

export const problem = z.object({
  title: text,
  status: count,
  code: text,
  detail: text,
  findings: z.array(finding).optional(),
});
