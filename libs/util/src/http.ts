export interface Request {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | undefined;
  /** Takes any certificate. */
  readonly insecure?: boolean | undefined;
}

export interface Reply {
  readonly status: number;
  readonly body: string;
}

/** Rejects with `RequestFailed`. A redirect is a reply like any other, and is not followed. */
export type Send = (request: Request, signal: AbortSignal) => Promise<Reply>;

/** Its message names the host, and never a path, a query or a header. */
export class RequestFailed extends Error {}
