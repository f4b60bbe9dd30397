import type * as Lab from '@sluice/lab';
import type { Command } from 'commander';
import { print, printError } from '../terminal';

interface RehearseFlags {
  readonly cluster: 'model' | 'real';
  readonly via: 'api' | 'object';
  readonly controller?: string;
  readonly json?: boolean;
  readonly transcript?: boolean;
}

const BAD_INPUT = 2;
/** Real scenarios mostly wait, and each has a namespace, a database and a server of its own. */
const REAL_AT_ONCE = 4;

export function registerRehearse(program: Command): void {
  const verb = program
    .command('rehearse')
    .description(
      'play scenarios against your manifests while requests flow, on a throwaway cluster',
    )
    .argument('<file...>', 'scenario files');
  verb
    .addOption(
      verb
        .createOption('--cluster <world>', 'in memory, or a real control plane on this machine')
        .choices(['model', 'real'])
        .default('model'),
    )
    .addOption(
      verb
        .createOption('--via <way>', 'how commands reach Sluice')
        .choices(['api', 'object'])
        .default('api'),
    )
    .addOption(
      verb
        .createOption('--controller <command>', 'run this shell command in place of Sluice')
        .implies({ cluster: 'real', via: 'object' }),
    )
    .option('--json', 'print one line of JSON for each scenario')
    .option('--transcript', "show Sluice's events and the world's changes in order of time")
    .exitOverride(({ exitCode }) => process.exit(exitCode && BAD_INPUT));

  verb.action(async (files: readonly string[], flags: RehearseFlags) => {
    if (flags.controller !== undefined && (flags.cluster !== 'real' || flags.via !== 'object')) {
      verb.error('error: --controller runs only with --cluster real and --via object');
    }
    const lab = await import('@sluice/lab');
    const scenarios = await loadAll(lab, files);
    if (!scenarios) {
      process.exitCode = BAD_INPUT;
      return;
    }
    for (const pending of rehearseAll(lab, scenarios, flags)) {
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
): Promise<Lab.Scenario[] | undefined> {
  const scenarios = [];
  for (const file of files) {
    try {
      scenarios.push(await lab.loadScenario(file));
    } catch (error) {
      if (!(error instanceof lab.InvalidScenario)) throw error;
      error.problems.forEach(printError);
    }
  }
  return scenarios.length === files.length ? scenarios : undefined;
}

/** In the order of the files. If a stage cannot be opened, those queued behind it are not tried. */
function rehearseAll(
  lab: typeof Lab,
  scenarios: readonly Lab.Scenario[],
  { cluster, via, controller, transcript }: RehearseFlags,
): Promise<Lab.Verdict>[] {
  const openReal: Lab.OpenStage = (options) =>
    lab.openRealStage({ ...options, command: controller, onInstall: printError });
  const [open, atOnce] = cluster === 'real' ? [openReal, REAL_AT_ONCE] : [lab.openModelStage, 1];
  const verdicts: Promise<Lab.Verdict>[] = [];
  for (const scenario of scenarios) {
    const verdict = Promise.resolve(verdicts.at(-atOnce)).then(() =>
      lab.rehearse(scenario, open, { via, transcript }),
    );
    // The caller reports the first rejection, and may never come to this one.
    verdict.catch(() => undefined);
    verdicts.push(verdict);
  }
  return verdicts;
}

function describe(verdict: Lab.Verdict): string[] {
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
    ...failures.map((failure) => `      ${failure}`),
  ];
}
