import type { VNode } from 'preact';
import { Page } from '../parts/page';
import { FIRST_PAGE, Pager, pagingByCursor } from '../parts/pager';
import { Empty, Pending, Reconnecting } from '../parts/states';
import type { PageProps } from '../route';
import { useApi } from '../use-api';
import { AuditForm, filterIn } from './audit-form';
import { AuditTable } from './audit-table';
import { dayAndClock } from '../words';

const PAGE_SIZE = 50;

export function AuditPage(props: PageProps): VNode {
  const filter = filterIn(props.params);
  const paging = pagingByCursor(props);
  const request = { ...filter, cursor: paging.cursor, limit: PAGE_SIZE };
  const audit = useApi(['audit', request], (client) => client.audit(request));
  const data = audit.isBehind ? undefined : audit.data;
  const search: PageProps['setParams'] = (changes) => {
    props.setParams({ ...changes, ...FIRST_PAGE });
    audit.reload();
  };
  return (
    <Page title="Audit">
      <AuditForm filter={filter} search={search} />
      <Reconnecting query={audit} />
      {!data && <Pending query={audit} what="the events" />}
      {data && data.items.length > 0 && <AuditTable entries={data.items} />}
      {data?.items.length === 0 && (
        <Empty title="No event matches">
          <p>
            An image may be given in part. The other filters must match in full, and an actor in its
            capitals too.
          </p>
        </Empty>
      )}
      {data?.archivedUntil && !data.nextCursor && (
        <p class="muted small">
          Events up to {dayAndClock(data.archivedUntil)} are archived, so some are left out.
        </p>
      )}
      <Pager paging={paging} query={audit} />
    </Page>
  );
}
