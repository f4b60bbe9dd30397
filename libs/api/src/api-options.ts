/** The host provides these from a global module. */
export abstract class ApiOptions {
  abstract readonly requestsPerSecond: number;
  /** By the type of webhook. */
  abstract readonly webhookSecrets: Readonly<Record<string, string | undefined>>;
  /** The folder of the built code, for its subprocesses. */
  abstract readonly dist: string;
}
