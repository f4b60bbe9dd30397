export class KeyReused extends Error {
  constructor() {
    super('this idempotency key was used for a different request');
  }
}

export class Contended extends Error {
  constructor(stream: string) {
    super(`too many writers are changing ${stream} at once; nothing was recorded, so try again`);
  }
}
