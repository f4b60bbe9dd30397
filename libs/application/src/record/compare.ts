import { iso } from '@sluice/audit';
import type { LogEnd, PostgresRecordCheck } from '@sluice/event-store';
import { KubeError, type RecordConfigMap, type RecordText } from '@sluice/kubernetes';
import { Unreachable } from '../errors';
import { parseRecord, type InstallationRecord } from './record';

export interface Comparison {
  readonly seen: RecordText | undefined;
  readonly record: InstallationRecord | undefined;
  readonly end: LogEnd;
  /** Why the log is not the one that the record knows, if it is not. */
  readonly fault: string | undefined;
}

/** It changes nothing. Rejects with `RecordNotSetUp` or `Unreachable`. */
export async function compareWithRecord(
  configMap: RecordConfigMap,
  check: Pick<PostgresRecordCheck, 'end'>,
): Promise<Comparison> {
  // The record first: another replica may move it past any end that was read before.
  const seen = await configMap.read().catch(unreachable);
  const record = seen?.text ? parseRecord(seen.text) : undefined;
  if (seen?.text && !record) {
    throw new Unreachable(
      `${configMap.description} is not a record that this Sluice can read: upgrade Sluice, or mend or delete it`,
    );
  }
  const end = await check.end(record?.end.head);
  const fault =
    record && !end.hasHead
      ? `the log lacks the event of ${iso(record.end.at)} at position ${parseInt(record.end.head)}, which ${configMap.description} has recorded: it was cut short, recomputed or restored, or it is another installation's`
      : undefined;
  return { seen, record, end, fault };
}

/** What someone who verifies the log should know, beside any fault. */
export function notesOn({ record, fault }: Comparison): readonly string[] {
  if (!record) return ['The cluster has no record of this log yet.'];
  const position = parseInt(record.end.head);
  return [
    fault
      ? 'After a deliberate restore, an admin runs "sluice audit acknowledge --reason TEXT".'
      : `The record on the cluster confirms the log up to position ${position}.`,
    ...record.acknowledged.map(
      ({ lost, actor, at }) =>
        `At ${iso(at)}, ${actor} acknowledged the loss of a log that ended at ${iso(lost.at)} with the head ${lost.head}.`,
    ),
  ];
}

export function unreachable(error: unknown): never {
  throw error instanceof KubeError ? new Unreachable(error.message) : error;
}
