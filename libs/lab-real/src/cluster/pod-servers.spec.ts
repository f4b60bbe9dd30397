import { expect, it, onTestFinished } from 'vitest';
import { PodServers } from './pod-servers';

it('a pod answers only while it listens, and its end cuts off the requests under way', async () => {
  const pod = { name: 'shop', address: '198.18.0.1', version: 'v1', state: 'starting' };
  const answers: (() => void)[] = [];
  let announce;
  const servers = new PodServers({
    settings: { images: {} },
    clock: { after: (_ms, answer) => answers.push(answer) },
    kubelet: { everRan: () => [pod], onProcess: (listener) => (announce = listener) },
  });
  onTestFinished(() => servers.close());
  const become = (state: string) => announce(Object.assign(pod, { state }));
  const get = () => servers.get(pod.address, '/');

  expect(await servers.get('198.18.0.2', '/')).toBeUndefined();
  expect(await get()).toBeUndefined();
  become('answering');
  const [first, second] = [get(), get()];
  await expect.poll(() => answers.length, { timeout: 30_000 }).toBe(2);
  answers[0]();
  expect(await first).toEqual({ status: 200, version: 'v1' });
  become('ended');
  answers[1]();
  expect(await second).toBeUndefined();
  expect(await get()).toBeUndefined();
});
