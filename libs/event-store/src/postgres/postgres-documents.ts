import type { Documents } from '../documents';
import type { Database } from './database';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export class PostgresDocuments implements Documents {
  constructor(private readonly database: Database) {}

  async put(value: unknown): Promise<string> {
    const [row] = await this.database.query<{ id: string }>(
      `INSERT INTO sluice.documents (digest, body) VALUES (sha256(convert_to($1, 'UTF8')), $1)
       ON CONFLICT (digest) DO UPDATE SET digest = excluded.digest RETURNING id`,
      [JSON.stringify(value)],
    );
    if (!row) throw new Error('an upsert gave no row');
    return row.id;
  }

  async get(id: string): Promise<unknown> {
    // Postgres would refuse to compare any other text with an id.
    if (!UUID.test(id)) return undefined;
    const [row] = await this.database.query<{ body: string }>(
      'SELECT body FROM sluice.documents WHERE id = $1',
      [id],
    );
    return row && JSON.parse(row.body);
  }
}
