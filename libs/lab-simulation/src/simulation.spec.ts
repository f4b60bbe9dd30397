import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SETUPS } from '@sluice/lab-world';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { drawTrial } from './draw';
import { runTrial } from './run-trial';
import { shrink } from './shrink';
import { FAULTS, type Trial } from './trial';

const found = join(import.meta.dirname, 'found');

describe('trials that once failed', () => {
  it.each(readdirSync(found))('%s', async (name) => {
    const { violation } = await runTrial(parse(readFileSync(join(found, name), 'utf8')) as Trial);
    expect(violation).toBeUndefined();
  });
});

describe('the simulator', () => {
  it('gives the same transcript for the same seed', async () => {
    const transcriptOf = async (seed: number) => (await runTrial(drawTrial(seed))).transcript();
    const first = await transcriptOf(7);
    expect(await transcriptOf(8)).not.toEqual(first);
    expect(await transcriptOf(7)).toEqual(first);
  });

  it('draws every fault, router and field within its first 400 seeds', () => {
    const drawn = JSON.stringify(Array.from({ length: 400 }, (_, seed) => drawTrial(seed + 1)));
    const words = `basic blueGreen pingPong
      stickySeconds progressively minReadySeconds progressDeadlineAbort revisionHistoryLimit
      rollbackWindow restart paused setCanaryScale setHeaderRoute setMirrorRoute relabel dynamicStableScale
      abortScaleDownDelaySeconds minPodsPerReplicaSet replicaProgressThreshold canaryMetadata
      antiAffinity maxTrafficWeight maxSurge previewReplicaCount autoPromotionSeconds remove queue
      analysis startingStep prePromotionAnalysis postPromotionAnalysis sick
      hook no-sleep noProbe roleSelectors unnamed stopStarting resume disown
      deleteObject orphan takeBack backup restore wipe secondInstallation`;
    const missing = [...FAULTS, ...SETUPS.keys(), ...words.split(/\s+/)].filter(
      (word) => !drawn.includes(`"${word}"`),
    );
    expect(missing).toEqual([]);
  });

  it('fails a trial that breaks an assumption, and shrinks it to its cause', async () => {
    const trial: Trial = {
      seed: 1,
      site: { strategy: 'routed', routers: ['alb'], pingPong: true, secondIngress: true },
      rollout: {
        metadata: { annotations: { 'sluice/settle': '1s' } },
        spec: { minReadySeconds: 1, strategy: { canary: { scaleDownDelaySeconds: 0 } } },
      },
      world: { weightPropagation: 20_000, podStart: 500 },
      workers: 2,
      faults: { latency: 0.1 },
      script: [
        { after: 0, do: 'scale', replicas: 3 },
        { after: 1000, do: 'deploy', version: 'v2' },
      ],
      lastImage: false,
    };
    const { violation } = await runTrial(trial);
    expect(violation?.kind).toBe('starved');
    expect(await shrink(trial, 'starved')).toMatchObject({
      workers: 1,
      script: [{ after: 1000, do: 'deploy', version: 'v2' }],
      rollout: { metadata: trial.rollout['metadata'] },
    });
  });
});
