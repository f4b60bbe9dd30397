import { describe, expect, it } from 'vitest';
import { deploy, midCanary, serving, STABLE_CANARY } from '../testing/specs';

const told = ({ transcript }: { transcript: string[] }) => `\n${transcript.join('\n')}\n`;

describe('transcripts', () => {
  it('a newer image waits for the drain', () => {
    const harness = midCanary();
    harness.rules = 'lag';
    harness.command(deploy('v3'));
    expect(harness.run(70).status.message).toMatch('draining v2: listener 443 still sends it 25%');
    expect(harness.pods).toEqual({ v1: 4, v2: 1 });
    harness.rules = 'follow';
    expect(told(harness.run(60))).toMatchInlineSnapshot(`
      "
      200 s  v2 superseded
      200 s  v3 requested as revision 3
      200 s  traffic to be 100% on v1 (ping)
      200 s  routes say 100% on v1 (ping)
      270 s  traffic is 100% on v1 (ping) (seen on listener 443)
      280 s  pong drained
      280 s  v2 scaled to 0 pods
      280 s  release of v3 started, with 2 steps
      280 s  pong pointed at v3
      280 s  v3 scaled to 1 pod
      280 s  v2 is leaving pong (by time alone)
      280 s  1 pod of v3 can serve pong (by pod readiness)
      290 s  v2 has left pong
      290 s  traffic to be 25% on v3 (pong), 75% on v1 (ping)
      290 s  routes say 25% on v3 (pong), 75% on v1 (ping)
      290 s  traffic is 25% on v3 (pong), 75% on v1 (ping) (seen on listener 443)
      300 s  the earlier weights have died away
      300 s  step 1 (setWeight 25) done
      "
    `);
  });

  it('stable and canary Services hand traffic back after a promotion', () => {
    const harness = midCanary({ wiring: STABLE_CANARY });
    harness.command({ type: 'promote' });
    expect(told(harness.run(100))).toMatchInlineSnapshot(`
      "
      200 s  step 2 (pause) done
      200 s  v2 scaled to 4 pods
      200 s  4 pods of v2 can serve canary (by pod readiness)
      200 s  traffic to be 100% on v2 (canary)
      200 s  routes say 100% on v2 (canary)
      200 s  traffic is 100% on v2 (canary) (seen on listener 443)
      210 s  stable drained
      210 s  v2 promoted to stable
      210 s  stable pointed at v1 and v2
      210 s  pods are labelled for stable to select both revisions
      211 s  4 pods of v2 can serve stable (by pod readiness)
      221 s  stable pointed at v2
      221 s  v1 is leaving stable (by time alone)
      231 s  v1 has left stable
      231 s  traffic to be 100% on v2 (stable)
      231 s  routes say 100% on v2 (stable)
      231 s  traffic is 100% on v2 (stable) (seen on listener 443)
      240 s  v1 scaled to 0 pods
      241 s  canary drained
      "
    `);
    expect(harness.status.phase).toBe('Healthy');
  });

  it('an abort grows a shrunken stable before traffic returns', () => {
    const steps = [{ kind: 'setWeight', weight: 75 }, { kind: 'pause' }] as const;
    const harness = midCanary({
      steps,
      settings: { dynamicStableScale: true, abortScaleDownDelayMs: 0 },
    });
    harness.command({ type: 'abort' });
    expect(told(harness.run(100))).toMatchInlineSnapshot(`
      "
      200 s  v2 withdrawn, as it was aborted on request
      200 s  v1 scaled to 4 pods
      200 s  traffic to be 100% on v1 (ping)
      200 s  routes say 100% on v1 (ping)
      200 s  traffic is 100% on v1 (ping) (seen on listener 443)
      210 s  pong drained
      210 s  v2 scaled to 0 pods
      "
    `);
  });

  it('blue-green selects both revisions before it narrows', () => {
    const harness = serving({ wiring: { kind: 'blueGreen', activeService: 'active' }, steps: [] });
    harness.command(deploy('v2'));
    expect(told(harness.run(100))).toMatchInlineSnapshot(`
      "
      100 s  v2 requested as revision 2
      100 s  release of v2 started, with 0 steps
      100 s  v2 scaled to 4 pods
      100 s  active pointed at v1 and v2
      100 s  pods are labelled for active to select both revisions
      101 s  4 pods of v2 can serve active (by pod readiness)
      111 s  active pointed at v2
      111 s  v1 is leaving active (by time alone)
      111 s  v2 promoted to stable
      121 s  v1 has left active
      141 s  v1 scaled to 0 pods
      "
    `);
  });
});

