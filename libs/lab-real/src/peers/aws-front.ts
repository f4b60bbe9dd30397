// Between the real controller and moto, which answers at once, refuses nothing and checks no health.
import { sleep, type World } from '@sluice/lab-world';
import { Elbv2Error } from '@sluice/routers';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { answerElbv2 } from '../cluster/elbv2-endpoint';
import { serveOnLoopback } from '../cluster/processes';
import type { Defer } from '../cluster/teardown';
import { changesRules, type MotoFollower } from './moto-follower';

/** Resolves to the URL of an ELBv2 endpoint with the world's lags, throttling and quota. */
export async function serveAwsFront(
  world: World,
  moto: string,
  follower: MotoFollower,
  defer: Defer,
): Promise<string> {
  /** The listener or rule of the reconcile's last change. Absent until it has made one. */
  let lastListener: string | undefined;

  /** A reconcile begins by listing the load balancers. Its lag comes once it has something to change. */
  async function delay(action: string, form: URLSearchParams): Promise<void> {
    const { ruleLag, awsCall, listenerSkew, targetLag } = world.settings;
    if (action === 'DescribeLoadBalancers' && !form.has('LoadBalancerArns.member.1'))
      lastListener = undefined;
    if (action.endsWith('egisterTargets')) await sleep(world.clock, targetLag);
    if (!changesRules(action, form)) return;
    const listener = follower.listenerOf(form);
    const lag =
      lastListener === undefined ? ruleLag : lastListener === listener ? awsCall : listenerSkew;
    lastListener = listener;
    await sleep(world.clock, lag);
  }

  function refusalOf(action: string, form: URLSearchParams): Elbv2Error | undefined {
    if (world.settings.throttledCalls.some((each) => each === action))
      return new Elbv2Error('Throttling', 'Rate exceeded');
    return action === 'CreateRule' && follower.isAtQuota(form)
      ? new Elbv2Error('TooManyRules', 'You have reached the limit on the number of rules')
      : undefined;
  }

  async function carry(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    const form = new URLSearchParams(body);
    const action = form.get('Action') ?? '';
    await delay(action, form);
    const refusal = refusalOf(action, form);
    if (refusal) return answerElbv2(response, action, Promise.reject(refusal));
    if (action === 'DescribeTargetHealth')
      return answerElbv2(response, action, follower.health(form));
    if (action === 'SetRulePriorities') await follower.makeWay(form);
    const { authorization = '', 'content-type': type = '' } = request.headers;
    const reply = await fetch(moto, {
      method: 'POST',
      headers: { authorization, 'content-type': type },
      body,
    });
    const answer = await reply.text();
    if (reply.ok) await follower.follow(action, form);
    else world.note(() => `moto refuses ${action}: ${answer}`);
    response.writeHead(reply.status, { 'content-type': 'text/xml' }).end(answer);
  }

  const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
    carry(request, response).catch((error: unknown) => {
      world.note(() => `a call to moto has failed: ${String(error)}`);
      response.destroy();
    });
  });
  const { url, close } = await serveOnLoopback(server);
  defer(close);
  return url;
}
