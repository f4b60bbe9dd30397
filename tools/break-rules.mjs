// Breaks each safety rule in a throwaway bundle, and expects the simulator to notice.
// The source on disk is never changed, so the shipped code has no switch for this.
import { build } from 'esbuild';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'yaml';

const root = dirname(import.meta.dirname);
const MOST_SEEDS = 20_000;
const SIMULATION = 'libs/lab-simulation/src';
const DOMAIN = 'libs/domain/src';

const BREAKS = [
  {
    rule: '1. Capacity before traffic',
    by: 'a pod counts the moment that it is healthy',
    edits: [[`${DOMAIN}/safety/capacity.ts`, 'provenAt + settleMs(view)', 'provenAt']],
  },
  {
    rule: '2. Traffic leaves before pods do',
    by: 'a lane is sized for the weight last written',
    edits: [
      [`${DOMAIN}/safety/drain.ts`, '...splitsInForce(traffic).map(', '...[traffic.split].map('],
    ],
  },
  {
    rule: '2. Traffic leaves before pods do',
    by: 'a pod with no sleep is deleted outright',
    edits: [
      [
        `${DOMAIN}/steps/pods/drain-pods.ts`,
        'isBalanced || pod.sleepMs < settleMs(view)',
        'isBalanced',
      ],
    ],
  },
  {
    rule: '3. Unknown is not yes',
    by: 'a throttled check of the rules passes',
    edits: [[`${DOMAIN}/steps/verify.ts`, 'if (isAttested(ctx, rules)) return', 'return']],
  },
  {
    rule: '4. A newer revision waits for the drain',
    by: 'it starts at once',
    edits: [
      [
        `${DOMAIN}/planner/start-release.ts`,
        'laneIsFree = isDrained(ctx, spare)',
        'laneIsFree = true',
      ],
    ],
  },
  {
    rule: '5. One desired value per field',
    by: 'an aborted revision and the stable one both want the canary Service',
    edits: [
      [
        `${DOMAIN}/strategies/selectors.ts`,
        'if (!stays) return stable;',
        'if (state.aborted && anchor === stable) return state.aborted.revision;' +
          'if (!stays || state.aborted || isPair(selects)) return stable;',
      ],
    ],
  },
  {
    rule: '6. A Service that can be reached never points at nothing',
    by: 'every selector is moved outright',
    edits: [
      [`${DOMAIN}/steps/selector-switch.ts`, 'else if (!isExposed(ctx, member))', 'else if (true)'],
    ],
  },
  {
    rule: '6. A Service that can be reached never points at nothing',
    by: 'a role label comes off at the promotion, whatever selects it',
    edits: [[`${DOMAIN}/steps/pods/overlay.ts`, 'mustKeepRole(view, revision, role) ?', 'false ?']],
  },
  {
    rule: '7. Compensation is a plan under the same rules',
    by: 'a dead canary keeps its traffic',
    edits: [
      [`${DOMAIN}/strategies/routed-canary.ts`, 'isLost = hasLost', 'isLost = false && hasLost'],
    ],
  },
  {
    rule: '7. Compensation is a plan under the same rules',
    by: 'an abort sends traffic back at once',
    edits: [
      [
        `${DOMAIN}/steps/traffic-shift.ts`,
        'if (capacity.pods < needed)',
        'if (capacity.pods < needed && !ctx.state.aborted)',
      ],
      [
        `${DOMAIN}/steps/traffic-shift.ts`,
        'const loss = yield* lossBefore(ctx, traffic, route);',
        'const loss = ctx.state.aborted ? undefined : yield* lossBefore(ctx, traffic, route);',
      ],
    ],
  },
  {
    rule: '8. Intent is durable before its effect',
    by: 'a restored log takes no notice of the checkpoint',
    edits: [
      [
        'libs/saga/src/recovery.ts',
        'if (!checkpoint || (!isForeign &&',
        'if (!checkpoint || isForeign || (',
      ],
    ],
  },
  {
    rule: '8. Intent is durable before its effect',
    by: 'writes are not conditional',
    edits: [
      ['libs/kubernetes/src/writes.ts', '{ ...patch.metadata, resourceVersion }', 'patch.metadata'],
    ],
  },
  {
    rule: '8. Intent is durable before its effect',
    by: 'a resourceVersion is the only fence on a ReplicaSet',
    edits: [
      [`${DOMAIN}/safety/fencing.ts`, ' && fact.epoch >= size.epoch', ''],
      [`${DOMAIN}/steps/pods/replica-sets.ts`, 'fact.epoch < epoch ||', ''],
    ],
  },
  ...[
    [
      'No stage starts early',
      'a stage is complete once its members have been asked',
      `${DOMAIN}/train/plan.ts`,
      'commands.length + waits.length === 0',
      'commands.length === 0',
    ],
    [
      'No stage starts early',
      'an image from Git is not held for its stage',
      `${DOMAIN}/gates/verdict.ts`,
      'isOpen: gate.isOpen,',
      'isOpen: true,',
    ],
    [
      'No gate is passed unopened',
      'a full promotion skips gates',
      `${DOMAIN}/rollout/gates-ahead.ts`,
      'return isFull ?',
      'return false ?',
    ],
    [
      'No gate is passed unopened',
      'whoever asked may approve',
      `${DOMAIN}/gates/approval.ts`,
      'if (requesters.some(',
      'if (false && requesters.some(',
    ],
    [
      'No gate is passed unopened',
      'a cap has one place more',
      `${DOMAIN}/caps/line.ts`,
      '?? 0) < limit',
      '?? 0) <= limit',
    ],
    [
      'A rollback goes in order',
      'the first to be promoted goes back first',
      `${DOMAIN}/train/plan-stop.ts`,
      'promoted.findLast(',
      'promoted.find(',
    ],
    [
      'Every run ends',
      'a run waits for later ones too',
      `${DOMAIN}/train/turns.ts`,
      'position < run.position',
      'position !== run.position',
    ],
  ].map(([rule, by, ...edit]) => ({ rule, by, edits: [edit], hasTrains: true })),
];

