export abstract class ReconcileTrigger {
  /** Asks for a pass soon. It neither waits nor fails: the schedule has the stream as due already. */
  abstract wake(stream: string, isInBulk?: boolean): void;
  /** The same, ahead of all other passes, for a stream that has just been appended to. */
  abstract hurry(stream: string): void;
}
