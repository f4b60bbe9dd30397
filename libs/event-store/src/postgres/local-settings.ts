import pg from 'pg';

export type Queryable = <Row extends object>(
  sql: string,
  values?: readonly unknown[],
) => Promise<pg.QueryResult<Row>>;

/**
 * Queries that each run with `settings`, for their own transaction only. A pooler refuses them as
 * start-up parameters, and would hand a SET on to its next client. They go out in one message with
 * the query: after a BEGIN, a client that stalled before its COMMIT would keep the log locked.
 */
export function withLocalSettings(
  pool: Pick<pg.Pool, 'query'>,
  settings: Readonly<Record<string, string>>,
): Queryable {
  const calls = Object.entries(settings).map(
    ([name, value]) => `set_config(${pg.escapeLiteral(name)}, ${pg.escapeLiteral(value)}, true)`,
  );
  // It gives no row, which the driver would take for one of the query's.
  const setUp = `SELECT WHERE ${calls.join(' || ')} IS NULL`;
  return async <Row extends object>(sql: string, values: readonly unknown[] = []) => {
    const query = values.length > 0 ? preceded(setUp, sql, values) : `${setUp}; ${sql}`;
    // A pool resolves a query object as it does a text, with one result for each statement.
    const results = (await pool.query(query as string)) as unknown as pg.QueryResult<Row>[];
    return results.at(-1) as pg.QueryResult<Row>;
  };
}

/** All that comes before the query's Sync is one transaction. No statement has a name. */
function preceded(first: string, text: string, values: readonly unknown[]): pg.Submittable {
  const query = new pg.Query(text, [...values]);
  const submit = query.submit.bind(query);
  query.submit = (connection) => {
    connection.stream.cork();
    try {
      connection.parse({ name: '', text: first, types: [] }, true);
      connection.bind({}, true);
      connection.execute({}, true);
      return submit(connection);
    } finally {
      connection.stream.uncork();
    }
  };
  return query;
}
