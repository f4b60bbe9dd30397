import { ApiError } from '@sluice/client';
import { SignInFailed } from '@sluice/client/oidc';
import { MutationCache, QueryCache, QueryClient } from '@tanstack/preact-query';

/** One for each session, so that no answer outlives its token. */
export function createQueryClient(signOut: (cause: Error) => void): QueryClient {
  const onError = (error: Error): void => {
    const isRefused = error instanceof ApiError && error.problem.status === 401;
    if (isRefused || error instanceof SignInFailed) signOut(error);
  };
  // A failure shows at once. Above all, a command is never held back or sent again unasked.
  const once = { retry: false, networkMode: 'always', gcTime: 0 } as const;
  return new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
    defaultOptions: { queries: once, mutations: once },
  });
}
