import { ApiError, type CommandBodies, type CommandReply } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import { useMutation, type UseMutationResult } from '@tanstack/preact-query';
import { useState } from 'preact/hooks';
import { codeOf } from '../errors';
import { useSession } from '../session';
import type { Offer } from './offers';

export type Answers = Pick<CommandBodies['promote'], 'full'> & CommandBodies['freeze'];

const FINAL = ['conflict', 'invalid', 'changed'];

/** Otherwise the command may have been recorded all the same. */
export function isRefusal(error: Error): boolean {
  return error instanceof ApiError && error.problem.status < 500;
}

export function useCommand(
  id: RolloutId,
  { verb, body, ifVersion }: Offer,
  onSuccess: (reply: CommandReply) => void,
): UseMutationResult<CommandReply, Error, Answers> {
  const { client } = useSession();
  const [idempotencyKey, setKey] = useState(newKey);
  return useMutation({
    mutationFn(answers) {
      // Skipping every step means the same whichever step is running.
      const options = { idempotencyKey, ifVersion: answers.full ? undefined : ifVersion };
      return client.command(id, verb, { ...body, ...answers }, options);
    },
    onSuccess,
    onError(error) {
      // The rollout's refusal is recorded under its key, and would be the answer for ever.
      if (FINAL.includes(codeOf(error) ?? '')) setKey(newKey());
    },
  });
}

/** `randomUUID` is missing on a page that is served over plain HTTP. */
function newKey(): string {
  return `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;
}
