import { ApiError, type CommandBodies, type CommandReply } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import { useState } from 'preact/hooks';
import { asError } from '../errors';
import { endsSession, useSession } from '../session';
import type { Offer } from './offers';

export type Answers = Pick<CommandBodies['promote'], 'full'> & CommandBodies['freeze'];

export interface Sending {
  readonly isBusy: boolean;
  readonly error?: Error;
  /** Resolves to nothing if it failed. */
  readonly send: (answers: Answers) => Promise<CommandReply | undefined>;
}

const FINAL = ['conflict', 'invalid', 'changed'];

/** Otherwise the command may have been recorded all the same. */
export function isRefusal(error: Error): boolean {
  return error instanceof ApiError && error.problem.status < 500;
}

export function useCommand(id: RolloutId, { verb, body, ifVersion }: Offer): Sending {
  const { client, signOut } = useSession();
  const [idempotencyKey, setKey] = useState(newKey);
  const [state, setState] = useState<Omit<Sending, 'send'>>({ isBusy: false });

  async function send(answers: Answers): Promise<CommandReply | undefined> {
    setState({ isBusy: true });
    // Skipping every step means the same whichever step is running.
    const options = { idempotencyKey, ifVersion: answers.full ? undefined : ifVersion };
    try {
      return await client.command(id, verb, { ...body, ...answers }, options);
    } catch (thrown) {
      if (endsSession(thrown)) signOut(thrown);
      // The rollout's refusal is recorded under its key, and would be the answer for ever.
      if (thrown instanceof ApiError && FINAL.includes(thrown.problem.code)) setKey(newKey());
      setState({ isBusy: false, error: asError(thrown) });
      return undefined;
    }
  }

  return { ...state, send };
}

/** `randomUUID` is missing on a page that is served over plain HTTP. */
function newKey(): string {
  return `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;
}
