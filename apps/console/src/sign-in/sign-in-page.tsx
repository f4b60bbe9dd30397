import type { IdentityProvider } from '@sluice/client';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { explain, RETRY_MS } from '../errors';
import { Brand } from '../parts/brand';
import { Loading, Notice } from '../parts/states';
import { connect } from '../session';
import type { Signing } from './use-sign-in';

export function SignInPage({ isBusy, error, signIn, signInAt }: Signing): VNode {
  const [token, setToken] = useState('');
  const providers = useProviders();
  useEffect(() => void (document.title = 'Sign in · Sluice'), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    if (token.trim()) signIn(token.trim());
  };
  // After a reload, the form would only flash by.
  if (isBusy && !error && !token) {
    return (
      <main class="sign-in">
        <Loading what="the console" />
      </main>
    );
  }
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <Brand />
        <h1>Sign in</h1>
        {error && (
          <Notice tone={isBusy ? 'warn' : 'bad'}>
            {explain(error)} {isBusy && 'Trying again…'}
          </Notice>
        )}
        {providers.map((provider) => (
          <button
            key={provider.issuer}
            type="button"
            class="primary"
            onClick={() => signInAt(provider)}
          >
            Sign in with {new URL(provider.issuer).host}
          </button>
        ))}
        <label class="field">
          {providers.length > 0 ? 'Or paste a token' : 'API or OIDC token'}
          <input
            type="password"
            autocomplete="off"
            autofocus
            required
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        <button class={providers.length > 0 ? undefined : 'primary'}>
          {isBusy && !error ? 'Signing in…' : 'Sign in'}
        </button>
        <p class="muted small">
          The token stays in this tab until you close it. An admin can make you one with{' '}
          <code>sluice token create</code>.
        </p>
      </form>
    </main>
  );
}

function useProviders(): readonly IdentityProvider[] {
  const [providers, setProviders] = useState<readonly IdentityProvider[]>([]);
  const [failures, setFailures] = useState(0);
  useEffect(() => {
    const ask = (): Promise<void> =>
      connect()
        .identityProviders()
        .then(setProviders, () => setFailures(failures + 1));
    const timer = setTimeout(() => void ask(), failures > 0 ? RETRY_MS : 0);
    return () => clearTimeout(timer);
  }, [failures]);
  return providers;
}
