import { Option, type Command } from 'commander';
import type * as Lab from '../lab';
import { BAD_INPUT, exitOnBadInput, manifestsOption } from '../options';
import { print, printError } from '../terminal';

interface RehearseFlags {
  readonly filename?: readonly string[];
  readonly namespace?: string;
  readonly cluster: 'model' | 'real' | 'peers';
  readonly via: 'api' | 'object' | 'argocd';
  readonly controller?: string;
  readonly shadow?: boolean;
  readonly json?: boolean;
  readonly transcript?: boolean;
}

type Verdict = Lab.Verdict & Partial<Lab.RolloutVerdict>;

/** A scenario file, or a Rollout of some manifests. */
interface Playable {
  readonly scenario: Lab.Scenario | Lab.TrainScenario;
  readonly rehearsal?: Lab.Rehearsal;
}

/** Real scenarios mostly wait, and each has a namespace, a database and a server of its own. */
const REAL_AT_ONCE = 4;
/** Each of these has a whole control plane. */
const PEERS_AT_ONCE = 2;

export function registerRehearse(program: Command): void {
  const verb = program
    .command('rehearse')
    .description(
      'play releases or scenarios against your manifests while requests flow, on a throwaway cluster',
    )
    .argument('[file...]', 'scenario files')
    .addOption(manifestsOption('manifests, to rehearse with no scenario: '))
    .option('-n, --namespace <name>', 'with -f, the namespace of objects that name none')
    .addOption(
      new Option(
        '--cluster <world>',
        'in memory, a real control plane on this machine, or that with real routers',
      )
        .choices(['model', 'real', 'peers'])
        .default('model'),
    )
    .addOption(
      new Option('--via <way>', 'how commands reach Sluice')
        .choices(['api', 'object', 'argocd'])
        .default('api'),
    )
    .addOption(
      new Option('--controller <command>', 'run this shell command in place of Sluice').implies({
        cluster: 'real',
        via: 'object',
      }),
    )
    .addOption(
      new Option(
        '--shadow',
        'run shadow mode beside the controller, and print what it finds',
      ).implies({ via: 'object' }),
    )
    .option('--json', 'print one line of JSON for each scenario or Rollout')
    .option('--transcript', "show Sluice's events and the world's changes in order of time")
    .exitOverride(exitOnBadInput);

  verb.action(async (files: readonly string[]) => {
    const flags = verb.optsWithGlobals<RehearseFlags>();
    if (files.length > 0 === (flags.filename !== undefined)) {
      verb.error('error: give either scenario files, or manifests with a -f before each path');
    }
    if (flags.controller !== undefined && (flags.cluster === 'model' || flags.via !== 'object')) {
      verb.error('error: --controller runs only with --cluster real or peers, and --via object');
    }
    if (flags.via === 'argocd' && (flags.cluster !== 'peers' || flags.filename)) {
      verb.error('error: --via argocd runs only with --cluster peers and scenario files');
    }
    if (flags.shadow && (flags.cluster === 'peers' || flags.via !== 'object')) {
      verb.error('error: --shadow runs only with --cluster model or real, and --via object');
    }
    const lab = await import('../lab');
    const playables = await loadAll(lab, files, flags);
    if (!playables) {
      process.exitCode = BAD_INPUT;
      return;
    }
    const hasTrain = playables.some(({ scenario }) => 'train' in scenario);
    if (hasTrain && (flags.cluster === 'peers' || flags.via !== 'api')) {
      verb.error("error: a train's scenario runs only with --cluster model or real, and --via api");
    }
    for (const pending of rehearseAll(lab, playables, flags)) {
      const verdict = await pending;
      print(...(flags.json ? [JSON.stringify(verdict)] : describe(verdict)));
      if (!verdict.passed) process.exitCode = 1;
    }
  });
}

/** Undefined, with every problem printed, unless all the files are sound. */
async function loadAll(
  lab: typeof Lab,
  files: readonly string[],
  { filename, namespace }: RehearseFlags,
): Promise<Playable[] | undefined> {
  const fromScenario = async (file: string): Promise<Playable[]> => [
    { scenario: await lab.loadAnyScenario(file) },
  ];
  const fromManifests = async (paths: readonly string[]): Promise<Playable[]> =>
    (await lab.loadRehearsals(paths, namespace)).map((rehearsal) => ({
      scenario: rehearsal.scenario,
      rehearsal,
    }));
  const loads = filename ? [fromManifests(filename)] : files.map(fromScenario);
  const playables: Playable[] = [];
  let isSound = true;
  for (const load of await Promise.allSettled(loads)) {
    if (load.status === 'fulfilled') playables.push(...load.value);
    else if (load.reason instanceof lab.InvalidScenario) {
      load.reason.problems.forEach(printError);
      isSound = false;
    } else throw load.reason;
  }
  return isSound ? playables : undefined;
}

