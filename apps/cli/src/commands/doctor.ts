import type { Check } from '@sluice/client';
import type { Command } from 'commander';
import { refuseEmptyFlags } from '../remote';
import { loadServer, serverVerb, type ServerFlags, withServerSettings } from '../server-side';
import { print, printData } from '../terminal';

interface DoctorFlags extends ServerFlags {
  readonly cluster?: string;
  readonly namespace?: string;
  readonly json?: boolean;
}

export function registerDoctor(program: Command): void {
  const verb = serverVerb(
    program,
    'doctor',
    "check the database, each cluster, AWS and each rollout, with the server's settings",
  )
    .option('--cluster <name>', 'check only this cluster')
    .option('-n, --namespace <name>', 'check only the rollouts of this namespace')
    .option('--json', 'print for programs')
    .hook('preAction', refuseEmptyFlags);

  verb.action(async () => {
    const flags = verb.optsWithGlobals<DoctorFlags>();
    const checks: Check[] = [];
    const { cluster, namespace } = flags;
    await withServerSettings(flags, async (settings) => {
      for await (const check of (await loadServer()).doctor(settings, { cluster, namespace })) {
        checks.push(check);
        if (!flags.json) print(...linesOf(check));
      }
    });
    const count = (result: Check['result']): number =>
      checks.filter((check) => check.result === result).length;
    if (flags.json) await printData({ checks }, 'json');
    else print(`Failures: ${count('failure')}. Warnings: ${count('warning')}.`);
    // A search for AWS credentials that was given up would keep the process alive.
    process.stdout.write('', () => process.exit(count('failure') > 0 ? 1 : 0));
  });
}

function linesOf({ result, subject, message, mend }: Check): readonly string[] {
  const line = `${result.padEnd(8)} ${subject}: ${message}`;
  return mend ? [line, `         To mend: ${mend}`] : [line];
}
