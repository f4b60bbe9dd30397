import type { Container, PodTemplate } from '../events/config';
import { containersOf } from '../rollout/images';
import { isHeldAgainstGit } from '../rollout/object-reading';
import { revisionOf, type Rollout } from '../rollout/state';
import { sameTemplate } from '../spec/same-template';

/** While a rollback holds against Git: what to commit there, so that the two agree again. */
export function whatToCommit(state: Rollout): string | undefined {
  const { rollback, stable } = state;
  if (!isHeldAgainstGit(state) || !rollback?.declared || !stable) return undefined;
  const { template: declared } = revisionOf(state, rollback.declared);
  const { template, number } = revisionOf(state, stable);
  const inGit = ({ name }: Container): Container | undefined =>
    containersOf(declared).find((other) => other.name === name);
  const images = containersOf(template)
    .filter((each) => each.image !== inGit(each)?.image)
    .map(({ name, image }) => `${name}=${image}`);
  // Other fields are only named: their values may be ones that the reader is not to see.
  const others = differingFields(template, declared);
  const rest = others.length > 0 ? [`${others.join(', ')} as in revision ${number}`] : [];
  return [...images, ...rest].join(', and ') || `the pod template of revision ${number}`;
}

function differingFields(left: PodTemplate, right: PodTemplate): readonly string[] {
  const [ours, theirs] = [partsOf(left), partsOf(right)];
  return [...new Set([...ours.keys(), ...theirs.keys()])].filter(
    (path) => !sameTemplate(ours.get(path) ?? EMPTY, theirs.get(path) ?? EMPTY),
  );
}

const EMPTY: PodTemplate = { metadata: {}, spec: { containers: [] } };

/** Each field as a template of its own, so that what the API server fills in makes no difference. */
function partsOf(template: PodTemplate): ReadonlyMap<string, PodTemplate> {
  const { containers, initContainers, ...spec } = template.spec;
  const parts = new Map([['metadata', { ...EMPTY, metadata: template.metadata }]]);
  for (const [field, value] of Object.entries(spec))
    parts.set(`spec.${field}`, { ...EMPTY, spec: { ...EMPTY.spec, [field]: value } });
  for (const { name, image, imagePullPolicy, ...fields } of containersOf(template)) {
    for (const [field, value] of Object.entries(fields)) {
      const container = { [field]: value } as Container;
      parts.set(`${field} of ${name}`, { ...EMPTY, spec: { containers: [container] } });
    }
  }
  return parts;
}
