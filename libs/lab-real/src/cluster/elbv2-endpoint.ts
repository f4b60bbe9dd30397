import type { Elbv2Api } from '@sluice/lab-world';
import { Elbv2Error } from '@sluice/routers';
import { messageOf } from '@sluice/util';
import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { serveOnLoopback, type Endpoint } from './processes';

const VERSION = '2015-12-01';
const XMLNS = `http://elasticloadbalancing.amazonaws.com/doc/${VERSION}/`;
const SERVER_FAULTS = ['HealthUnavailable', 'InternalFailure'];
const LARGEST_REQUEST = 64 * 1024;

/** Serves `api` in ELBv2's Query protocol, for real AWS clients. Signatures are not checked. */
export function serveElbv2(api: Elbv2Api): Promise<Endpoint> {
  const server = createServer((request, response) => void answer(api, request, response));
  // The client closes an idle connection: if this side did, a request could cross the closing.
  server.keepAliveTimeout = 0;
  return serveOnLoopback(server);
}

async function answer(
  api: Elbv2Api,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  if (!(Number(request.headers['content-length']) <= LARGEST_REQUEST)) {
    const message = `expected a form of at most ${LARGEST_REQUEST} bytes`;
    return answerElbv2(response, '', Promise.reject(new Elbv2Error('ValidationError', message)));
  }
  const form = new URLSearchParams(await text(request).catch(() => ''));
  const action = form.get('Action') ?? '';
  return answerElbv2(response, action, dispatch(api, action, form));
}

/** Sends a call's result, or its failure, as ELBv2 would. */
export async function answerElbv2(
  response: ServerResponse,
  action: string,
  outcome: Promise<object>,
): Promise<void> {
  const RequestId = randomUUID();
  const reply = (status: number, root: string, content: object): void => {
    response.writeHead(status, { 'content-type': 'text/xml', 'x-amzn-requestid': RequestId });
    response.end(`<${root} xmlns="${XMLNS}">${toXml(content)}</${root}>`);
  };
  try {
    const result = await outcome;
    reply(200, `${action}Response`, {
      [`${action}Result`]: result,
      ResponseMetadata: { RequestId },
    });
  } catch (error) {
    const Code = error instanceof Elbv2Error ? error.code : 'InternalFailure';
    if (Code === 'Unreachable') {
      response.destroy();
      return;
    }
    const Message = messageOf(error);
    const [status, Type] = SERVER_FAULTS.includes(Code) ? [500, 'Receiver'] : [400, 'Sender'];
    reply(status, 'ErrorResponse', { Error: { Type, Code, Message }, RequestId });
  }
}

/** A list in the Query protocol, or one field of each of its members. */
export function members(form: URLSearchParams, name: string, field = ''): string[] | undefined {
  const values: string[] = [];
  for (let next; (next = form.get(`${name}.member.${values.length + 1}${field}`));)
    values.push(next);
  return values.length > 0 ? values : undefined;
}

async function dispatch(api: Elbv2Api, action: string, form: URLSearchParams): Promise<object> {
  const one = (name: string): string | undefined => form.get(name) ?? undefined;
  const number = (name: string): number | undefined =>
    form.has(name) ? Number(form.get(name)) : undefined;
  const many = (name: string, field?: string): string[] | undefined => members(form, name, field);
  const paging = { Marker: one('Marker'), PageSize: number('PageSize') };
  const LoadBalancerArn = one('LoadBalancerArn');

  switch (one('Version') === VERSION && action) {
    case 'DescribeLoadBalancers': {
      const chosen = { LoadBalancerArns: many('LoadBalancerArns'), Names: many('Names') };
      return api.describeLoadBalancers({ ...chosen, ...paging });
    }
    case 'DescribeTags':
      return api.describeTags({ ResourceArns: many('ResourceArns') });
    case 'DescribeTargetGroups': {
      const chosen = { TargetGroupArns: many('TargetGroupArns'), Names: many('Names') };
      return api.describeTargetGroups({ LoadBalancerArn, ...chosen, ...paging });
    }
    case 'DescribeListeners':
      return api.describeListeners({
        LoadBalancerArn,
        ListenerArns: many('ListenerArns'),
        ...paging,
      });
    case 'DescribeRules':
      return api.describeRules({
        ListenerArn: one('ListenerArn'),
        RuleArns: many('RuleArns'),
        ...paging,
      });
    case 'DescribeTargetHealth':
      return api.describeTargetHealth({
        TargetGroupArn: one('TargetGroupArn'),
        Targets: many('Targets', '.Id')?.map((Id, index) => ({
          Id,
          Port: number(`Targets.member.${index + 1}.Port`),
        })),
      });
    default:
      throw new Elbv2Error('InvalidAction', `this stand-in has no ${action} in that version`);
  }
}

function toXml(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => `<member>${toXml(item)}</member>`).join('');
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object' || value === null) {
    return String(value).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  }
  return Object.entries(value)
    .filter(([name, field]) => field !== undefined && name !== '$metadata')
    .map(([name, field]) => `<${name}>${toXml(field)}</${name}>`)
    .join('');
}
