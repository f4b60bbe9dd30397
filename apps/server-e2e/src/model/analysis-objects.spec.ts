// AnalysisRuns and Experiments as objects, on the model: those of a release, and those that stand alone.
import { KubeError } from '@sluice/kubernetes';
import { createObjects, FOR_SLUICE, loadScenario } from '@sluice/lab-rehearsal';
import { story } from '@sluice/lab-rehearsal/testing';
import { analysisObjects } from '@sluice/lab-simulation';
import { describe, expect, it } from 'vitest';

const blueGreen = await loadScenario('scenarios/blue-green-abort-and-retry.yaml');
const behindAlb = await loadScenario('scenarios/no-hook-no-router.yaml');
const onIstio = await loadScenario('scenarios/experiment-is-aborted.yaml');

const args = [{ name: 'hash', value: 'a-literal' }];
const using = (templateName, more = {}) => ({ templates: [{ templateName }], args, ...more });
const TERMINATE = { spec: { terminate: true } };

/** Its metric service echoes the token that it is sent. */
function analysed(tell, { strategy = {}, spec = {}, from = onIstio } = {}) {
  const service = { errors: 0, calls: 0 };
  async function setUp({ world, sluice, apply }) {
    sluice.fleet.metrics = async ({ headers }) => {
      service.calls++;
      return { status: 200, body: JSON.stringify({ errors: service.errors, ...headers }) };
    };
    await createObjects(world, analysisObjects());
    await apply();
  }
  return story(
    (lab) => {
      const all = (kind) => lab.api.list(kind, 'lab');
      const phases = (kind = 'AnalysisRun') => all(kind).map(({ status }) => status.phase);
      const terminate = (kind, index = 0) => {
        lab.api.patch(kind, 'lab', all(kind)[index].metadata.name, TERMINATE);
        return lab.wait(1);
      };
      const create = (kind, spec, annotations = {}) =>
        lab.api.create(kind, {
          metadata: { namespace: 'lab', name: 'check', labels: FOR_SLUICE, annotations },
          spec,
        });
      return tell({ ...lab, service, all, phases, terminate, create });
    },
    { setUp, from, patch: { spec: { ...spec, strategy } } },
  );
}
const canary = (fields, more = {}) => ({ strategy: { canary: fields }, ...more });
const ownersOf = ({ metadata }) => metadata.ownerReferences.map(({ kind }) => kind);

