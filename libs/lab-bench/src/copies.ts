// A large log, made of copies of one real rollout's events.
import { INSTANT, weights } from './shop';
import type { InstalledSluice, Testbed } from './testbed';

export const VERSION = 'SELECT version FROM sluice.streams WHERE name = $1';
const REPORT = 'SELECT report FROM sluice.streams WHERE name = $1';

/** Appends the events of stream $1 from version $2 to $3 to each stream of $4, with images of its own. */
const COPY = `
  SELECT count(*) FROM unnest($4::text[]) target, LATERAL sluice.append(
    target, coalesce((SELECT version FROM sluice.streams WHERE name = target), 0),
    ARRAY(
      SELECT replace(
        replace(
          replace(body, '"' || split_part($1, '/', 1) || '"', '"' || split_part(target, '/', 1) || '"'),
          '"docker.io/library/shop"', '"docker.io/' || target || '"'
        ),
        '"shop:v', '"' || target || ':v'
      )
      FROM generate_series(1, $5::integer) round, sluice.events
      WHERE stream = $1 AND version BETWEEN $2 AND $3 ORDER BY round, version
    ), NULL, NULL)`;

/** Gives each stream of $2 the report $1, with the images of its own copy. */
const COPY_REPORT = `
  UPDATE sluice.streams SET report = replace($1, '"shop:v', '"' || name || ':v') WHERE name = ANY ($2)`;

export interface Original {
  /** It is left with the api role alone. */
  readonly sluice: InstalledSluice;
  readonly source: string;
  /** The version at which its first release had ended. */
  readonly first: number;
  /** What its worker had reported then. */
  readonly firstReport: string;
  /** The events after `start`, up to `end`, can follow themselves. */
  readonly start: number;
  readonly end: number;
}

export async function recordOriginal(testbed: Testbed): Promise<Original> {
  const sluice = await testbed.sluice();
  const shop = await testbed.shop(sluice, {
    replicas: 4,
    steps: weights(20, 50),
    annotations: { 'sluice/image-repository': 'shop', 'sluice/image-semver': '*' },
    world: INSTANT,
  });
  const source = `${shop.world.namespace}/shop`;
  await sluice.rests();
  const first = await sluice.number(VERSION, [source]);
  const firstReport = String(await sluice.value(REPORT, [source]));
  const versions = [];
  await shop.release();
  // There and back again, so that these events can follow themselves.
  for (const tag of ['v1', 'v2', 'v1', 'v2']) {
    await shop.handle.direct({ type: 'undo' });
    await shop.replacedBy(tag);
    await sluice.rests();
    versions.push(await sluice.number(VERSION, [source]));
  }
  const [, start = 0, , end = 0] = versions;
  await sluice.server.stop('SIGTERM');
  sluice.server = sluice.startServer({ SLUICE_ROLES: 'api' });

  return { sluice, source, first, firstReport, start, end };
}

/** Rollouts at rest after their first release, as a worker leaves them. */
export async function copyAtRest(
  { sluice, source, first, firstReport }: Original,
  names: readonly string[],
): Promise<void> {
  await sluice.number(COPY, [source, 1, first, names, 1]);
  await sluice.number(COPY_REPORT, [firstReport, names]);
}

/** Resolves to the number of events that it has added. */
export function copyWhole(
  { sluice, source, end }: Original,
  names: readonly string[],
): Promise<number> {
  return sluice.number(COPY, [source, 1, end, names, 1]);
}

/** One history of about that many events. */
export async function copyLong(original: Original, name: string, events: number): Promise<void> {
  const { sluice, source, start, end } = original;
  await copyWhole(original, [name]);
  const rounds = Math.max(1, Math.ceil((events - end) / (end - start)));
  await sluice.number(COPY, [source, start + 1, end, [name], rounds]);
}
