// Stories of trains, told as trials so that the simulator's judge watches each of them too.
import { readExport, streamIn } from '@sluice/audit';
import { runStatusOf } from '@sluice/domain';
import { foldOne, foldTrain } from '@sluice/saga';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { drawTrainTrial } from './draw';
import { runTrainTrial } from './run-trial';
import { imageOf } from './trial';

const [API, WEB, EU_API] = ['lab/api', 'lab/web', 'eu:lab/api'];
const run = (after, tags, more = {}) => ({
  after,
  do: 'run',
  train: 'one',
  images: Object.entries(tags).map(([name, tag]) => imageOf(name, tag)),
  ...more,
});
const trainOf = (name, stages, more = {}) => ({
  name,
  onFailure: 'rollback',
  onNewRun: 'supersede',
  stages: stages.map((id, index) => ({ name: `s${index}`, rollouts: [id], gates: [] })),
  ...more,
});

/** Each member takes 20 s and a little. Resolves to what they and the runs did, in order. */
async function tell(
  script,
  { trains = [trainOf('one', [API, WEB, EU_API])], last = {}, gates = [] } = {},
) {
  const members = [API, WEB, EU_API].map((id) => ({
    id,
    pauses: [20],
    isTracked: false,
    gates: [],
    ...(id === EU_API && last),
  }));
  const { violation, evidence } = await runTrainTrial({
    seed: 1,
    workers: 2,
    faults: {},
    gates,
    members,
    trains,
    script,
  });
  expect(violation).toBeUndefined();
  const verbs = { ReleasePromoted: 'promotes', ReleaseAborted: 'aborts', RolledBack: 'is back on' };
  return evidence.history.facts
    .slice(evidence.history.facts.findIndex(({ type }) => type === 'RunRequested'))
    .flatMap(({ type, stream, image, data }) => {
      if (type === 'RunStopped') return `run ${data.run}: ${data.reason}`;
      return type in verbs ? `${stream} ${verbs[type]} ${image.split(':')[1]}` : [];
    });
}
const BOTH = { api: 'v2', web: 'v2' };
const failLast = { after: 55_000, do: 'abort', member: EU_API };
const UNTIL_LAST = ['lab/api promotes v2', 'lab/web promotes v2'];
const FAILED = [
  ...UNTIL_LAST,
  'eu:lab/api aborts v2',
  'run 1: eu:lab/api has failed: v2 was aborted',
];

it('rolls back in reverse order when the last member fails, and releases the images when run again', async () => {
  expect(await tell([run(0, BOTH), failLast, run(60_000, BOTH)])).toEqual([
    ...FAILED,
    'lab/web is back on v1',
    'lab/api is back on v1',
    ...UNTIL_LAST,
    'eu:lab/api promotes v2',
  ]);
});

it('leaves what it has promoted if it is to hold', async () => {
  const trains = [trainOf('one', [API, WEB, EU_API], { onFailure: 'hold' })];
  expect(await tell([run(0, BOTH), failLast], { trains })).toEqual(FAILED);
});

it('fails when someone rolls an earlier stage back', async () => {
  expect(await tell([run(0, BOTH), { after: 30_000, do: 'rollback', member: API }])).toEqual([
    'lab/api promotes v2',
    'lab/api is back on v1',
    'run 1: lab/api has failed: it has been taken back since its promotion',
    'lab/web aborts v2',
  ]);
});

it('takes over the images and the promotions of the run that it supersedes', async () => {
  const script = [
    run(0, { api: 'v2', web: 'v2' }),
    run(30_000, { web: 'v3' }),
    { ...failLast, after: 38_000 },
  ];
  expect(await tell(script)).toEqual([
    'lab/api promotes v2',
    'run 1: run 2 has superseded it',
    'lab/web aborts v2',
    'lab/web promotes v3',
    'eu:lab/api aborts v2',
    'run 2: eu:lab/api has failed: v2 was aborted',
    'lab/web is back on v1',
    'lab/api is back on v1',
  ]);
});

