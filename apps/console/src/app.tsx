import { QueryClientProvider } from '@tanstack/preact-query';
import type { VNode } from 'preact';
import { AuditPage } from './audit/audit-page';
import { FleetPage } from './fleet/fleet-page';
import { Page } from './parts/page';
import { Empty } from './parts/states';
import { RolloutPage } from './rollout/rollout-page';
import { rolloutIn, useRoute, type PageProps, type Route } from './route';
import { SessionContext } from './session';
import { Shell } from './shell';
import { SignIn } from './sign-in';
import { useSignIn } from './use-sign-in';

export function App(): VNode {
  const signing = useSignIn();
  const [route, setParams] = useRoute(signing.signIn);
  if (!signing.session) return <SignIn {...signing} />;
  return (
    <SessionContext.Provider value={signing.session}>
      <QueryClientProvider client={signing.session.queryClient}>
        <Shell path={route.path}>{pageAt(route, { params: route.params, setParams })}</Shell>
      </QueryClientProvider>
    </SessionContext.Provider>
  );
}

function pageAt(route: Route, props: PageProps): VNode {
  const id = rolloutIn(route);
  if (id) return <RolloutPage key={route.path} id={id} {...props} />;
  if (route.path === '/') return <FleetPage {...props} />;
  if (route.path === '/audit') return <AuditPage {...props} />;
  return (
    <Page title="Not found">
      <Empty title="There is no such page">
        <a href="#/">Go to the fleet</a>
      </Empty>
    </Page>
  );
}
