export class VersionConflict extends Error {
  constructor(stream: string, expectedVersion: number) {
    super(`${stream} is no longer at version ${expectedVersion}`);
  }
}

export class DuplicateReceipt extends Error {
  constructor() {
    super('a request with this idempotency key has already been recorded');
  }
}

export class CorruptStream extends Error {
  constructor(stream: string, version: number, fault: string) {
    super(`the event stream of ${stream} is corrupt at version ${version}: ${fault}`);
  }
}

/** After an append, the outcome is unknown: the commit may have gone through. */
export class LogUnavailable extends Error {}