it('rolls back by stage, also when a newer run has promoted an earlier stage again', async () => {
  const script = [run(0, BOTH), run(55_000, { api: 'v3' }), { ...failLast, after: 38_000 }];
  expect((await tell(script)).slice(-2)).toEqual([
    'lab/web is back on v1',
    'lab/api is back on v1',
  ]);
});

/** Nobody approves before the script has ended, and an abort ends it. */
const unapproved = (index) => {
  const { stages, ...train } = trainOf('one', [API, WEB, EU_API]);
  const gates = [{ name: 'sign-off', approvals: 2 }];
  return [{ ...train, stages: stages.with(index, { ...stages[index], gates }) }];
};
const abortRun = { after: 120_000, do: 'abortRun', train: 'one', hold: true };
const ABORTED = 'run 1: it was aborted on request';

it('keeps to the gates of a stage that has nothing to release, for the stages after it', async () => {
  expect(await tell([run(0, { api: 'v2' }), abortRun], { trains: unapproved(1) })).toEqual([
    'lab/api promotes v2',
    ABORTED,
  ]);
});

it("lets no plain override on a member pass its stage's approvals", async () => {
  const script = [
    run(0, BOTH, { commit: 1 }),
    { after: 5000, do: 'override', approvals: false },
    abortRun,
  ];
  expect(await tell(script, { trains: unapproved(2), last: { isTracked: true } })).toEqual([
    ...UNTIL_LAST,
    ABORTED,
    'eu:lab/api aborts v2',
  ]);
});

it("stops without ending a colleague's release that its image waits behind", async () => {
  const hotfix = { after: 0, do: 'deploy', member: EU_API, image: imageOf('api', 'fix') };
  const script = [hotfix, run(3000, BOTH, { commit: 1 }), { ...abortRun, after: 3000 }];
  expect(await tell(script, { last: { isTracked: true } })).toContain('eu:lab/api promotes fix');
});

it('gives way to a queued run whose commit has taken its image out of Git', async () => {
  const trains = [trainOf('one', [API, EU_API], { onNewRun: 'queue' })];
  const script = [run(0, { api: 'v2' }, { commit: 1 }), run(5000, { api: 'v3' }, { commit: 1 })];
  expect(await tell(script, { trains, last: { isTracked: true } })).toEqual([
    'lab/api promotes v2',
    'run 1: eu:lab/api has been given the images of run 2',
    'lab/api promotes v3',
    'eu:lab/api promotes v3',
  ]);
});

it('is not disturbed by a queued run that fails before it has started', async () => {
  const trains = [trainOf('one', [API, EU_API]), trainOf('two', [EU_API])];
  const queued = run(1000, { api: 'v2' }, { do: 'runRevoked', train: 'two' });
  const script = [run(0, { api: 'v2' }, { commit: 1 }), queued];
  expect(await tell(script, { trains, last: { isTracked: true } })).toEqual([
    expect.stringMatching(/^run 1: the token of ci .* has been revoked/),
    'lab/api promotes v2',
    'eu:lab/api promotes v2',
  ]);
});

const euAway = { do: 'apiServer', member: EU_API, forMs: 600_000 };

it('rolls the others back once it is told to skip a member whose cluster is away', async () => {
  const skip = { after: 60_000, do: 'skip', train: 'one', member: EU_API };
  const own = { after: 60_000, do: 'deploy', member: API, image: imageOf('api', 'own') };
  const script = [run(0, BOTH), { ...euAway, after: 55_000 }, { ...failLast, after: 0 }, skip, own];
  expect(await tell(script)).toEqual([
    ...FAILED,
    'lab/web is back on v1',
    'lab/api is back on v1',
    'lab/api promotes own',
  ]);
});

const CAP = { kind: 'cap', name: 'one', limit: 1, per: 'installation' };
const deploy = (member, tag = 'own') => ({
  after: 1000,
  do: 'deploy',
  member,
  image: imageOf(member.split('/')[1], tag),
});

