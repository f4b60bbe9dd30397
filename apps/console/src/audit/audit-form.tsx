import type { AuditFilter } from '@sluice/client';
import { EVENT_TYPES, type RolloutEvent } from '@sluice/domain';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { ClusterChoice } from '../clusters/cluster-choice';
import { TimeInput } from '../parts/time-input';
import type { Params } from '../route';
import { useEveryCluster } from '../session';
import { Downloads, type Format, formatOf, useDownload } from './downloads';

const TEXTS = {
  namespace: 'Namespace',
  name: 'Rollout',
  actor: 'Actor',
  image: 'Image',
  type: 'Event type',
} as const;
const TIMES = { since: 'From', until: 'Before' } as const;

const SUGGESTED_TYPES: readonly RolloutEvent['type'][] = [
  'CommandRefused',
  'RevisionRequested',
  'ReleaseStarted',
  'ReleasePromoted',
  'ReleaseAborted',
  'ReleaseSuperseded',
  'RolloutFrozen',
  'SpecApplied',
  'TrafficDrifted',
  'WaitAttested',
];

/** It names every field, so that it can also clear those that are not given. */
export function filterIn(params: Params): AuditFilter & Params {
  const names = Object.keys({ ...TEXTS, ...TIMES }).concat('cluster');
  const given = Object.fromEntries(names.map((name) => [name, params[name]?.trim() || undefined]));
  // Kubernetes names have no capitals, and people paste `cluster:namespace/name` into either field.
  const [namespace, name] = [given.namespace, given.name].map((text) => text?.toLowerCase());
  const both = [name, namespace].map((text) => /^([^/]+)\/([^/]+)$/.exec(text ?? '')).find(Boolean);
  const place = both?.[1] ?? namespace;
  const [, cluster = given.cluster, within = place] = /^([^:]+):([^:]+)$/.exec(place ?? '') ?? [];
  const type = EVENT_TYPES.find((each) => each.toLowerCase() === given.type?.toLowerCase());
  return {
    ...given,
    cluster,
    namespace: within,
    name: both?.[2] ?? name,
    type: type ?? given.type,
  };
}

export function AuditForm(props: { filter: Params; search: (filter: Params) => void }): VNode {
  const { filter, search } = props;
  const [draft, setDraft] = useState(filter);
  const download = useDownload();
  const cleared = filterIn({ cluster: useEveryCluster() });
  useEffect(() => setDraft(filter), [JSON.stringify(filter)]);
  const edit = (name: string, value?: string): void =>
    setDraft((last) => ({ ...last, [name]: value }));
  const apply = (wanted: Params, format?: Format): void => {
    setDraft(wanted);
    search(wanted);
    if (download.isPending) return;
    if (format) download.mutate({ ...wanted, format });
    else download.reset();
  };
  // A download submits the form too, so that the file, the fields and the list always agree.
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    apply(filterIn(draft), formatOf(event.submitter));
  };
  return (
    <form class="card filters" role="search" onSubmit={submit} onReset={() => apply(cleared)}>
      <ClusterChoice chosen={draft.cluster} choose={(cluster) => edit('cluster', cluster)} />
      {Object.entries(TEXTS).map(([name, label]) => (
        <label key={name} class="field">
          {label}
          <input
            type="text"
            list={name === 'type' ? 'event-types' : undefined}
            autocapitalize="off"
            value={draft[name] ?? ''}
            onInput={(event) => edit(name, event.currentTarget.value)}
          />
        </label>
      ))}
      {Object.entries(TIMES).map(([name, label]) => (
        <TimeInput key={name} label={label} at={draft[name]} onChange={(at) => edit(name, at)} />
      ))}
      <div class="row">
        <button class="primary">Search</button>
        <button type="reset">Clear</button>
      </div>
      <Downloads download={download} />
      <datalist id="event-types">
        {SUGGESTED_TYPES.map((type) => (
          <option key={type} value={type} />
        ))}
      </datalist>
    </form>
  );
}