function editing(edits) {
  const sources = new Map();
  for (const [file, before, after] of edits) {
    const path = join(root, file);
    const source = sources.get(path) ?? readFileSync(path, 'utf8');
    if (source.split(before).length !== 2) throw new Error(`${file} must have "${before}" once`);
    sources.set(path, source.replace(before, after));
  }
  const load = ({ path }) => sources.get(path) && { contents: sources.get(path), loader: 'ts' };
  return { name: 'break', setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, load) };
}

async function simulatorWith(edits, index) {
  const outfile = join(root, 'dist', `broken-${process.pid}-${index}.mjs`);
  await build({
    absWorkingDir: root,
    stdin: {
      contents:
        "export * from './draw'; export * from './run-trial'; export * from './trains/draw'; export * from './trains/run-trial';",
      resolveDir: join(root, SIMULATION),
    },
    plugins: [editing(edits)],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
  return import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
}

/** The trials that are kept as tests come first, since a draw seldom hits the narrowest races. */
function* trials({ drawTrial, drawTrainTrial }, hasTrains) {
  const found = join(root, SIMULATION, 'found');
  for (const name of hasTrains ? [] : readdirSync(found))
    yield [name, parse(readFileSync(join(found, name), 'utf8'))];
  for (let seed = 1; seed <= MOST_SEEDS; seed++)
    yield [`seed ${seed}`, (hasTrains ? drawTrainTrial : drawTrial)(seed)];
}

/** A trial counts only if it passes with the rule intact. */
async function firstCatch(broken, intact, hasTrains) {
  const run = hasTrains ? 'runTrainTrial' : 'runTrial';
  for (const [name, trial] of trials(intact, hasTrains)) {
    const { violation } = await broken[run](trial);
    if (!violation || (await intact[run](trial)).violation) continue;
    return `caught by ${name} (${violation.kind}): ${violation.message}`;
  }
  return undefined;
}

// CI only checks that the breaks still fit the code, since catching them all takes minutes.
for (const { edits } of BREAKS) editing(edits);
if (process.argv.includes('--check')) process.exit();

const intact = await simulatorWith([], 'none');
const chosen = BREAKS.filter(({ hasTrains }) => hasTrains || !process.argv.includes('--trains'));
let caught = 0;
for (const [index, { rule, by, edits, hasTrains }] of chosen.entries()) {
  const result = await firstCatch(await simulatorWith(edits, index), intact, hasTrains);
  console.log(`${rule}: ${by}\n   ${result ?? `NOT CAUGHT in ${MOST_SEEDS} seeds`}`);
  if (result) caught++;
}
console.log(`${caught} of ${chosen.length} breaks caught`);
if (caught < chosen.length) process.exitCode = 1;
