import { QueryClientProvider } from '@tanstack/preact-query';
import type { VNode } from 'preact';
import { AuditPage } from './audit/audit-page';
import { ClustersPage } from './clusters/clusters-page';
import { FleetPage } from './fleet/fleet-page';
import { InboxPage } from './gates/inbox-page';
import { Page } from './parts/page';
import { Empty } from './parts/states';
import { RolloutPage } from './rollout/rollout-page';
import { rolloutIn } from './rollout-ref';
import { useRoute, type PageProps } from './route';
import { SessionContext } from './session';
import { ShadowReleasesPage } from './shadow/releases-page';
import { ShadowReportPage } from './shadow/report-page';
import { Shell } from './shell';
import { SignInPage } from './sign-in/sign-in-page';
import { useSignIn } from './sign-in/use-sign-in';
import { trainIn } from './trains/address';
import { TrainPage } from './trains/train-page';
import { TrainsPage } from './trains/trains-page';

export function App(): VNode {
  const signing = useSignIn();
  const [route, setParams] = useRoute(signing.signIn);
  if (!signing.session) return <SignInPage {...signing} />;
  return (
    <SessionContext.Provider value={signing.session}>
      <QueryClientProvider client={signing.session.queryClient}>
        <Shell path={route.path}>{pageAt({ ...route, setParams })}</Shell>
      </QueryClientProvider>
    </SessionContext.Provider>
  );
}

function pageAt(props: PageProps): VNode {
  const { path } = props;
  const [rollout, shadowed] = [rolloutIn(props, 'rollouts'), rolloutIn(props, 'shadow')];
  if (rollout) return <RolloutPage key={JSON.stringify(rollout)} id={rollout} {...props} />;
  if (shadowed)
    return <ShadowReleasesPage key={JSON.stringify(shadowed)} id={shadowed} {...props} />;
  const train = trainIn(props);
  if (train) return <TrainPage key={train} name={train} {...props} />;
  if (path === '/trains') return <TrainsPage />;
  if (path === '/gates') return <InboxPage {...props} />;
  if (path === '/clusters') return <ClustersPage />;
  if (path === '/') return <FleetPage {...props} />;
  if (path === '/audit') return <AuditPage {...props} />;
  if (path === '/shadow') return <ShadowReportPage {...props} />;
  return (
    <Page title="Not found">
      <Empty title="There is no such page">
        <a href="#/">Go to the fleet</a>
      </Empty>
    </Page>
  );
}
