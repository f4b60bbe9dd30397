import { makeTempFolder, openRealStage } from '@sluice/lab-real';
import { loadScenario, rehearse } from '@sluice/lab-rehearsal';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';

const SCENARIO = join(import.meta.dirname, '../../../scenarios/abort-when-idle.yaml');
const patience = { timeout: 60_000, interval: 50 };

it('runs a command in place of Sluice, restarts it at a crash, and reports its end', async () => {
  const folder = makeTempFolder('sluice-command');
  onTestFinished(() => folder.remove());
  const read = (name) => readFileSync(join(folder.path, name), 'utf8');
  vi.stubEnv('A_SECRET', 'of the user');
  const stage = await openRealStage({
    command: `cd '${folder.path}'; env > env; cp "$KUBECONFIG" kubeconfig
      if [ -e broken ]; then echo 'out of order'; exit 3; fi
      echo $$ > pid; exec sleep 600`,
  });
  onTestFinished(() => stage.close());

  await expect.poll(() => read('pid'), patience).toMatch(/^\d+\n$/);
  expect(read('env')).toMatch(/^AWS_ENDPOINT_URL=http:\/\/127\.0\.0\.1:/m);
  expect(read('env')).not.toContain('A_SECRET');
  expect(JSON.parse(read('kubeconfig')).contexts[0].context.namespace).toBe(stage.world.namespace);

  writeFileSync(join(folder.path, 'broken'), '');
  await stage.controller.crash();
  expect(() => process.kill(Number(read('pid')), 0)).toThrow('ESRCH');
  const verdict = await rehearse(await loadScenario(SCENARIO), async () => stage);
  expect(verdict.failures).toEqual(['setting up: the controller exited with code 3\nout of order']);
});
