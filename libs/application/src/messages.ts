import { Command, Query } from '@nestjs/cqrs';
import type { Paging } from '@sluice/client';
import type { Caller } from './caller';

// Whatever is on a bus says who asks, and its handler checks that they may.

export abstract class CallerCommand<Input, Result> extends Command<Result> {
  constructor(
    readonly input: Input,
    readonly caller: Caller,
  ) {
    super();
  }
}

export abstract class CallerQuery<Input, Result> extends Query<Result> {
  constructor(
    readonly input: Input,
    readonly caller: Caller,
  ) {
    super();
  }
}

export type Paged = Paging & { readonly limit: number };
