/** Runs a task on request and then as often as it asks, but never twice at once. */
export class Poller {
  private isBusy = false;
  private isOwed = false;
  private isStopped = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  /** `task` never rejects. It resolves to the time until its next run, if it wants one. */
  constructor(private readonly task: () => Promise<number | undefined>) {}

  /** Requests that come during a run add up to one more run. */
  readonly ask = (): void => {
    if (this.isStopped) return;
    if (this.isBusy) this.isOwed = true;
    else void this.run();
  };

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private async run(): Promise<void> {
    clearTimeout(this.timer);
    this.isBusy = true;
    this.isOwed = false;
    const nextMs = await this.task();
    this.isBusy = false;
    if (this.isOwed) this.ask();
    else if (nextMs !== undefined && !this.isStopped) this.timer = setTimeout(this.ask, nextMs);
  }
}
