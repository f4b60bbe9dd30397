import type { Grant } from '@sluice/client';
import type { ComponentChildren, VNode } from 'preact';
import { Brand } from './parts/brand';
import { Toasts } from './parts/toasts';
import { useSession } from './session';

const SECTIONS = [
  ['/', 'Fleet'],
  ['/audit', 'Audit'],
  ['/shadow', 'Shadow'],
] as const;

export function Shell({ path, children }: { path: string; children: ComponentChildren }): VNode {
  const { principal, signOut } = useSession();
  const roles = principal.grants.map(describeGrant).join(', ') || 'no role';
  return (
    <>
      <header class="top">
        <Brand />
        <nav aria-label="Sections">
          {SECTIONS.map(([to, label]) => (
            <a key={to} href={`#${to}`} aria-current={to === path ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <p class="who" title={`${principal.name}: ${roles}`}>
          <strong>{principal.name}</strong> <span class="muted">{roles}</span>
        </p>
        <button class="quiet" onClick={() => signOut()}>
          Sign out
        </button>
      </header>
      <main class="page">
        <Toasts>{children}</Toasts>
      </main>
    </>
  );
}

function describeGrant({ role, namespace }: Grant): string {
  return namespace === '*' ? `${role} everywhere` : `${role} in ${namespace}`;
}