describe("a release's analyses", () => {
  it('are AnalysisRuns that the Rollout owns and points at, with no secret or argument in them', () =>
    analysed(
      async ({ release, all, object, direct, phases }) => {
        await release('v2', 200);
        const { currentPodHash: hash, canary: pointers } = object().status;
        const [background, step] = all('AnalysisRun');
        expect(background).toMatchObject({
          metadata: {
            name: `shop-${hash}-2`,
            labels: { 'rollout-type': 'Background', team: 'web', app: 'shop', ...FOR_SLUICE },
            annotations: { 'rollout.argoproj.io/revision': '2' },
            ownerReferences: [{ uid: object().metadata.uid, controller: true }],
          },
          status: { phase: 'Running', metricResults: [{ measurements: [{}, {}] }] },
        });
        expect(background.status.metricResults[0].successful).toBeGreaterThan(2);
        expect(step).toMatchObject({
          metadata: {
            name: `shop-${hash}-2-1`,
            labels: { 'rollout-type': 'Step', 'step-index': '1' },
          },
          status: { phase: 'Successful', runSummary: { count: 2, successful: 2 } },
        });
        const [job] = all('Job');
        expect(job.metadata.ownerReferences).toMatchObject([{ uid: step.metadata.uid }]);
        expect(step.status.metricResults[0].measurements[0].metadata['job-name']).toBe(
          job.metadata.name,
        );
        expect(pointers.currentBackgroundAnalysisRunStatus).toEqual({
          name: `shop-${hash}-2`,
          status: 'Running',
        });
        expect(pointers.currentStepAnalysisRunStatus).toBeUndefined();
        expect(JSON.stringify(all('AnalysisRun'))).toContain('*****');
        expect(JSON.stringify(all('AnalysisRun'))).not.toMatch(
          /a-token|a-literal|metrics\.example/,
        );
        await direct({ type: 'promote' }, 120);
        expect(phases()).toEqual(['Successful', 'Successful']);
      },
      canary({
        steps: [{ setWeight: 25 }, { analysis: using('job') }, { pause: {} }],
        analysis: using('endless', {
          analysisRunMetadata: { labels: { team: 'web' } },
          measurementRetention: [{ metricName: 'm.*', limit: 2 }],
        }),
      }),
    ));

  it('get a new name at each retry, and are kept within the history limits', () =>
    analysed(
      async ({ release, direct, all, service, object, edit, wait }) => {
        const suffixes = () =>
          all('AnalysisRun').map(({ metadata }) => metadata.name.split('-').at(-1));
        service.errors = 1;
        await release('v2');
        expect(object().status.blueGreen.prePromotionAnalysisRunStatus.status).toBe('Failed');
        await direct({ type: 'retry' });
        await direct({ type: 'retry' });
        expect(suffixes()).toEqual(['pre.1', 'pre.2']);
        edit({ spec: { analysis: { unsuccessfulRunHistoryLimit: 0 } } });
        await wait();
        expect(suffixes()).toEqual([]);
        expect(object().status.abort).toBe(true);
      },
      {
        from: blueGreen,
        strategy: { blueGreen: { prePromotionAnalysis: using('once') } },
        spec: { analysis: { unsuccessfulRunHistoryLimit: 2 } },
      },
    ));

  it.each([
    ['thrice', 'Successful', 'CanaryPauseStep'],
    ['job', 'Inconclusive', 'InconclusiveAnalysisRun'],
  ])('pass when terminated only on evidence: %s is %s', (template, phase, reason) =>
    analysed(
      async ({ release, terminate, phases, object, all, wait }) => {
        await release('v2', 0);
        while (all('AnalysisRun').length === 0) await wait(1);
        await wait(1);
        await terminate('AnalysisRun');
        expect(phases()).toEqual([phase]);
        expect(object().status.pauseConditions).toMatchObject([{ reason }]);
        expect(all('Job')).toEqual([]);
      },
      canary({ steps: [{ setWeight: 25 }, { analysis: using(template) }, { pause: {} }] }),
    ),
  );

  it.each([
    ['are refused', () => Promise.reject(new KubeError(403, 'forbidden'))],
    ['never return', () => new Promise(() => undefined)],
  ])('hold up no release or abort when their writes %s', (_, fail) =>
    analysed(
      async ({ world, release, service, object, all, shares }) => {
        const { create } = world.kube;
        world.kube.create = (kind, body) => (kind === 'AnalysisRun' ? fail() : create(kind, body));
        await release('v2', 120);
        expect(object().status.phase).toBe('Healthy');
        service.errors = 1;
        await release('v3', 120);
        expect(object().status.abort).toBe(true);
        expect(shares()).toMatchObject({ v2: 100 });
        expect(all('AnalysisRun')).toEqual([]);
      },
      canary({ steps: [{ setWeight: 25 }, { analysis: using('once') }] }),
    ),
  );

  it.each(['deleted', 'disowned', 'wiped'])('are put right when something is %s', (what) =>
    analysed(
      async ({ api, release, all, phases, edit, sluice, wait }) => {
        await release('v2', 100);
        if (what === 'deleted')
          api.delete('AnalysisRun', 'lab', all('AnalysisRun')[0].metadata.name);
        if (what === 'disowned')
          edit({ metadata: { labels: { [Object.keys(FOR_SLUICE)[0]]: null } } });
        if (what === 'wiped') await sluice.setDatabase('wipe');
        await wait(200);
        const expected = {
          deleted: ['Running'],
          disowned: ['Successful'],
          wiped: ['Inconclusive', 'Running'],
        };
        expect(phases()).toEqual(expected[what]);
      },
      canary({ steps: [{ setWeight: 25 }, { pause: {} }], analysis: using('endless') }),
    ),
  );
});

