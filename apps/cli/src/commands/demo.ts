import { Option, type Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { consoleView, demoScreen, endingView, keptView } from '../demo-views';
import type * as Lab from '../lab';
import { print, printError, table } from '../terminal';

type Show = (frame: Lab.Frame) => void;

interface Flags {
  readonly cluster?: 'model' | 'real';
  readonly keep?: boolean;
}

const REAL = [
  'Running on a real Kubernetes API server, with Postgres and real HTTP requests.',
  'The kubelet and the load balancer are stand-ins. Deploying v1...',
];
const MODEL = [
  'Running on the model: the cluster, the clock and the requests are simulated.',
  'The model has no server, so there is no console to open and nothing to keep running.',
];

export function registerDemo(program: Command): void {
  program
    .command('demo')
    .description('watch a newer image supersede a live canary, on a throwaway cluster')
    .addOption(
      new Option(
        '--cluster <world>',
        'default: real, or the model if that cannot run here',
      ).choices(['model', 'real']),
    )
    .option('--keep', 'leave the cluster, the server and the console running, until Ctrl-C')
    .action(demo);
}

async function demo({ cluster, keep }: Flags): Promise<void> {
  if (keep && cluster === 'model')
    throw new Error('--keep needs the real cluster: the model has no server to keep');
  const lab = await import('../lab');
  const real = cluster === 'model' ? undefined : await openReal(lab, cluster === 'real');
  const stage = real ?? (await lab.openModelStage({}));
  try {
    const entry = await lab.entryTo(stage);
    print(...(entry ? [...consoleView(entry), ...REAL] : MODEL));
    const show = demoScreen();
    const result = await (real ? lab.playDemo(stage, show) : playOnModel(lab, stage, show));
    show(result.last);
    print(...endingView(result, real ? 'real HTTP requests' : 'simulated requests'));
    if (result.failures.length > 0) process.exitCode = 1;
    if (!keep || !entry) return;
    print('', 'Adding more rollouts, and a train, to explore...');
    print(...table(await lab.addExamples(stage)).map((line) => `  ${line}`));
    print(...keptView(entry));
    // The lab answers a signal by cleaning up and ending the process.
    await new Promise(() => undefined);
  } finally {
    await stage.close();
  }
}

async function openReal(lab: typeof Lab, insist: boolean): Promise<Lab.Stage | undefined> {
  print('Starting a throwaway cluster on this machine...');
  try {
    return await lab.openRealStage({ onInstall: printError });
  } catch (error) {
    if (insist || !(error instanceof lab.BinariesUnavailable)) throw error;
    print(...`A real cluster cannot run here. ${error.message}`.split('\n'));
    return undefined;
  }
}

/** The model is done in an instant, so a terminal gets a replay at the story's own pace. */
async function playOnModel(lab: typeof Lab, stage: Lab.Stage, show: Show): Promise<Lab.DemoResult> {
  const frames: Lab.Frame[] = [];
  const result = await lab.playDemo(stage, (frame) => frames.push(frame));
  const start = performance.now();
  for (const frame of frames) {
    if (process.stdout.isTTY)
      await sleep(Math.max(0, start + frame.seconds * 1000 - performance.now()));
    show(frame);
  }
  return result;
}
