import { LogUnavailable } from '@sluice/event-store';

interface Line {
  /** Settles when the last in line has had its turn. */
  readonly cleared: Promise<void>;
  readonly length: number;
}

/**
 * Lets this process's commands at a stream one at a time, in the order in which they came. If they
 * raced, each would undo the others' work, and a backlog would cost the square of its length.
 */
export class StreamMutex {
  private readonly lines = new Map<string, Line>();

  /** With the one whose turn it is. */
  waitingAt(stream: string): number {
    return this.lines.get(stream)?.length ?? 0;
  }

  /** If the log is away, all in line are told so. Otherwise each would wait out a timeout in turn. */
  async take<Result>(stream: string, work: () => Promise<Result>): Promise<Result> {
    const line = this.lines.get(stream);
    const result = line ? line.cleared.then(work) : work();
    const cleared = result.then(ignore, onlyUnavailable);
    cleared.catch(ignore);
    this.lines.set(stream, { cleared, length: this.waitingAt(stream) + 1 });
    try {
      return await result;
    } finally {
      this.leave(stream);
    }
  }

  private leave(stream: string): void {
    const line = this.lines.get(stream);
    if (line && line.length > 1) this.lines.set(stream, { ...line, length: line.length - 1 });
    else this.lines.delete(stream);
  }
}

const ignore = (): void => undefined;

function onlyUnavailable(error: unknown): void {
  if (error instanceof LogUnavailable) throw error;
}
