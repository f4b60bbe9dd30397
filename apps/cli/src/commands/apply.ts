import type { Command } from 'commander';
import { manifestsOption } from '../options';
import { changeVerb, connect, type ChangeFlags } from '../remote';
import { print, printData, printError } from '../terminal';

export function registerApply(program: Command): void {
  const verb = changeVerb(
    program,
    'apply',
    'create or update the Rollouts, analysis templates and trains in manifests',
  )
    .addOption(manifestsOption().makeOptionMandatory())
    .action(async () => {
      const flags = verb.optsWithGlobals<ChangeFlags & { filename: string[] }>();
      const { loadManifestFiles } = await import('@sluice/manifest');
      const manifests = await loadManifestFiles(flags.filename);
      const { cluster, namespace, reason } = flags;
      const reply = await connect(flags).apply({ manifests, cluster, namespace, reason }, flags);
      reply.warnings.forEach((warning) => printError(warning));
      if (flags.output) return printData(reply, flags.output);
      for (const { kind, name, result } of reply.templates) {
        print(`${kind.toLowerCase()} '${name}' ${result === 'accepted' ? 'configured' : result}`);
      }
      print(...reply.rollouts.map(({ name, message }) => `rollout '${name}' ${message}`));
      print(...reply.trains.map(({ name, message }) => `train '${name}' ${message}`));
    });
}
