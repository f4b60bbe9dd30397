import { VersionConflict } from './errors';

/** For an append that is not worth a retry if another writer was first. */
export async function unlessOutrun(append: Promise<unknown>): Promise<void> {
  await append.catch((error: unknown) => {
    if (!(error instanceof VersionConflict)) throw error;
  });
}
