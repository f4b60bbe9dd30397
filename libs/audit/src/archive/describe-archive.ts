import { iso } from '../event-describer';
import type { Archive } from './archive-events';

/** What someone should know who has verified a log without its archives. */
export function notesOnArchives(archives: readonly Archive[]): string[] {
  const last = archives.at(-1);
  if (!last) return [];
  const rest = last.pruned
    ? 'The older events that are left match the digest that was recorded then.'
    : 'That run has not ended, so the older events that are left are checked only within their streams. If it was interrupted, run it again.';
  return [
    `The seals are checked after position ${last.through}. At ${iso(last.at)}, ${last.actor} archived the log up to there. ${rest}`,
    `To check the whole log, give --archive the folder with ${archives.length === 1 ? last.file : `the ${archives.length} archives up to ${last.file}`}.`,
  ];
}

export function headIsArchived(
  head: string | undefined,
  archive: Archive | undefined,
): string | undefined {
  const position = parseInt(head ?? '0');
  return position > 0 && position <= (archive?.through ?? 0)
    ? `the saved head at position ${position} is archived, so it can be checked only with --archive`
    : undefined;
}
