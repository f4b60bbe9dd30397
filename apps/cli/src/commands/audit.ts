import type { AuditFilter, AuditPage, DeliveryFilter, Grant } from '@sluice/client';
import { coversCluster } from '@sluice/domain';
import { Option, type Command } from 'commander';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { auditView, deliveryView } from '../audit-views';
import { archiveOption, MASKED_EXPORT } from '../export-file';
import {
  connect,
  refuseEmptyFlags,
  type RemoteFlags,
  remoteVerb,
  rolloutId,
  wholeNumber,
  withAddress,
} from '../remote';
import { print, printData, printError, printList, printReply } from '../terminal';
import { pastTimeOf } from '../times';
import { verification, type VerifyFlags } from '../verification';
import { registerArchive } from './archive';

type FilterFlags = RemoteFlags & Omit<AuditFilter, 'name'>;

export function registerAudit(program: Command): void {
  const audit = program
    .command('audit')
    .description('search, export, verify and archive the whole log');
  registerSearch(audit);
  registerExport(audit);
  registerVerify(audit);
  registerArchive(audit);
  registerAcknowledge(audit);
  registerRebuild(audit);
  registerDelivery(program);
}

function registerSearch(audit: Command): void {
  const search = withFilter(remoteVerb(audit, 'search', 'list events, newest first', true))
    .option('--limit <count>', 'at most this many (default: 200)', wholeNumber)
    .option('--cursor <cursor>', 'go on from where a list has ended')
    .action(async (words: string[]) => {
      const flags = search.optsWithGlobals<FilterFlags & { limit?: number; cursor?: string }>();
      // After a flag, a verb is read as a rollout's name, and a search that finds nothing exits 0.
      const verb = audit.commands.find((each) => each.name() === words[0]);
      if (verb) throw new Error(`put the flags after "audit ${verb.name()}"`);
      const { limit, cursor } = flags;
      const filter = await filterOf(words, flags);
      const page = await connect(flags).audit({ ...filter, limit, cursor });
      if (flags.output) return printData(page, flags.output);
      if (!page.nextCursor) warnOfArchive(page);
      if (page.items.length === 0)
        return printError(`No events found${filter.name ? ` of a rollout "${filter.name}"` : ''}.`);
      print(...auditView(page.items));
      if (page.nextCursor) printError(`There are more: --cursor ${page.nextCursor}`);
    });
}

function registerExport(audit: Command): void {
  const save = withFilter(withAddress(audit.command('export')))
    .description('print events as a file, oldest first')
    .hook('preAction', refuseEmptyFlags)
    .addOption(new Option('--format <format>').choices(['jsonl', 'csv']).default('jsonl'))
    .action(async (words: string[]) => {
      const flags = save.optsWithGlobals<FilterFlags & { format: 'jsonl' | 'csv' }>();
      const filter = await filterOf(words, flags);
      const client = connect(flags);
      const { grants } = await client.whoami();
      await copyOut(await client.exportAudit({ ...filter, format: flags.format }));
      warnOfArchive(await client.audit({ ...filter, limit: 1 }));
      if (isAnyMasked(grants, flags)) printError(`warning: ${MASKED_EXPORT}`);
    });
}

function registerVerify(audit: Command): void {
  const verify = remoteVerb(audit, 'verify', 'find edited, removed, reordered or lost events')
    .option('--head <head>', 'what an earlier run printed; finds a log cut short or rewritten')
    .option('-f, --filename <file>', 'check an export in JSON Lines, with no server')
    .addOption(archiveOption())
    .option('--partial', 'the export has some rollouts only')
    .action(async () => {
      const flags = verify.optsWithGlobals<VerifyFlags>();
      const found = await verification(flags);
      if (flags.output) await printData(found, flags.output);
      else if (found.intact) print(`${found.events} events are intact. Head: ${found.head}`);
      else print(...found.faults, `The log is not intact.`);
      if (!flags.output) [...(found.archiveNotes ?? []), ...found.notes].forEach(printError);
      if (found.intact) return;
      if (flags.filename && !flags.partial && !flags.archive)
        printError('An export of some rollouts only needs --partial.');
      process.exitCode = 1;
    });
}

