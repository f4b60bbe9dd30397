import { story } from '@sluice/lab-rehearsal/testing';
import { Entrances } from '@sluice/lab-world';
import { expect, it } from 'vitest';
import { Agreement } from './agreement';

it('a router that sends the canary half, where its stand-in sends a quarter, is found out', () =>
  story(async ({ world, release, wait }) => {
    await release('v2');
    const [{ call }] = new Entrances(world.routers).all();
    const findings = async (oneIn) => {
      const agreement = new Agreement(world);
      for (const requests of [1, 400, 1]) {
        for (let sent = 0; sent < requests; sent++)
          agreement.note(call, sent % oneIn ? 'v1' : 'v2');
        await wait(2);
      }
      return agreement.result().findings;
    };
    expect(await findings(4)).toEqual([]);
    expect(await findings(2)).toContain(
      `${call.listener} sent v2 200 of 400 requests, and its stand-in 100`,
    );
  }));
