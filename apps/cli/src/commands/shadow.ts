import type { Command } from 'commander';
import { connect, remoteVerb, rolloutId, wholeNumber, type RemoteFlags } from '../remote';
import { rankingView, releasesView } from '../shadow-views';
import { printReply } from '../terminal';
import { pastTimeOf } from '../times';

interface ReportFlags extends RemoteFlags {
  readonly since?: string;
  readonly limit?: number;
}

export function registerShadow(program: Command): void {
  const shadow = program
    .command('shadow')
    .description("what shadow mode has seen of Argo's releases");
  const report = remoteVerb(
    shadow,
    'report',
    "rank Rollouts by the seconds in which requests could fail, or show one Rollout's releases",
  )
    .usage('[[rollout] NAME] [options]')
    .argument('[name...]')
    .option('--since <time>', 'only releases that began since then, such as 7d')
    .option('--limit <number>', 'at most so many Rollouts (1000), or releases (10)', wholeNumber)
    .action(async (words: string[]) => {
      const flags = report.optsWithGlobals<ReportFlags>();
      const { cluster, namespace, limit } = flags;
      const since = await pastTimeOf('--since', flags.since);
      const client = connect(flags);
      if (words.length > 0) {
        const page = await client.shadowReleases(rolloutId(words, flags), { since, limit });
        return printReply(flags, page, ...releasesView(page, Date.now()));
      }
      const ranking = await client.shadowReport({
        cluster,
        namespace,
        since,
        limit: limit ?? 1000,
      });
      return printReply(flags, ranking, ...rankingView(ranking, Date.now()));
    });
}
