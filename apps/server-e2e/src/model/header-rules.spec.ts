// A load balancer controller that has stopped following, with a header rule on its way.
import { loadScenario } from '@sluice/lab-rehearsal';
import { story } from '@sluice/lab-rehearsal/testing';
import { expect, it } from 'vitest';

const from = await loadScenario('scenarios/abort-before-header-rule-lands.yaml');
const [, , headerStep] = from.rollout.spec.strategy.canary.steps;

function abortedBehindAHeaderRule(weight, then) {
  const steps = [{ setWeight: weight }, { pause: {} }, headerStep, { pause: {} }];
  const patch = { spec: { strategy: { canary: { steps } } } };
  async function tell(lab) {
    await lab.release('v2');
    lab.world.configure({ ruleLag: 7_200_000 });
    await lab.direct({ type: 'promote' });
    await lab.direct({ type: 'abort' }, 700);
    await then(lab, () => lab.recorded('TrafficShifted').at(-1).data.split);
  }
  return story(tell, { from, patch, via: 'api' });
}

it('an abort takes its weight back once the deadline has passed', () =>
  abortedBehindAHeaderRule(25, async (_lab, written) => {
    expect(written().weights).toEqual({ a: 100, b: 0 });
    expect(written().headers).toBeUndefined();
  }));

it('with no weight to take back, it waits for an attestation', () =>
  abortedBehindAHeaderRule(0, async ({ sluice, direct }, written) => {
    const { activity, reason } = (await sluice.status()).wait;
    expect(reason).toMatch('has to finish with the header rules');
    expect(written().headers).toBeDefined();
    await direct({ type: 'attest', wait: activity, waitingFor: activity });
    expect(written().headers).toBeUndefined();
  }));