it('keeps no place under a cap for a rollout whose cluster has gone away', async () => {
  const script = [run(0, { api: 'v2' }), deploy(EU_API), deploy(WEB), { ...euAway, after: 1000 }];
  expect(await tell(script, { gates: [CAP], trains: [trainOf('one', [API])] })).toEqual([
    'lab/api promotes v2',
    'lab/web promotes own',
    'eu:lab/api promotes own',
  ]);
});

it('does not pass a place that was had by an override on to a newer revision', async () => {
  const override = { after: 1000, do: 'override', approvals: false };
  const script = [
    run(0, { api: 'v2' }),
    deploy(EU_API, 'urgent'),
    override,
    deploy(EU_API, 'next'),
  ];
  expect(
    await tell(script, { gates: [CAP], trains: [trainOf('one', [API])], last: { pauses: [5] } }),
  ).toEqual(['lab/api promotes v2', 'eu:lab/api promotes next']);
});

it('does not go on from a backup that was taken before it failed', async () => {
  const script = [
    run(0, BOTH),
    { after: 30_000, do: 'backup' },
    { ...failLast, after: 25_000 },
    { after: 60_000, do: 'restore' },
  ];
  expect(await tell(script)).toEqual([
    'lab/api promotes v2',
    expect.stringContaining('run 1: the database was restored'),
    'lab/web aborts v2',
  ]);
});

it('lets two trains that want the same rollouts in opposite orders go in turn', async () => {
  const trains = [trainOf('one', [API, WEB]), trainOf('two', [WEB, API])];
  expect(
    await tell([run(0, BOTH), run(0, { api: 'v3', web: 'v3' }, { train: 'two' })], { trains }),
  ).toEqual([...UNTIL_LAST, 'lab/web promotes v3', 'lab/api promotes v3']);
});

it.each([
  ['before its stage', { commit: 1 }, ['eu:lab/api promotes v2']],
  ['after that has started', { commit: 100_000 }, ['eu:lab/api promotes v2']],
  [
    'after the run has given up on it',
    { commit: 400_000 },
    [
      'run 1: eu:lab/api has failed: its images have not arrived from Git within 3 min',
      'lab/web is back on v1',
      'lab/api is back on v1',
    ],
  ],
])('has a tracked member whose image comes from Git %s', async (_, commit, rest) => {
  expect(await tell([run(0, BOTH, commit)], { last: { isTracked: true } })).toEqual([
    ...UNTIL_LAST,
    ...rest,
  ]);
});

it("takes no report from before a member's pods were made for proof that they have gone", async () => {
  // Its worker dies between the decision to remove them and the write.
  expect((await runTrainTrial(drawTrainTrial(115809))).violation).toBeUndefined();
});

it('draws every kind of gate and move within the seeds that CI runs', () => {
  const drawn = JSON.stringify(Array.from({ length: 60 }, (_, seed) => drawTrainTrial(seed + 1)));
  const words = `windows approvals soak cap before promotion two hold queue supersede commit abortRun approve
    override deploy abort retry rollback promote promoteFull kill database apiServer stall lateWrite lostReply`;
  expect(words.split(/\s+/).filter((word) => !drawn.includes(`"${word}"`))).toEqual([]);
});

it('the recorded log of format version 5 verifies and folds', async () => {
  const file = 'formats/5/log.jsonl';
  const lines = readFileSync(file, 'utf8').split('\n');
  const fold = async (stream, evolve) =>
    (await streamIn(readExport(file, lines), stream)).events.reduce(evolve, undefined);
  const { runs } = await fold('@train/one', foldTrain);
  expect(runStatusOf(runs[0]).message).toBe(
    'eu:lab/api has failed: v2 was aborted; 1 rollout rolled back',
  );
  expect(await fold(API, foldOne)).toMatchObject({ rollback: {}, runMark: { action: 'rollBack' } });
  expect(await fold(EU_API, foldOne)).toMatchObject({
    id: { cluster: 'eu' },
    lifecycle: 'aborted',
  });
});
