import { tagOf } from '@sluice/lab-world';
import type { Status } from './stage';

/** The version that has this role, if one has. */
export function versionWith(
  status: Status | undefined,
  role: 'stable' | 'aborted',
): string | undefined {
  const image = status?.revisions.find((revision) => revision.role === role)?.images[0];
  return image && tagOf(image);
}
