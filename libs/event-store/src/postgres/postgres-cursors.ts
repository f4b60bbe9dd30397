import type { Cursors } from '../cursors';
import type { Database } from './database';

export class PostgresCursors implements Cursors {
  constructor(private readonly database: Database) {}

  async claim(name: string, holder: string, leaseMs: number): Promise<number | undefined> {
    const [row] = await this.database.query<{ position: string }>(
      `INSERT INTO sluice.cursors AS cursor (name, holder, leased_until, position)
       VALUES ($1, $2, sluice.now_ms() + $3, (SELECT coalesce(max(position), 0) FROM sluice.events))
       ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, leased_until = excluded.leased_until
       WHERE cursor.holder = excluded.holder OR cursor.leased_until <= sluice.now_ms()
       RETURNING position`,
      [name, holder, leaseMs],
    );
    return row && Number(row.position);
  }

  async advance(name: string, holder: string, position: number): Promise<boolean> {
    const rows = await this.database.query(
      'UPDATE sluice.cursors SET position = $3 WHERE name = $1 AND holder = $2 RETURNING name',
      [name, holder, position],
    );
    return rows.length > 0;
  }
}
