/** One finding of `sluice doctor`, as `--json` prints it. */
export interface Check {
  /** `database`, `cluster`, `aws`, or a rollout's `namespace/name`. */
  readonly subject: string;
  readonly result: 'ok' | 'warning' | 'failure';
  readonly message: string;
  /** What to do about it. Absent if it is `ok`. */
  readonly mend?: string;
}
