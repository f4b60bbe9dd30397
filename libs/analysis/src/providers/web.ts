import type { Value } from '@sluice/expr';
import { compileJsonPath, type Providers } from '@sluice/manifest';
import type { JSONValue } from 'json-p3';
import { RequestFailed } from '../egress';
import { expectSuccess, parseJson, type Call, type Sample } from './provider';
import { sendAs, urlOf } from './sign-in';

/** The first match of `jsonPath`, or the whole body. One that is not JSON is a string. */
export async function queryWeb(fields: Providers['web'], call: Call): Promise<Sample> {
  const { method = 'GET', jsonBody, jsonPath } = fields;
  const url = urlOf(fields.url);
  const [body, headers] =
    jsonBody === undefined
      ? [fields.body, {}]
      : [JSON.stringify(jsonBody), { 'content-type': 'application/json' }];
  const reply = await sendAs(fields, { url, method, headers, body }, call);
  expectSuccess(url.host, reply);
  const json = parseJson(reply.body);
  if (json === undefined) return { result: reply.body };
  if (!jsonPath) return { result: json };
  try {
    const match = compileJsonPath(jsonPath)?.match(json as JSONValue);
    if (match) return { result: match.value as Value };
  } catch {
    // A descent that goes too deep has found nothing either.
  }
  throw new RequestFailed('jsonPath matches nothing in the reply');
}
