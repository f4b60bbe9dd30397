// What a view shows while it has nothing else to.
import type { ComponentChildren, VNode } from 'preact';
import { codeOf, explain, isPassing } from '../errors';
import type { Query } from '../use-api';
import type { Tone } from './badge';

interface Parent {
  readonly children?: ComponentChildren;
}

const HEADLINES: Readonly<Record<string, string>> = {
  'not-found': 'Not found',
  forbidden: 'You may not see this',
};

export function Notice({ tone, children }: Parent & { tone: Tone }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

export function Empty({ title, children }: Parent & { title: string }): VNode {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ what }: { what: string }): VNode {
  return (
    <div class="card stack loading" role="status">
      <span class="muted">Loading {what}…</span>
      <i />
      <i />
      <i />
    </div>
  );
}

/** In place of a query's data, until there is some. Its children are the way out of an error. */
export function Pending({
  query,
  what,
  children,
}: Parent & { query: Query<unknown>; what: string }): VNode {
  const { error, isBehind, reload } = query;
  if (!error || isBehind) return <Loading what={what} />;
  return (
    <Empty title={HEADLINES[codeOf(error) ?? ''] ?? `Cannot load ${what}`}>
      <p role="alert">
        {explain(error)} {isPassing(error) && 'Reconnecting…'}
      </p>
      {children ?? <button onClick={reload}>Try again</button>}
    </Empty>
  );
}

/** Above data that could not be brought up to date. */
export function Reconnecting({ query: { data, error } }: { query: Query<unknown> }): VNode | null {
  if (!error || data === undefined) return null;
  return (
    <Notice tone="warn">
      <strong>Reconnecting…</strong> {explain(error)} What you see may be out of date.
    </Notice>
  );
}
