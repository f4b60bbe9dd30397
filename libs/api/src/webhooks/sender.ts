import type { Announced, Announcement } from '@sluice/application';
import type { IncomingHttpHeaders } from 'node:http';
import { parseImage } from '@sluice/domain';
import { ProblemError } from '../problems';

export interface Delivery {
  readonly headers: IncomingHttpHeaders;
  readonly query: Readonly<Record<string, unknown>>;
  readonly json: unknown;
}

/** Reads one kind of sender's payload. Throws `ProblemError` if it is not that. */
export type Sender = (delivery: Delivery) => Omit<Announcement, 'type'>;

interface Push {
  readonly tag?: string | null;
  readonly digest?: string | null;
  readonly at?: string | number | null;
}

export function ignored(why: string): ReturnType<Sender> {
  return { images: [], ignored: why };
}

/** Some registries put the digest where the tag should be, for a push that has none. */
export function pushed(repository: string, { tag, digest, at }: Push): Announced {
  const isUntagged = !tag || tag.includes(':');
  const image = parseImage(
    `${repository}${isUntagged ? '' : `:${tag}`}${digest ? `@${digest}` : ''}`,
  );
  if (!image || image.name !== repository)
    throw new ProblemError('bad-request', 'the payload names no valid image');
  // A number is in seconds. No push is in the future, and one that claimed so would block all others.
  const pushedAt = Math.min(Date.now(), typeof at === 'number' ? at * 1000 : Date.parse(at ?? ''));
  // GitHub sends the year 1 for a time that it does not know.
  return { ...image, pushedAt: pushedAt > 0 ? pushedAt : undefined };
}
