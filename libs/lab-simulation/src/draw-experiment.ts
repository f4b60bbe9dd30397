import { mergePatch, supports } from '@sluice/lab-world';
import { drawTrial } from './draw';
import { drawExperiment } from './draw-manifest';
import { RandomSource } from './random-source';
import type { Action, Move, Trial } from './trial';

/** Any trial whose routers can weigh an experiment, with a script that cuts one short. */
export function drawExperimentTrial(seed: number): Trial {
  const random = new RandomSource(Math.imul(seed, 0x85ebca6b));
  let trial: Trial;
  do trial = drawTrial(random.between(1, 2 ** 31));
  while (!trial.site.routers?.every(supports('experimentWeights')));
  const before = random.chance(0.3) ? [{ setWeight: random.pick([10, 25, 50]) }] : [];
  const steps = [...before, drawExperiment(random, trial.site, before, 1), { pause: {} }];
  // By events, since the stages of an experiment last anything from no time to minutes.
  const within = (events: number, action: Action): Move => ({
    intoExperiment: random.between(0, events),
    after: random.magnitude(1, 10_000),
    pounces: random.chance(0.2),
    ...action,
  });
  const cut = random.pick<Action>([{ do: 'abort' }, { do: 'deploy', version: 'v3' }]);
  // Most newer images are stopped once they have taken over. The rest of a release is most of a seed's cost.
  const end = cut.do === 'deploy' && random.chance(0.85) ? [within(3, { do: 'abort' })] : [];
  return {
    ...trial,
    // With no policy that would queue or reject the newer image.
    rollout: mergePatch(trial.rollout, {
      metadata: null,
      spec: { strategy: { canary: { steps } } },
    }),
    script: [{ after: 0, do: 'deploy', version: 'v2' }, within(30, cut), ...end],
    lastImage: false,
  };
}
