import type { SharedCache, Note } from '@sluice/event-store';

/** The cache of one process, for while the database has the shared one out of reach. */
export class LocalCache implements SharedCache {
  private readonly notes = new Map<string, Omit<Note, 'now'>>();

  constructor(private readonly now: () => Promise<number>) {}

  async look(key: string): Promise<Note> {
    const now = await this.now();
    return { value: undefined, version: 0, ...this.notes.get(key), now };
  }

  async post(key: string, { version }: Note, value: unknown): Promise<boolean> {
    if ((this.notes.get(key)?.version ?? version) !== version) return false;
    this.notes.set(key, { value, version: version + 1 });
    return true;
  }
}
