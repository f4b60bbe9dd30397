import { loadScenario } from '@sluice/lab-rehearsal';
import { story } from '@sluice/lab-rehearsal/testing';
import { expect, it } from 'vitest';

const from = await loadScenario('scenarios/traefik-with-an-empty-lane.yaml');

it("takes an idle lane off the list at once if its author's labels come to select no pod", () =>
  story(
    async ({ world, wait }) => {
      const listed = () =>
        world.mirror.all('TraefikService')[0].spec.weighted.services.map(({ name }) => name);
      expect(listed()).toEqual(['shop-stable', 'shop-canary']);
      // Its endpoints outlast the write, so that the judge sees only what Sluice does.
      world.configure({ weightPropagation: 0, targetPropagation: 1500 });
      await world.kube.patch('Service', world.namespace, 'shop-canary', {
        spec: { selector: { role: 'canary' } },
      });
      await wait(1);
      expect(listed()).toEqual(['shop-stable']);
      await wait(60);
    },
    { from },
  ));
