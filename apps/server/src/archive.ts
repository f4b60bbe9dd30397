// `sluice audit archive`. It is no route of the API, so that no token is enough to delete history.
import { compareWithRecord, Unreachable } from '@sluice/application';
import { Archiver } from '@sluice/audit';
import { Database, knownSchema, PostgresEventLog, PostgresRecordCheck } from '@sluice/event-store';
import { RecordConfigMap, RecordNotSetUp } from '@sluice/kubernetes';
import { hostname } from 'node:os';
import { connectClusters } from './clusters/connect';
import { schemaVersionOf } from './doctor/check-database';
import { ReadOnlyDatabase } from './doctor/read-only-database';
import { createLogger } from './logging';
import { readSettings, type Settings } from './settings';

/** For one statement. No request waits for these, and one may have a long log to search. */
const TIMEOUT_MS = 120_000;

export interface ArchiveOptions {
  /** Epoch milliseconds. */
  readonly before: number;
  readonly folder: string;
  readonly skipNotifications?: boolean | undefined;
  readonly reason?: string | undefined;
  onProgress(line: string): void;
}

export async function archive(
  env: NodeJS.ProcessEnv,
  { reason, ...options }: ArchiveOptions,
): Promise<void> {
  const settings = readSettings(env);
  await requireCurrentSchema(settings);
  const database = new Database(settings.DATABASE_URL, TIMEOUT_MS);
  try {
    const [role] = await database.query<{ name: string }>('SELECT session_user AS name');
    const actor = `${env['USER'] || 'someone'} (on ${hostname()}, database role ${role?.name})`;
    const recorded = await recordedPosition(settings, database);
    const request = { ...options, recorded, origin: { actor, source: 'cli', reason } };
    await new Archiver(database, new PostgresEventLog(database), request).run();
  } finally {
    await database.close();
  }
}

/** Migrating is the servers' business. One that is older could not load a rollout that has been archived. */
async function requireCurrentSchema({ DATABASE_URL }: Settings): Promise<void> {
  const database = new ReadOnlyDatabase(DATABASE_URL);
  const found = await schemaVersionOf(database).finally(() => database.close());
  if (found < knownSchema())
    throw new Error(
      `nothing is archived, since the database has schema ${found} and this Sluice has ${knownSchema()}: upgrade and start the servers first`,
    );
}

/** Undefined if the installation runs without a record. Rejects unless the record confirms the log. */
async function recordedPosition(
  settings: Settings,
  database: Database,
): Promise<number | undefined> {
  if (settings.SLUICE_SHADOW) return undefined;
  const check = new PostgresRecordCheck(database);
  const { kube } = connectClusters(settings, createLogger('silent')).require();
  const configMap = new RecordConfigMap(kube, settings.recordPlace);
  let cause = `there is none in ${configMap.description}`;
  try {
    const { record, fault } = await compareWithRecord(configMap, check);
    if (fault) throw new Error(`nothing is archived, since ${fault}. See "sluice audit verify"`);
    if (record) return parseInt(record.end.head);
  } catch (error) {
    if (!(error instanceof RecordNotSetUp || error instanceof Unreachable)) throw error;
    cause = error.message;
  }
  if (!(await check.state()).hasRecord) return undefined;
  throw new Error(
    `nothing is archived, since the log's record on the cluster cannot be read (${cause}): set KUBECONFIG and SLUICE_RECORD as the server has them`,
  );
}