describe("Argo's replica table, with dynamicStableScale", () => {
  it.each([
    [25, 0, 3, 10],
    [25, 25, 3, 8],
    [100, 75, 10, 3],
    [100, 100, 10, 0],
  ])('at %i with %i in force, 10 replicas are %i and %i', (weight, inForce, canary, stable) => {
    const pause = { kind: 'pause' } as const;
    const steps = [
      { kind: 'setWeight', weight: inForce },
      pause,
      { kind: 'setWeight', weight },
      pause,
    ] as const;
    const harness = midCanary({ replicas: 10, steps, settings: { dynamicStableScale: true } });
    harness.rules = 'lag';
    harness.command({ type: 'promote' });
    const { v1 = 0, v2 } = harness.run(100).pods;
    expect([v2, v1]).toEqual([canary, stable]);
  });
});

describe('a wait that cannot end', () => {
  it('holds past the deadline, until an admin attests', () => {
    const harness = midCanary({
      settings: { dynamicStableScale: true, progressDeadlineMs: 60_000 },
    });
    harness.rules = 'throttle';
    harness.command({ type: 'promote' });
    expect(harness.run(600).pods).toEqual({ v1: 3, v2: 4 });
    expect(harness.status).toMatchObject({
      phase: 'Degraded',
      wait: { reason: 'AWS is throttling' },
    });
    harness.command({ type: 'attest', wait: 'draining v1', waitingFor: 'draining v1' });
    harness.rules = 'queue';
    expect(harness.run(600).pods).toEqual({ v1: 3, v2: 4 });
    harness.rules = 'throttle';
    expect(harness.run(600).pods).toEqual({ v2: 4 });
    expect(harness.transcript.join()).toMatch('attestation');
  });
});

describe('at rest', () => {
  it('nothing is recorded', () => {
    expect(serving().run(1000).transcript).toEqual([]);
    expect(midCanary().run(1000).transcript).toEqual([]);
  });

  it('scaling does not revive an aborted revision', () => {
    const harness = midCanary();
    harness.command({ type: 'abort' });
    harness.run(100).command({ type: 'scale', replicas: 8 });
    expect(harness.run(100).pods).toEqual({ v1: 8 });
  });
});

describe('with no router, a scale-down that is not written yet', () => {
  function abortUnheard() {
    const harness = midCanary({ wiring: { kind: 'basic' }, replicas: 1 });
    harness.isDeaf = true;
    harness.command({ type: 'abort' });
    expect(harness.run(1).pods).toEqual({ v1: 1 });
    return harness;
  }

  it('stands while the other pods serve', () => {
    expect(abortUnheard().run(60).pods).toEqual({ v1: 1 });
  });

  it('is recalled if they fail, and made again when they recover', () => {
    const harness = Object.assign(abortUnheard(), { broken: 'v1', isDeaf: false });
    expect(harness.run(60).pods).toEqual({ v1: 1, v2: 1 });
    harness.broken = undefined;
    expect(harness.run(60).pods).toEqual({ v1: 1 });
  });
});

describe('an eviction that has yet to land', () => {
  it('is not forgotten when a pod of another revision is evicted', () => {
    const harness = midCanary({ replicas: 3 });
    harness.command({ type: 'restart', delayMs: 0 });
    // Only the stable revision grows. Until it has settled, it is the canary's turn.
    harness.run(30).command({ type: 'scale', replicas: 4 });
    expect(harness.run(30).pods).toEqual({ v1: 5, v2: 2 });
    harness.rules = 'lag';
    harness.command({ type: 'abort' });
    expect(harness.run(30).pods).toEqual({ v1: 5, v2: 2 });
    expect(harness.transcript.filter((line) => line.includes('replaced'))).toHaveLength(2);
  });
});
