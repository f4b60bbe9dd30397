import { LogUnavailable, type Database } from '@sluice/event-store';
import { failure, ok, warning, type Finding } from './findings';

const OLDEST_POSTGRES = 13;

const SERVER = `
  SELECT current_setting('server_version_num')::int / 10000 AS major,
    pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool AS "isReadOnly",
    has_database_privilege(current_database(), 'CREATE') AS "mayCreate",
    to_regclass('sluice.schema_version') IS NOT NULL AS "hasSchema",
    array(
      SELECT name FROM pg_settings
      WHERE name IN ('fsync', 'full_page_writes', 'synchronous_commit') AND setting = 'off'
    ) AS "turnedOff"`;

interface Server {
  readonly major: number;
  readonly isReadOnly: boolean;
  readonly mayCreate: boolean;
  readonly hasSchema: boolean;
  readonly turnedOff: readonly string[];
}

/** Loading a rollout takes the tables of this schema, and `doctor` does not migrate. */
const OLDEST_READABLE = 13;

export interface DatabaseCheckup {
  readonly findings: readonly Finding[];
  /** Whether there is a log that this code can read. */
  readonly hasLog: boolean;
}

/** `known` is the schema version of this code. */
export async function checkDatabase(database: Database, known: number): Promise<DatabaseCheckup> {
  try {
    const [server] = await database.query<Server>(SERVER);
    if (!server) throw new LogUnavailable(`${database.address} gave no answer`);
    const found = await schemaVersionOn(server, database);
    return {
      findings: [
        checkServer(server, database.address),
        checkSchema(server, found, known),
        ...checkDurability(server),
      ],
      hasLog: found >= OLDEST_READABLE && found <= known,
    };
  } catch (error) {
    if (!(error instanceof LogUnavailable)) throw error;
    const mend =
      'see that Postgres runs and can be reached, and that DATABASE_URL names the owner of the schema sluice. No rollout can be checked until then';
    return { findings: [failure(error.message, mend)], hasLog: false };
  }
}

/** 0 if there is no schema. */
export async function schemaVersionOf(database: Database): Promise<number> {
  const [server] = await database.query<Server>(SERVER);
  return schemaVersionOn(server, database);
}

async function schemaVersionOn(server: Server | undefined, database: Database): Promise<number> {
  if (!server?.hasSchema) return 0;
  const [row] = await database.query<{ found: number }>(
    'SELECT coalesce(max(version), 0)::int AS found FROM sluice.schema_version',
  );
  return row?.found ?? 0;
}

function checkServer({ major, isReadOnly }: Server, address: string): Finding {
  const server = `Postgres ${major} at ${address}`;
  if (major < OLDEST_POSTGRES)
    return failure(`${server} is too old`, `use Postgres ${OLDEST_POSTGRES} or later`);
  if (!isReadOnly) return ok(`${server} answers`);
  return failure(
    `${server} is read-only`,
    'point DATABASE_URL at the primary, with default_transaction_read_only off',
  );
}

function checkSchema({ mayCreate }: Server, found: number, known: number): Finding {
  if (found === known) return ok(`the schema is at version ${known}`);
  if (found > known) {
    const message = `the schema is at version ${found}, and this Sluice knows only ${known}`;
    return failure(message, 'upgrade Sluice');
  }
  if (found > 0) {
    const unread = found < OLDEST_READABLE ? ', so no rollout is checked' : '';
    const message = `the schema is at version ${found} of ${known}${unread}`;
    return warning(message, 'take a backup, and start the server, which migrates it');
  }
  if (mayCreate) return warning('there is no schema yet', 'start the server, which creates it');
  return failure(
    'there is no schema, and this user may not create one',
    'GRANT CREATE ON DATABASE to the user in DATABASE_URL',
  );
}

function checkDurability({ turnedOff }: Server): readonly Finding[] {
  if (turnedOff.length === 0) return [ok('commits are durable')];
  return turnedOff.map((name) =>
    failure(
      `${name} is off, so a crash can lose a decision that has been acted on`,
      `set ${name} = on, for the server and for any database or role that overrides it`,
    ),
  );
}
