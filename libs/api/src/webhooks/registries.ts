// The payloads that Argo CD Image Updater's receiver takes, and ECR's own event.
import { z } from 'zod';
import { parse } from '../operations/operation';
import { ignored, pushed, type Sender } from './sender';

const text = z.string().nullish();
const time = z.union([z.string(), z.number()]).nullish();
const repository = z.object({
  repo_name: text,
  repo_full_name: text,
  namespace: text,
  name: text,
  region: text,
});
const MOST_TAGS = 100;

function pathOf({
  repo_name,
  repo_full_name,
  namespace,
  name,
}: z.output<typeof repository>): string {
  return repo_full_name || repo_name || [namespace, name].filter(Boolean).join('/');
}

const hostOf = (url: string): string => url.replace(/^\w+:\/\//, '').split('/')[0] ?? '';
const ecrHost = (account: string, region: string): string =>
  `${account}.dkr.ecr.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;

const hubPush = z.object({
  repository,
  push_data: z.object({ tag: text, digest: text, pushed_at: time }),
});

const dockerHub: Sender = ({ json }) => {
  const { repository, push_data: push } = parse(hubPush, json);
  return { images: [pushed(`docker.io/${pathOf(repository)}`, { ...push, at: push.pushed_at })] };
};

const aliyun: Sender = ({ json, query }) => {
  const { repository, push_data: push } = parse(hubPush, json);
  const given = query['registry_url'];
  const host =
    typeof given === 'string' ? hostOf(given) : `registry.${repository.region}.aliyuncs.com`;
  // Its time has no zone, and so orders nothing.
  return { images: [pushed(`${host}/${pathOf(repository)}`, push)] };
};

const githubPackage = z.object({
  name: z.string(),
  package_type: z.string(),
  owner: z.object({ login: z.string() }),
  package_version: z
    .object({
      name: text,
      version: text,
      updated_at: time,
      container_metadata: z
        .object({ tag: z.object({ name: text, digest: text }).nullish() })
        .nullish(),
    })
    .nullish(),
});

const ghcr: Sender = ({ json, headers }) => {
  const event = headers['x-github-event'];
  if (event !== 'package' && event !== 'registry_package')
    return ignored('the event is not about a package');
  const payload = parse(z.looseObject({ action: z.string() }), json);
  const {
    name,
    owner,
    package_type: type,
    package_version: version,
  } = parse(githubPackage, payload[event]);
  if (type.toLowerCase() !== 'container' || !['published', 'updated'].includes(payload.action)) {
    return ignored('the event is not the push of a container image');
  }
  const { name: tag, digest } = version?.container_metadata?.tag ?? {};
  const push = { tag: tag || version?.name || version?.version, digest, at: version?.updated_at };
  return { images: [pushed(`ghcr.io/${owner.login}/${name}`.toLowerCase(), push)] };
};

const quayPush = z.object({
  repository: z.string(),
  docker_url: text,
  updated_tags: z.array(z.string()).max(MOST_TAGS),
});

const quay: Sender = ({ json }) => {
  const { repository, docker_url: url, updated_tags: tags } = parse(quayPush, json);
  if (tags.length === 0) return ignored('no tag was updated');
  return {
    images: tags.map((tag) => pushed(`${hostOf(url || 'quay.io')}/${repository}`, { tag })),
  };
};

const harborData = z.object({
  repository,
  resources: z
    .array(z.object({ tag: text, digest: text, resource_url: z.string() }))
    .max(MOST_TAGS),
});
const harborPush = z.object({ time, data: harborData });

/** A push, by its type in each of Harbor's two payload formats. */
const HARBOR_PUSHES = new Map<string, z.ZodType<z.output<typeof harborPush>>>([
  [
    'PUSH_ARTIFACT',
    z
      .object({ occur_at: time, event_data: harborData })
      .transform(({ occur_at, event_data }) => ({ time: occur_at, data: event_data })),
  ],
  ['harbor.artifact.pushed', harborPush],
]);

const harbor: Sender = ({ json }) => {
  const format = HARBOR_PUSHES.get(parse(z.object({ type: z.string() }), json).type);
  if (!format) return ignored('the event is not a push');
  const { time: at, data } = parse(format, json);
  const path = pathOf(data.repository);
  return {
    images: data.resources.map((each) =>
      pushed(`${hostOf(each.resource_url)}/${path}`, { ...each, at }),
    ),
  };
};

const acrPush = z.object({
  timestamp: time,
  request: z.object({ host: z.string() }),
  target: z.object({ repository: z.string(), tag: text, digest: text }),
});

const acr: Sender = ({ json }) => {
  if (parse(z.object({ action: z.string() }), json).action !== 'push')
    return ignored('the event is not a push');
  const { request, target, timestamp: at } = parse(acrPush, json);
  return { images: [pushed(`${request.host}/${target.repository}`, { ...target, at })] };
};

const cloudEvent = z.object({
  specversion: z.string().min(1),
  type: z.string().min(1),
  source: z.string().default(''),
  subject: z.string().default(''),
  time,
  data: z.record(z.string(), z.unknown()).default({}),
});

const cloudEvents: Sender = (delivery) => {
  const { type, source, subject, time: at, data } = parse(cloudEvent, delivery.json);
  if (type.startsWith('harbor.')) return harbor(delivery);
  const isEcr = type.startsWith('com.amazon.ecr.');
  if (!(isEcr || /container|image/.test(type)) || /delet|remov|scan|pull/i.test(type)) {
    return ignored('the event is not the push of an image');
  }
  const field = (...names: string[]): string | undefined =>
    names
      .map((name) => data[name])
      .find((value): value is string => typeof value === 'string' && value !== '');
  const [, path, tag] = /^([^:]*):?(.*)$/s.exec(subject) ?? [];
  const [, , , region = '', account = ''] = source.split(':');
  const host = isEcr
    ? ecrHost(field('registryId') ?? account, region)
    : hostOf(field('registryUrl', 'registry') ?? source);
  const push = { tag: field('imageTag', 'tag') ?? tag, digest: field('imageDigest', 'digest'), at };
  return { images: [pushed(`${host}/${field('repositoryName', 'repository') ?? path}`, push)] };
};

const eventBridge = z.object({
  account: z.string(),
  region: z.string(),
  time,
  detail: z.object({
    'action-type': text,
    result: text,
    'repository-name': text,
    'image-tag': text,
    'image-digest': text,
  }),
});

/** A replication is reported by the account and the region that the image has arrived in. */
const ecr: Sender = ({ json }) => {
  const { account, region, time: at, detail } = parse(eventBridge, json);
  if (!['PUSH', 'REPLICATE'].includes(detail['action-type'] ?? '') || detail.result !== 'SUCCESS')
    return ignored('the event is not a successful push or replication');
  const push = { tag: detail['image-tag'], digest: detail['image-digest'], at };
  return {
    images: [pushed(`${ecrHost(account, region)}/${detail['repository-name'] ?? ''}`, push)],
  };
};

export const REGISTRIES = {
  'docker.io': dockerHub,
  'ghcr.io': ghcr,
  'quay.io': quay,
  harbor,
  acr,
  'aliyun-acr': aliyun,
  cloudevents: cloudEvents,
  ecr,
};