describe('an experiment step', () => {
  const stepWith = (templateName) => {
    const templates = ['stable', 'canary'].map((name) => ({ name, specRef: name, weight: 10 }));
    const analyses = templateName && [{ name: 'Compare them', templateName, args }];
    const experiment = { duration: '1h', scaleDownDelaySeconds: 1, templates, analyses };
    return canary({ steps: [{ experiment }, { pause: {} }] });
  };
  const replicaSetsIn = (all) =>
    all('ReplicaSet').filter(({ metadata }) => metadata.labels['sluice/experiment']);

  it('is an Experiment with its ReplicaSets and runs, and moves on when terminated', () =>
    analysed(async ({ release, all, object, terminate, phases, wait }) => {
      await release('v2');
      const [{ metadata, status }] = all('Experiment');
      expect(object().status.canary.currentExperiment).toBe(metadata.name);
      expect(status).toMatchObject({
        phase: 'Running',
        templateStatuses: [
          { name: 'stable', readyReplicas: 1 },
          { name: 'canary', readyReplicas: 1 },
        ],
        analysisRuns: [{ analysisRun: `${metadata.name}-compare-them`, phase: 'Running' }],
      });
      expect(all('AnalysisRun').map(ownersOf)).toEqual([['Experiment']]);
      expect(replicaSetsIn(all).map(ownersOf)).toEqual(Array(2).fill(['ReplicaSet', 'Experiment']));
      await terminate('Experiment');
      await wait();
      expect([phases('Experiment'), phases()]).toEqual([['Successful'], ['Successful']]);
      expect(object().status.currentStepIndex).toBe(1);
      expect(replicaSetsIn(all).map(ownersOf)).toEqual([['Experiment'], ['Experiment']]);
    }, stepWith('endless')));

  it.each(['job', undefined])(
    'holds the release if it is terminated with no evidence (%s)',
    (template) =>
      analysed(async ({ release, all, object, terminate, phases, wait }) => {
        await release('v2', 0);
        while (all(template ? 'AnalysisRun' : 'Experiment').length === 0) await wait(0.1);
        await terminate('Experiment');
        await wait();
        expect(phases('Experiment')).toEqual(['Inconclusive']);
        expect(object().status).toMatchObject({ phase: 'Paused', currentStepIndex: 0 });
      }, stepWith(template)),
  );
});

const specOf = (template) => {
  const { spec } = analysisObjects().find(({ metadata }) => metadata.name === template);
  return { ...spec, args: [...args, spec.args[1]] };
};

