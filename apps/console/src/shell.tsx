import type { Grant } from '@sluice/client';
import { coversCluster, DEFAULT_CLUSTER, EVERY_CLUSTER, formatNamespace } from '@sluice/domain';
import type { ComponentChildren, VNode } from 'preact';
import { Brand } from './parts/brand';
import { Toasts } from './parts/toasts';
import { hrefOf } from './route';
import { useEveryCluster, useSession } from './session';

export function Shell({ path, children }: { path: string; children: ComponentChildren }): VNode {
  const { principal, signOut } = useSession();
  const cluster = useEveryCluster();
  const sections = [
    { label: 'Fleet', to: '/' },
    { label: 'Gates', to: '/gates' },
    { label: 'Trains', to: '/trains' },
    ...(cluster ? [{ label: 'Clusters', to: '/clusters' }] : []),
    { label: 'Audit', to: '/audit', params: { cluster } },
    { label: 'Shadow', to: '/shadow', params: { cluster } },
  ];
  const roles =
    principal.grants.map((grant) => describeGrant(grant, !!cluster)).join(', ') || 'no role';
  return (
    <>
      <header class="top">
        <Brand />
        <nav aria-label="Sections">
          {sections.map(({ label, to, params }) => (
            <a key={to} href={hrefOf(to, params)} aria-current={to === path ? 'page' : undefined}>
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

function describeGrant({ role, cluster, namespace }: Grant, hasClusters: boolean): string {
  if (
    namespace === '*' &&
    coversCluster(cluster, undefined) &&
    (!hasClusters || cluster === EVERY_CLUSTER)
  )
    return `${role} everywhere`;
  if (namespace === '*') return `${role} in the cluster ${cluster ?? DEFAULT_CLUSTER}`;
  return `${role} in ${formatNamespace({ cluster, namespace })}`;
}
