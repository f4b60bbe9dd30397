import type { Manifest } from '@sluice/manifest';
import type { Command } from 'commander';
import { manifestsOption, outputOption } from '../options';
import { print, printData, type Format } from '../terminal';

interface LintFlags {
  readonly filename: readonly string[];
  readonly namespace?: string;
  readonly output?: Format;
}

export function registerLint(program: Command): void {
  const verb = program
    .command('lint')
    .description('check manifests, with no server and no cluster')
    .addOption(manifestsOption().makeOptionMandatory())
    .option('-n, --namespace <name>', 'the namespace of objects that name none')
    .addOption(outputOption());

  verb.action(async () => {
    const { filename, namespace, output } = verb.optsWithGlobals<LintFlags>();
    const library = await import('@sluice/manifest');
    const files = await library.loadManifestFiles(filename);
    const manifest = library.readManifests(files, { namespace });
    const { rollouts, templates, trains, skipped, findings } = manifest;
    if (output) {
      await printData(
        {
          rollouts: rollouts.map(identity),
          templates: templates.map(identity),
          trains: trains.map(identity),
          skipped,
          findings,
        },
        output,
      );
    } else {
      for (const { file, line, column, kind, name } of skipped) {
        print(`${file}:${line}:${column}: skipped: ${kind}${name ? ` ${name}` : ''}`);
      }
      print(...findings.map(library.formatFinding), summary(manifest));
    }
    if (library.hasErrors(findings)) process.exitCode = 1;
  });
}

function identity({ name, namespace }: { name: string; namespace?: string }): object {
  return { name, namespace };
}

function summary({ rollouts, templates, trains, findings }: Manifest): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return [
    counted(rollouts.length, 'valid Rollout'),
    ...(templates.length > 0 ? [counted(templates.length, 'valid template')] : []),
    ...(trains.length > 0 ? [counted(trains.length, 'valid train')] : []),
    counted(errors, 'error'),
    counted(findings.length - errors, 'warning'),
  ].join(', ');
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
