import { ApiError, ServerUnreachable } from '@sluice/client';
import { ProviderUnreachable } from '@sluice/client/oidc';

/** After a passing error. */
export const RETRY_MS = 2000;

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** Whether the same call may succeed in a moment. */
export function isPassing(error: Error): boolean {
  if (error instanceof ApiError) return [429, 503].includes(error.problem.status);
  return error instanceof ServerUnreachable;
}

export function codeOf(error: Error): string | undefined {
  return error instanceof ApiError ? error.problem.code : undefined;
}

/** As a sentence. A name that it begins with, such as `v2`, `shop/web` or the field in `at: …`, keeps its case. */
export function explain(error: Error): string {
  if (error instanceof ServerUnreachable && !(error instanceof ProviderUnreachable))
    return 'The server does not answer.';
  return `${error.message.replace(/^[a-z]+ /, capitalise).replace(/\.$/, '')}.`;
}

function capitalise(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
