import { ApiError, type SluiceClient } from '@sluice/client';
import { useMutation } from '@tanstack/preact-query';
import { useEffect, useRef } from 'preact/hooks';
import { codeOf, explain } from '../errors';
import { useToast } from '../parts/toasts';
import { useSession } from '../session';
import type { Offer } from './dialog';

type Request = (client: SluiceClient, idempotencyKey: string) => ReturnType<Offer['send']>;

export interface Command {
  readonly isSending: boolean;
  /** No answer has come, so it may have been recorded. `send` then repeats it as it was. */
  readonly isInDoubt: boolean;
  readonly error: Error | null;
  readonly send: (request: Request) => void;
  readonly forgetError: () => void;
}

/** The refusals of the rollout or the train itself. Any other comes before the server looks for an earlier try. */
const FINAL = ['conflict', 'invalid', 'changed', 'not-found'];

/** Its outcome is told in a toast, which may show on another page and so calls it `what`. */
export function useCommand(what: string, onRecorded: () => void): Command {
  const { client, queryClient } = useSession();
  const toast = useToast();
  const unanswered = useRef<{ readonly request: Request; readonly key: string }>(undefined);
  const isShown = useRef(true);
  useEffect(() => () => void (isShown.current = false), []);
  const { isPending, error, mutate, reset } = useMutation({
    async mutationFn(request: Request) {
      const isRepeat = unanswered.current !== undefined;
      const sent = (unanswered.current ??= { request, key: newKey() });
      return sent.request(client, sent.key).catch((error: unknown) => {
        const isRefused =
          error instanceof ApiError &&
          (isRepeat ? FINAL.includes(codeOf(error) ?? '') : error.problem.status < 500);
        if (isRefused) unanswered.current = undefined;
        throw error;
      });
    },
    onSuccess({ result, message }) {
      toast({ text: `${what}${result === 'accepted' ? '' : ' changed nothing'}: ${message}.` });
      if (isShown.current) onRecorded();
    },
    onError(error) {
      if (isShown.current) return;
      const fate = unanswered.current ? 'may not have been recorded' : 'was refused';
      toast({
        text: `${what} ${fate}. ${explain(error)}`,
        isFailure: true,
      });
    },
    onSettled: () => void queryClient.invalidateQueries(),
  });
  const isInDoubt = !isPending && unanswered.current !== undefined && error !== null;
  return { isSending: isPending, isInDoubt, error, send: mutate, forgetError: reset };
}

/** `randomUUID` is missing on a page that is served over plain HTTP. */
function newKey(): string {
  return `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;
}
