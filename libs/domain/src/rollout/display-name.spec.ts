import { expect, it } from 'vitest';
import { displayNamesOf } from './display-name';

/** Each revision is written `envoy:1.30 app:v1`. */
function namesOf(rollout, all, annotations) {
  const revisions = all.map((images, index) => {
    const containers = images.split(' ').map((image) => ({ name: image.split(/[:@]/)[0], image }));
    const template = { metadata: { annotations }, spec: { containers } };
    return [`h${index}`, { hash: `h${index}`, firstNumber: index + 1, template }];
  });
  const state = { id: { name: rollout }, revisions: Object.fromEntries(revisions) };
  return [...displayNamesOf(state).values()];
}

it.each([
  [
    'its only container',
    'x',
    ['app:v1', 'app:v2', 'app', `app@sha256:${'a'.repeat(64)}`],
    ['v1', 'v2', 'latest', 'sha256:aaaaaaaaaaaa'],
  ],
  ['the container that changes', 'x', ['envoy:1.30 app:v1', 'envoy:1.30 app:v2'], ['v1', 'v2']],
  [
    'a sidecar that changes alone',
    'x',
    ['envoy:1.30 app:v1', 'envoy:1.30 app:v2', 'envoy:1.31 app:v2'],
    ['v1', 'v2', 'envoy 1.31'],
  ],
  [
    "the container with the rollout's name",
    'app',
    ['envoy:1.30 app:v1', 'envoy:1.31 app:v1', 'envoy:1.32 app:v2'],
    ['v1', 'envoy 1.31', 'v2'],
  ],
  [
    'a sidecar that is new',
    'x',
    ['app:v1', 'app:v1 log:3 envoy:1.30'],
    ['v1', 'log 3 + envoy 1.30'],
  ],
])('a revision is named by %s', (_, rollout, revisions, names) => {
  expect(namesOf(rollout, revisions)).toEqual(names);
});

it("a revision is named by kubectl's default container", () => {
  const annotations = { 'kubectl.kubernetes.io/default-container': 'app' };
  expect(namesOf('x', ['envoy:1.30 app:v1'], annotations)).toEqual(['v1']);
});
