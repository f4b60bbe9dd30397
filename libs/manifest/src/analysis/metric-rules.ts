// These run twice: on a template, past its placeholders, and on a metric that has its arguments.
// No message repeats a value, which may be a secret by then.
import { ExprError, parse } from '@sluice/expr';
import { parseDuration } from '../duration';
import type { Path, Report } from '../findings';
import { PROVIDERS, type MetricFields } from '../schema/analysis';
import type { Draft } from '../schema/validate';
import { compileJsonPath } from './json-path';
import { hasPlaceholder, substitute } from './placeholders';

type Fields = Draft<MetricFields>;

const LIMITS = [
  'failureLimit',
  'inconclusiveLimit',
  'consecutiveErrorLimit',
  'consecutiveSuccessLimit',
] as const;

/** What to say of an expression that does not parse. The parser's own words may quote it. */
type Explain = (fault: string) => string;

const AS_PARSED: Explain = (fault) => `is not a valid expression: ${fault}`;
const UNQUOTED: Explain = () =>
  'is not a valid expression with its arguments filled in; one that is text needs quotes, as in "{{args.name}}"';

export function checkMetric(metric: Fields, at: Path, report: Report): void {
  check(metric, at, report, AS_PARSED);
}

export function checkResolvedMetric(metric: Fields, report: Report): void {
  check(metric, [], report, UNQUOTED);
}

function check(metric: Fields, at: Path, report: Report, explain: Explain): void {
  checkDuration(metric.initialDelay, [...at, 'initialDelay'], report);
  checkDuration(metric.interval, [...at, 'interval'], report);
  checkLimits(metric, at, report);
  checkProvider(metric.provider ?? {}, [...at, 'provider'], report);
  for (const end of ['start', 'end'] as const) {
    const path = [...at, 'provider', 'prometheus', 'rangeQuery', end];
    checkExpression(metric.provider?.prometheus?.rangeQuery?.[end], path, report, explain);
  }
  for (const field of ['successCondition', 'failureCondition'] as const) {
    checkExpression(metric[field], [...at, field], report, explain);
    if (metric[field] && metric.provider?.job)
      report.warn([...at, field], 'has no effect on a Job');
  }
}

function checkLimits(metric: Fields, at: Path, report: Report): void {
  // What is not known yet is NaN, and every comparison below lets that pass.
  const read = (field: (typeof LIMITS)[number] | 'count'): number => {
    const written = metric[field] ?? 0;
    const least = field === 'failureLimit' ? -1 : 0;
    if (hasPlaceholder(written)) return NaN;
    if (/^-?\d{1,9}$/.test(String(written)) && Number(written) >= least) return Number(written);
    report.error([...at, field], `must be a whole number, ${least} or more`);
    return NaN;
  };
  const count = read('count');
  const [failures = 0, doubts = 0, , streak = 0] = LIMITS.map(read);
  if (count > 1 && !metric.interval)
    report.error([...at, 'interval'], 'is required with a count above 1');
  if (failures === -1 && streak === 0) {
    report.error([...at, 'consecutiveSuccessLimit'], 'is required when failureLimit is -1');
  }
  if (count > 0 && (count < Math.max(0, failures) + streak || count < doubts)) {
    const message =
      'must be at least failureLimit plus consecutiveSuccessLimit, and at least inconclusiveLimit';
    report.error([...at, 'count'], message);
  }
}

function checkProvider(provider: NonNullable<Fields['provider']>, at: Path, report: Report): void {
  const { prometheus, web, cloudWatch, datadog } = provider;
  if (PROVIDERS.filter((name) => provider[name]).length !== 1) {
    report.error(at, `needs exactly one of ${PROVIDERS.join(', ')}`);
  }
  for (const [name, fields] of Object.entries({ prometheus, web })) {
    const { authentication = {} } = fields ?? {};
    const path = [...at, name, 'authentication'];
    if (Object.keys(authentication).length > 1) report.error(path, 'takes one way to sign in');
    checkUrl(authentication.oauth2?.tokenUrl, [...path, 'oauth2', 'tokenUrl'], report);
  }
  checkUrl(prometheus?.address, [...at, 'prometheus', 'address'], report);
  const range = [...at, 'prometheus', 'rangeQuery'];
  checkDuration(prometheus?.rangeQuery?.step, [...range, 'step'], report);
  checkDuration(cloudWatch?.interval, [...at, 'cloudWatch', 'interval'], report);
  if (web) checkWeb(web, [...at, 'web'], report);
  if (datadog) checkDatadog(datadog, [...at, 'datadog'], report);
}

function checkWeb(
  web: NonNullable<NonNullable<Fields['provider']>['web']>,
  at: Path,
  report: Report,
): void {
  const { url, method = 'GET', body, jsonBody, jsonPath } = web;
  checkUrl(url, [...at, 'url'], report);
  if (body && jsonBody !== undefined) report.error(at, 'takes body or jsonBody, not both');
  else if (method === 'GET' && (body || jsonBody !== undefined)) {
    report.error([...at, 'method'], 'must be POST or PUT to send a body');
  }
  if (jsonPath && !hasPlaceholder(jsonPath) && !compileJsonPath(jsonPath)) {
    report.error(
      [...at, 'jsonPath'],
      'must be one path such as {$.a.b}, with no union and at most one ".."',
    );
  }
}

function checkDatadog(
  datadog: NonNullable<NonNullable<Fields['provider']>['datadog']>,
  at: Path,
  report: Report,
): void {
  const { apiVersion = 'v1', query, queries = {}, formula } = datadog;
  const { length } = Object.keys(queries);
  checkDuration(datadog.interval, [...at, 'interval'], report);
  checkDuration(datadog.requestTimeout, [...at, 'requestTimeout'], report);
  if (Boolean(query) === length > 0) report.error(at, 'needs query or queries, and not both');
  else if (length > 0 && apiVersion === 'v1')
    report.error([...at, 'queries'], 'needs apiVersion v2');
  else if (length > 1 && !formula)
    report.error([...at, 'formula'], 'is required with several queries');
  else if (length === 0 && formula) report.error([...at, 'formula'], 'needs queries');
}

function checkDuration(written: string | undefined, at: Path, report: Report): void {
  if (!written || hasPlaceholder(written)) return;
  if (parseDuration(written) === undefined || /^0*[1-9]\d*$/.test(written)) {
    report.error(at, 'must be a duration with a unit, such as 30s or 5m');
  }
}

function checkUrl(written: string | undefined, at: Path, report: Report): void {
  if (!written || hasPlaceholder(written)) return;
  if (!/^https?:\/\//i.test(written) || !URL.canParse(written))
    report.error(at, 'must be an http or https URL');
}

function checkExpression(
  written: string | undefined,
  at: Path,
  report: Report,
  explain: Explain,
): void {
  // A placeholder may stand for a whole clause, in which case the syntax is checked when it has come.
  const isOpen = hasPlaceholder(written ?? '');
  const faults = (isOpen ? ['1', '== 1', '==', '&& true'] : ['']).map((sample) => {
    try {
      return written ? void parse(substitute(written, () => sample)) : undefined;
    } catch (error) {
      if (error instanceof ExprError) return error.message;
      throw error;
    }
  });
  const [fault] = faults;
  if (fault && faults.every(Boolean)) report.error(at, explain(fault));
}
