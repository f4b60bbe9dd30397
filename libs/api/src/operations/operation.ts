import type { Command, CommandBus, Query, QueryBus } from '@nestjs/cqrs';
import { Forbidden, RecordDenial, type Caller } from '@sluice/application';
import type { Infer } from '@sluice/client';
import { type RolloutId } from '@sluice/domain';
import { z } from 'zod';
import type { Share } from '../admission/capacity';
import { ProblemError } from '../problems';
import { runInTurn } from './run-in-turn';

/** What a transport hands an operation, beside its input. */
export interface Context {
  readonly commands: Pick<CommandBus, 'execute'>;
  readonly queries: Pick<QueryBus, 'execute'>;
  readonly caller: Caller;
  readonly share: Share;
  /** Ends a stream. */
  readonly signal: AbortSignal;
}

interface Description<Input, Reply extends z.ZodType> {
  /** Its operationId, and its GraphQL field. */
  readonly name: string;
  readonly summary: string;
  /** Under /v1. Its `:parameters` are fields of the input, which may have no others. */
  readonly path: string;
  readonly input: Input;
  readonly reply: Reply;
  /** Which of a caller's conditions it honours. */
  readonly conditions?: readonly ('idempotencyKey' | 'ifVersion')[];
  /** REST sends this stream as one file, whose media type goes by the input's `format`. */
  readonly files?: Readonly<Record<string, string>>;
  /** In a GraphQL document, if it is more than usual. One that reads the whole log costs 50,000. */
  readonly cost?: number;
  /** It takes manifests, so an admin may send it a large body. */
  readonly takesManifests?: boolean;
  /** With this, a REST caller may ask for the reply to be held back until it can change no more. */
  isFinal?(reply: Infer<Reply>): boolean;
}

type Run<Input, Result> = (input: Input, context: Context) => Promise<Result>;

/** One thing that the API does. REST and GraphQL are both made from the list of these. */
export interface Operation extends Description<z.ZodObject, z.ZodType> {
  readonly kind: 'query' | 'command' | 'stream';
  /** Validates its input. A stream resolves to an `AsyncIterable` of replies. */
  run(input: unknown, context: Context): Promise<unknown>;
}

function defining<const Kind extends Operation['kind']>(kind: Kind) {
  return <Shape extends z.ZodRawShape, Reply extends z.ZodType>(
    description: Description<Shape, Reply>,
    run: Run<
      z.output<z.ZodObject<Shape>>,
      Kind extends 'stream' ? AsyncIterable<Infer<Reply>> : Infer<Reply>
    >,
  ): Operation => ({
    ...description,
    input: z.strictObject(description.input),
    kind,
    async run(given, context) {
      const { conditions = [] } = description;
      for (const condition of ['idempotencyKey', 'ifVersion'] as const) {
        if (context.caller[condition] === undefined || conditions.includes(condition)) continue;
        throw new ProblemError(
          'bad-request',
          `${description.name} cannot honour ${HEADERS[condition]}`,
        );
      }
      const input = parse(this.input, given) as z.output<z.ZodObject<Shape>>;
      const { reason, ...about } = input as { reason?: string } & Partial<RolloutId>;
      const caller = { ...context.caller, reason };
      try {
        return await runInTurn(this, context, () => run(input, { ...context, caller }));
      } catch (error) {
        if (kind !== 'command' || !(error instanceof Forbidden)) throw error;
        const { cluster, namespace, name } = about;
        const denial = { cluster, namespace, name: namespace && name, message: error.message };
        // All denials go to one stream, so those that ran at once would race for it without end.
        await context.share.queue('query', () =>
          context.commands.execute(
            new RecordDenial({ ...denial, command: description.name }, caller),
          ),
        );
        throw error;
      }
    },
  });
}

export const HEADERS = { idempotencyKey: 'Idempotency-Key', ifVersion: 'If-Match' } as const;

export const query = defining('query');
export const command = defining('command');
export const stream = defining('stream');

/** Runs an operation whose input is a query's, and whose reply is that query's result. */
export function viaQuery<Input, Result>(
  Message: new (input: Input, caller: Caller) => Query<Result>,
): Run<Input, Result> {
  return (input, { queries, caller }) => queries.execute(new Message(input, caller));
}

export function viaCommand<Input, Result>(
  Message: new (input: Input, caller: Caller) => Command<Result>,
): Run<Input, Result> {
  return (input, { commands, caller }) => commands.execute(new Message(input, caller));
}

export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input, {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join('.') || 'request'}: ${message.slice(0, 200)}`);
  throw new ProblemError('bad-request', faults.join('; '));
}