describe('a standalone AnalysisRun', () => {
  const web = { url: 'http://metrics.example', jsonPath: '{$.errors}' };
  const noneFails = { name: 'm', provider: { web }, successCondition: 'all(result, # < 1)' };

  it('counts each measurement once through a crash, masks its Secret, and goes with its ttlStrategy', () =>
    analysed(async ({ create, all, sluice, wait, service }) => {
      const ttlStrategy = { secondsAfterCompletion: 1, secondsAfterSuccess: 100 };
      const measurementRetention = [{ metricName: 'm0', limit: 2 }];
      create('AnalysisRun', { ...specOf('thrice'), ttlStrategy, measurementRetention });
      await wait(5);
      await sluice.crash();
      await wait(60);
      expect(all('AnalysisRun')[0].status).toMatchObject({
        phase: 'Successful',
        metricResults: [
          { count: 3, measurements: [{}, { value: '{"errors":0,"x-caller":"*****"}' }] },
        ],
      });
      expect(service.calls).toBe(3);
      await wait(60);
      expect(all('AnalysisRun')).toEqual([]);
    }));

  it('says why it has not passed', () =>
    analysed(async ({ api, create, all, wait, service }) => {
      const cases = [
        ['Failed', 1, specOf('once'), 'failed 1 of 1'],
        ['Inconclusive', [], { metrics: [noneFails] }, 'inconclusive'],
        ['Inconclusive', 0, { ...specOf('once'), terminate: true }, 'terminated'],
        ['Error', 0, { ...specOf('once'), args }, 'no template declares the argument "token"'],
        ['Error', 0, { metrics: [{ name: 'm', provder: {} }] }, 'InvalidSpec: spec.metrics[0]'],
      ];
      for (const [phase, errors, spec, why] of cases) {
        service.errors = errors;
        create('AnalysisRun', spec);
        await wait(35);
        const message = expect.stringContaining(why);
        expect(all('AnalysisRun')).toMatchObject([{ status: { phase, message } }]);
        api.delete('AnalysisRun', 'lab', 'check');
      }
    }));

  it('takes its Job with it when it is deleted', () =>
    analysed(async ({ api, create, all, wait }) => {
      create('AnalysisRun', specOf('job'));
      await wait(5);
      expect(all('Job').map(ownersOf)).toEqual([['AnalysisRun']]);
      expect(all('AnalysisRun')[0].status.metricResults[0].measurements).toMatchObject([
        { phase: 'Running' },
      ]);
      api.delete('AnalysisRun', 'lab', 'check');
      await wait(1);
      expect(all('Job')).toEqual([]);
    }));

  it('keeps its verdict when the log is lost, and is left alone under another label', () =>
    analysed(async ({ api, create, phases, all, sluice, wait, service }) => {
      create('AnalysisRun', { ...specOf('once'), ttlStrategy: { secondsAfterSuccess: 9999 } });
      await wait(5);
      service.errors = 1;
      await sluice.setDatabase('wipe');
      await wait();
      expect(phases()).toEqual(['Successful']);
      const labels = { [Object.keys(FOR_SLUICE)[0]]: 'another' };
      api.create('AnalysisRun', {
        metadata: { namespace: 'lab', name: 'theirs', labels },
        spec: specOf('once'),
      });
      await wait();
      expect([all('AnalysisRun')[1].status, service.calls]).toEqual([undefined, 1]);
    }));
});

describe('a standalone Experiment', () => {
  // Its pods are behind the Rollout's Service and its ALB too, and their hook does not sleep.
  const templateOf = (name, tag) => ({
    name,
    service: {},
    selector: { matchLabels: { app: 'shop', side: name } },
    template: {
      metadata: { labels: { app: 'shop', side: name } },
      spec: {
        containers: [
          {
            name: 'shop',
            image: `registry.example/shop:${tag}`,
            ports: [{ name: 'http', containerPort: 8080 }],
            lifecycle: { preStop: { exec: { command: ['true'] } } },
          },
        ],
      },
    },
  });
  const templates = [templateOf('baseline', 'base'), templateOf('candidate', 'next')];
  const hash = [{ name: 'hash', value: '{{templates.candidate.podTemplateHash}}' }];
  const spec = {
    duration: '100s',
    scaleDownDelaySeconds: 5,
    templates,
    analyses: [{ name: 'compare', templateName: 'endless', args: hash }],
  };
  const experimenting = (tell, more = {}) =>
    analysed(
      async (lab) => {
        lab.api.create('Namespace', { metadata: { name: 'lab' } });
        lab.create('Experiment', { ...spec, ...more }, { 'sluice/settle': '2s' });
        await tell(lab);
        await lab.wait(200);
        expect(lab.all('Pod')).toHaveLength(4);
        expect(lab.all('Service')).toMatchObject([{ spec: { selector: { app: 'shop' } } }]);
        expect(Object.keys(lab.all('Service')[0].spec.selector)).toEqual(['app']);
        expect(lab.recorded('RolloutRemoved')).toHaveLength(2);
      },
      { from: behindAlb },
    );

  it('runs its pods, Services and analyses for its duration, through a crash', () =>
    experimenting(async ({ all, wait, sluice, phases, shares, recorded }) => {
      await wait(60);
      expect(Object.keys(shares()).sort()).toEqual(['base', 'next', 'v1']);
      const { status } = all('Experiment')[0];
      expect(status).toMatchObject({
        phase: 'Running',
        analysisRuns: [{ analysisRun: 'check-compare' }],
      });
      const [, candidate] = status.templateStatuses;
      expect(all('Service').map(({ metadata }) => metadata.name)).toContain(candidate.serviceName);
      expect(all('ReplicaSet').map(({ metadata }) => metadata.name)).toContain(
        candidate.serviceName,
      );
      expect(recorded('AnalysisStarted')[0].data.args).toEqual({ hash: candidate.podTemplateHash });
      expect(all('ReplicaSet').slice(1).map(ownersOf)).toEqual(
        Array(2).fill(['Namespace', 'Experiment']),
      );
      await sluice.crash();
      await wait(200);
      expect([phases('Experiment'), phases()]).toEqual([['Successful'], ['Successful']]);
      expect(all('ReplicaSet').slice(1).map(ownersOf)).toEqual([['Experiment'], ['Experiment']]);
    }));

  it.each([0.5, 60])('drains its pods when it is deleted after %s s', (seconds) =>
    experimenting(async ({ api, all, wait, world }) => {
      await wait(seconds);
      world.configure({ targetLag: 20_000 });
      api.delete('Experiment', 'lab', 'check');
      await wait(200);
      expect(all('ReplicaSet')).toHaveLength(1);
    }),
  );

  it('fails with its analysis', () =>
    experimenting(async ({ service, wait, phases }) => {
      service.errors = 1;
      await wait(60);
      expect([phases('Experiment'), phases()]).toEqual([['Failed'], ['Failed']]);
    }));

  it('fails at its deadline if a pod is never ready', () =>
    experimenting(
      async ({ world, wait, all }) => {
        world.configure({ images: { next: { neverReady: true } } });
        await wait(100);
        expect(all('Experiment')[0].status).toMatchObject({
          phase: 'Failed',
          message: expect.stringContaining('candidate'),
        });
      },
      { progressDeadlineSeconds: 60 },
    ));

  it('clears its pods away even if the log is lost', () =>
    experimenting(async ({ sluice, wait, phases }) => {
      await wait(60);
      await sluice.setDatabase('wipe');
      await wait(300);
      expect(phases('Experiment')).toEqual(['Successful']);
    }));
});

