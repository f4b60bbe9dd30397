import { evaluate, ExprError, parse } from '@sluice/expr';
import { InvalidAnalysis, parseDuration, type Providers } from '@sluice/manifest';
import { z } from 'zod';
import { readReply, type Call, type Sample } from './provider';
import { FORM, sendAs, urlOf } from './sign-in';

const point = z
  .tuple([z.number(), z.string()])
  .transform(([, value]) => Number(value.replace('Inf', 'Infinity')));

const reply = z.object({
  data: z.discriminatedUnion('resultType', [
    z.object({ resultType: z.literal('scalar'), result: point }),
    z.object({ resultType: z.literal('vector'), result: z.array(z.object({ value: point })) }),
    z.object({
      resultType: z.literal('matrix'),
      result: z.array(z.object({ values: z.array(point) })),
    }),
  ]),
});

const refusal = z.object({ error: z.string() }).transform(({ error }) => error);

/** A scalar is a number. A vector, or all the samples of a matrix, is a list of numbers. */
export async function queryPrometheus(
  fields: Providers['prometheus'],
  call: Call,
): Promise<Sample> {
  const { query, rangeQuery } = fields;
  const address = fields.address || call.prometheusAddress;
  if (!address) {
    throw new InvalidAnalysis('it has no address, and ARGO_ROLLOUTS_PROMETHEUS_ADDRESS is not set');
  }
  const range = rangeQuery && {
    start: secondsAt(rangeQuery.start, call),
    end: secondsAt(rangeQuery.end, call),
    step: String((parseDuration(rangeQuery.step) ?? 0) / 1000),
  };
  const url = urlOf(address, range ? '/api/v1/query_range' : '/api/v1/query');
  const body = new URLSearchParams({ query, ...range }).toString();
  const answer = await sendAs(fields, { url, method: 'POST', headers: FORM, body }, call);
  const { data } = readReply('Prometheus', answer, reply, refusal);
  if (data.resultType === 'scalar') return { result: data.result };
  if (data.resultType === 'vector') return { result: data.result.map(({ value }) => value) };
  return { result: data.result.flatMap(({ values }) => values) };
}

function secondsAt(expression: string, call: Call): string {
  const ms = evaluate(parse(expression), null, { now: call.now(), parseDuration });
  if (typeof ms !== 'number') throw new ExprError("rangeQuery's start and end must be times");
  return String(ms / 1000);
}
