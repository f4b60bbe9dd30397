import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { explain } from './errors';
import { Brand } from './parts/brand';
import { Loading, Notice } from './parts/states';
import type { Signing } from './use-sign-in';

export function SignIn({ isBusy, error, signIn }: Signing): VNode {
  const [token, setToken] = useState('');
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
        <label class="field">
          API or OIDC token
          <input
            type="password"
            autocomplete="off"
            autofocus
            required
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        <button class="primary">{isBusy && !error ? 'Signing in…' : 'Sign in'}</button>
        <p class="muted small">
          The token stays in this tab until you close it. An admin can make you one with{' '}
          <code>sluice token create</code>.
        </p>
      </form>
    </main>
  );
}