function registerAcknowledge(audit: Command): void {
  const acknowledge = remoteVerb(audit, 'acknowledge', 'accept a log that was restored or wiped')
    .requiredOption('--reason <text>', 'why, for the log')
    .action(async () => {
      const flags = acknowledge.optsWithGlobals<RemoteFlags & { reason: string }>();
      const reply = await connect(flags).acknowledgeRestore({ reason: flags.reason });
      return printReply(
        flags,
        reply,
        reply.lostHead
          ? `The restore is acknowledged. The record had the head ${reply.lostHead}.`
          : 'Nothing to acknowledge: the log has all that the record knows of.',
      );
    });
}

function registerRebuild(audit: Command): void {
  const rebuild = remoteVerb(audit, 'rebuild', 'build the search index again from the log').action(
    async () => {
      const flags = rebuild.optsWithGlobals<RemoteFlags>();
      const reply = await connect(flags).rebuildAudit();
      return printReply(flags, reply, `${reply.events} events read.`);
    },
  );
}

function registerDelivery(program: Command): void {
  const delivery = withPeriod(remoteVerb(program, 'delivery', 'show delivery figures'))
    .addOption(new Option('--by <unit>').choices(['rollout', 'namespace']).default('rollout'))
    .action(async (words: string[]) => {
      const flags = delivery.optsWithGlobals<RemoteFlags & DeliveryFilter>();
      const filter = { ...(await filterOf(words, flags)), by: flags.by };
      const items = await connect(flags).delivery(filter);
      return printList(flags, items, deliveryView, 'No releases found.');
    });
}

function withPeriod(verb: Command): Command {
  return verb
    .argument('[name...]', 'one rollout; without -n, in every namespace that you may see')
    .option('--since <time>', 'such as 2030-01-02T09:00:00Z, or 24h for that long ago')
    .option('--until <time>', 'the same');
}

function withFilter(verb: Command): Command {
  return withPeriod(verb)
    .option('--actor <name>', 'such as ada, or in full as the history names them')
    .option('--image <text>', 'part of an image')
    .option('--type <type>', 'such as ReleaseAborted or CommandRefused');
}

async function filterOf(words: readonly string[], flags: FilterFlags): Promise<AuditFilter> {
  const { cluster, namespace, actor, image, type } = flags;
  return {
    cluster,
    namespace,
    actor,
    image,
    type,
    name: words.length > 0 ? rolloutId(words, flags).name : undefined,
    since: await pastTimeOf('--since', flags.since),
    until: await pastTimeOf('--until', flags.until),
  };
}

function warnOfArchive({ archivedUntil }: AuditPage): void {
  if (archivedUntil)
    printError(`warning: events up to ${archivedUntil} are archived, so some are left out`);
}

function isAnyMasked(grants: readonly Grant[], { cluster, namespace }: RemoteFlags): boolean {
  const administers = (place: Omit<Grant, 'role'>): boolean =>
    grants.some(
      (grant) =>
        grant.role === 'admin' &&
        coversCluster(grant.cluster, place.cluster) &&
        ['*', place.namespace].includes(grant.namespace),
    );
  return !grants
    .map((grant) => ({
      ...grant,
      ...(grant.cluster === '*' && { cluster }),
      ...(namespace && { namespace }),
    }))
    .filter((place) => coversCluster(cluster, place.cluster))
    .every(administers);
}

async function copyOut({ body }: Response): Promise<void> {
  const source = body ? Readable.fromWeb(body) : Readable.from([]);
  if (process.stdout.isTTY) {
    const { createInterface } = await import('node:readline');
    for await (const line of createInterface({ input: source })) print(line);
    return;
  }
  await pipeline(source, process.stdout, { end: false }).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== 'EPIPE') throw new Error('the export broke off before its end', { cause });
  });
}
