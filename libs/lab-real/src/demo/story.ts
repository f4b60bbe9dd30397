import type { Step } from '@sluice/lab-rehearsal';

export interface Act {
  readonly caption: string;
  readonly steps: readonly Step[];
}

export const VERSIONS = ['v1', 'v2', 'v3'] as const;

export const ACTS: readonly Act[] = [
  {
    caption: 'v1 serves. v2 is released as a canary.',
    steps: [{ deploy: 'v2' }, { until: { phase: 'Paused', traffic: { v2: 25 } } }],
  },
  {
    caption: 'v2 has 25% of the traffic.',
    steps: [{ hold: { for: 2000, traffic: { v2: 25 } } }],
  },
  {
    caption: 'v3 arrives, and the load balancer lags by 8 s. v2 keeps its pod meanwhile.',
    steps: [
      { world: { ruleLag: 8000 } },
      { deploy: 'v3' },
      { hold: { for: 7000, pods: { v2: 1 }, neverStarted: ['v3'] } },
      { world: { ruleLag: 1500 } },
      { until: { pods: { v2: 0 } } },
    ],
  },
  {
    caption: 'v2 has drained. v3 takes its lane.',
    steps: [{ until: { phase: 'Paused', traffic: { v3: 25 } } }],
  },
  {
    caption: 'v3 is promoted.',
    steps: [
      'promote',
      { until: { phase: 'Healthy', traffic: { v3: 100 }, pods: { v1: 0, v3: 4 } } },
      // Until v1's pods have ended, a request could still be lost to them.
      { hold: { for: 5000, traffic: { v3: 100 } } },
    ],
  },
];
