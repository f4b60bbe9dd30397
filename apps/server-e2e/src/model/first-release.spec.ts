// An ALB's targets start as `initial`, and its bindings come late, or are of a kind that is not known.
import { loadScenario } from '@sluice/lab-rehearsal';
import { story } from '@sluice/lab-rehearsal/testing';
import { describe, expect, it } from 'vitest';

describe.each(['no-router-supersede', 'blue-green-on-alb', 'supersede-burst'])(
  '%s',
  async (name) => {
    const from = await loadScenario(`scenarios/${name}.yaml`);

    it.for([{ healthCheck: 40_000 }, { targetLag: 40_000 }])(
      'is not Healthy before its targets are, with %o',
      (lags) => {
        async function setUp({ world, sluice, apply, wait }) {
          world.configure(lags);
          await apply();
          await wait(30);
          expect(await sluice.status()).toMatchObject({ phase: 'Progressing' });
          await wait(120);
          expect(await sluice.status()).toMatchObject({ phase: 'Healthy' });
        }
        return story(async () => undefined, { from, via: 'api', setUp });
      },
    );
  },
);

it('blue-green on an ALB with no binding that Sluice can find waits, and says so', async () =>
  story(
    async ({ world, sluice, release, shares }) => {
      const { list } = world.kube;
      world.kube.list = async (kind, ...rest) =>
        kind === 'TargetGroupBinding' ? [] : list(kind, ...rest);
      await release('v2');
      await sluice.execute({ type: 'promote' });
      await release('v2');
      expect((await sluice.status()).message).toContain('has no target group for');
      expect((await sluice.status()).revisions[0].role).not.toBe('stable');
      expect(shares().v1).toBeGreaterThan(0);
    },
    { from: await loadScenario('scenarios/blue-green-on-alb.yaml'), via: 'api' },
  ));
