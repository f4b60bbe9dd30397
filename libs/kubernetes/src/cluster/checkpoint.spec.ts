import { complete, resume } from '@sluice/domain';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { CHECKPOINT, KubeCheckpoint } from './checkpoint';

const id = { namespace: 'lab-1', name: 'shop' };
const recorded = () => JSON.parse(readFileSync('formats/3/replicasets.json', 'utf8'));
const bearer = (sets) => sets.find(({ metadata }) => CHECKPOINT in metadata.annotations);

it('a checkpoint of format version 3 opens, with what was done offline', () => {
  const { latest, templates } = new KubeCheckpoint({} as never, id, recorded());
  const { replicas, stable, aborted, revisions } = resume(complete(latest, templates));
  const imageOf = (hash) => revisions[hash].template.spec.containers[0].image;
  expect([replicas, imageOf(stable), imageOf(aborted.revision)]).toEqual([
    6,
    'nginx:1.28',
    'nginx:1.29',
  ]);
});

it('one that is cut short, or copied from another rollout, counts as none', () => {
  expect(
    new KubeCheckpoint({} as never, { ...id, name: 'other' }, recorded()).latest,
  ).toBeUndefined();
  const sets = recorded();
  const { annotations } = bearer(sets).metadata;
  annotations[CHECKPOINT] = annotations[CHECKPOINT].slice(0, -8);
  expect(new KubeCheckpoint({} as never, id, sets).latest).toBeUndefined();
});

it('a move to another ReplicaSet writes first where a rival writer would, and leaves no old copy', async () => {
  const sets = recorded();
  const from = bearer(sets).metadata.name;
  const to = sets.find(({ metadata }) => metadata.name !== from).metadata;
  const writes = [];
  const kube = {
    async patch(_kind, _namespace, name, { metadata: { annotations } }) {
      writes.push([name, annotations[CHECKPOINT] !== null]);
      const seen = sets.find(({ metadata }) => metadata.name === name);
      return { ...seen, metadata: { ...seen.metadata, annotations } };
    },
  };
  const view = new KubeCheckpoint(kube as never, id, sets);
  const rollout = { ...view.latest.rollout, stable: to.labels['rollouts-pod-template-hash'] };
  await view.write({ ...view.latest, rollout });
  expect(writes).toEqual([
    [from, true],
    [to.name, true],
    [from, false],
  ]);
});