it("a Rollout reports its workloadRef's generation, until it has a template of its own", () =>
  story(async ({ api, edit, object, wait }) => {
    const generations = () => [
      object().metadata.annotations['rollout.argoproj.io/workload-generation'],
      object().status.workloadObservedGeneration,
    ];
    const { selector, template } = object().spec;
    api.create('Deployment', {
      metadata: { namespace: 'lab', name: 'shop' },
      spec: { replicas: 0, selector, template },
    });
    edit({
      spec: {
        template: null,
        workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'shop' },
      },
    });
    await wait();
    expect(generations()).toEqual(['1', '1']);
    api.patch('Deployment', 'lab', 'shop', {
      spec: { template: { metadata: { annotations: { a: 'b' } } } },
    });
    await wait();
    expect(generations()).toEqual(['2', '2']);
    edit({ spec: { template, workloadRef: null } });
    await wait();
    expect(generations()).toEqual([undefined, undefined]);
  }));

it('a release has a ReplicaSet before it has pods', () =>
  story(
    async ({ release, sizes }) => {
      await release('v2');
      expect(sizes()).toEqual({ v1: 4, v2: 0 });
    },
    { patch: { spec: { strategy: { canary: { steps: [{ pause: {} }] } } } } },
  ));

it('a ReplicaSet shows when its scale-down delay ends, for as long as it has pods', () =>
  story(
    async ({ api, release, wait, recorded }) => {
      const deadline = () =>
        api.list('ReplicaSet', 'lab')[0].metadata.annotations['scale-down-deadline'];
      await release('v2');
      const delay = Date.parse(deadline()) - recorded('ReleasePromoted').at(-1).at;
      expect(Math.floor(delay / 1000)).toBe(300);
      await wait(400);
      expect(deadline()).toBeUndefined();
    },
    { patch: { spec: { strategy: { canary: { steps: [], scaleDownDelaySeconds: 300 } } } } },
  ));
