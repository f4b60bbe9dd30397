import { describe, it } from 'vitest';
import { loadScenario } from '../scenario/load';
import { rehearseWithPeers } from './rehearse-with-peers';
import { whyNoNamespace } from './testing/own-namespace';

const excuse = await whyNoNamespace();

describe.concurrent('through a real Traefik', () => {
  it.for(['gateway-supersede', 'header-route-on-gateway', 'gateway-with-no-hook'])(
    '%s',
    async (name, { expect, annotate, skip }) => {
      skip(excuse !== undefined, excuse);
      const scenario = await loadScenario(`scenarios/${name}.yaml`);
      const verdict = await rehearseWithPeers({ scenario, transcript: true });
      await annotate(`${verdict.requests} requests, ${verdict.dropped} dropped`);
      expect(verdict.failures, verdict.transcript?.join('\n')).toEqual([]);
      expect(verdict.peers).toEqual([expect.stringMatching(/^Traefik, compared .* on [1-9]/)]);
      expect(verdict.requests).toBeGreaterThan(400);
    },
  );
});
