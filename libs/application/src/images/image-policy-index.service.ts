import { Inject, Injectable } from '@nestjs/common';
import { Database } from '@sluice/event-store';
import { jsonEscaped } from '@sluice/util';

/** As the indexes `events_with_image_policy` and `bases_with_image_policy` have it, or Postgres would not use them. */
const HAS_POLICY = `
  body LIKE '%"imagePolicy":{%'
    AND sluice.repositories_in(body) && ARRAY(SELECT hashtext(name) FROM unnest($1::text[]) name)`;

const FIND = `
  SELECT stream FROM sluice.events WHERE ${HAS_POLICY}
  UNION SELECT stream FROM sluice.stream_bases WHERE ${HAS_POLICY}
  ORDER BY stream`;

/** The index is over the events themselves, so it cannot lag behind a policy that has just been applied. */
@Injectable()
export class ImagePolicyIndex {
  constructor(@Inject(Database) private readonly database: Database) {}

  /** In order of name. Some may have changed their policy since, or have no rollout. */
  async streamsFollowing(repositories: readonly string[]): Promise<readonly string[]> {
    // Each as it is written in an event.
    const names = repositories.map(jsonEscaped);
    const rows = await this.database.query<{ stream: string }>(FIND, [names]);
    return rows.map(({ stream }) => stream);
  }
}