/** In the order of the files. If a stage cannot be opened, those queued behind it are not tried. */
function rehearseAll(
  lab: typeof Lab,
  playables: readonly Playable[],
  { cluster, via, controller, transcript, shadow }: RehearseFlags,
): Promise<Verdict>[] {
  const openReal: Lab.OpenStage = (options) =>
    lab.openRealStage({ ...options, command: controller, onInstall: printError });
  const open = cluster === 'real' ? openReal : lab.openModelStage;
  const play = ({ scenario, rehearsal }: Playable): Promise<Verdict> => {
    if ('train' in scenario) {
      const openPlanes = (): ReturnType<typeof lab.openRealTrainStage> =>
        lab.openRealTrainStage(scenario, { onInstall: printError });
      return lab.rehearseTrain(
        scenario,
        cluster === 'real' ? openPlanes : lab.openModelTrainStage,
        { transcript },
      );
    }
    if (cluster === 'peers' || via === 'argocd') {
      const job = { scenario, rehearsal, via, transcript, command: controller };
      return lab.rehearseWithPeers(job, { onInstall: printError });
    }
    const options = { via, transcript, shadow };
    return rehearsal
      ? lab.rehearseRollout(rehearsal, open, options)
      : lab.rehearse(scenario, open, options);
  };
  // A cluster has one ClusterAnalysisTemplate of a name, and each stage points it at its own metrics.
  // A train has several control planes to itself.
  const takeTurns = playables.some(
    ({ scenario }) =>
      'train' in scenario ||
      scenario.objects.some(({ kind }) => kind === 'ClusterAnalysisTemplate'),
  );
  const atOnce = { model: 1, real: takeTurns ? 1 : REAL_AT_ONCE, peers: PEERS_AT_ONCE }[cluster];
  const verdicts: Promise<Verdict>[] = [];
  for (const playable of playables) {
    const verdict = Promise.resolve(verdicts.at(-atOnce)).then(() => play(playable));
    // The caller reports the first rejection, and may never come to this one.
    verdict.catch(() => undefined);
    verdicts.push(verdict);
  }
  return verdicts;
}

function describe(verdict: Verdict): string[] {
  const {
    scenario,
    passed,
    requests,
    dropped,
    doomed,
    seconds,
    awsCalls,
    failures,
    transcript = [],
    madeUp = [],
    changed = [],
    acts = [],
    peers = [],
  } = verdict;
  const counts = [
    `${requests} requests`,
    `${dropped} dropped`,
    ...(doomed > 0 ? [`${doomed} doomed`] : []),
    ...(awsCalls > 0 ? [`${awsCalls} AWS calls`] : []),
  ];
  return [
    ...transcript,
    `${passed ? 'PASS' : 'FAIL'}  ${scenario}: ${counts.join(', ')} in ${seconds.toFixed(1)} s`,
    ...[
      ...failures,
      ...(verdict.shadow ? describeShadow(verdict.shadow) : []),
      ...peers.map((peer) => `with ${peer}`),
      ...acts.map(describeAct),
      ...madeUp.map((what) => `made up: ${what}`),
      ...changed.map((what) => `changed: ${what}`),
    ].map((line) => `      ${line}`),
  ];
}

function describeShadow({ seconds, awsCalls, releases }: NonNullable<Verdict['shadow']>): string[] {
  const unseen = releases.flatMap(({ blindSpots }) => blindSpots.map(({ reason }) => reason));
  return [
    `shadow: requests could fail for ${seconds.toFixed(1)} s, with ${awsCalls} AWS calls`,
    ...[...new Set(unseen)].map((reason) => `shadow has a blind spot: ${reason}`),
  ];
}

function describeAct({
  act,
  dropped,
  seconds,
  outcome,
}: Lab.RolloutVerdict['acts'][number]): string {
  return `${act.padEnd(12)} ${dropped} dropped in ${seconds.toFixed(1).padStart(5)} s: ${outcome}`;
}
