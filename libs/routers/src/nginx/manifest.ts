import { lanesOf, type Labels, type Router } from '@sluice/domain';
import { annotations, dnsName, fields, orBlank } from '@sluice/manifest-core';
import { z } from 'zod';
import { checkTargets, hasBackend, ingressSpec, oneOrMany } from '../manifest-rules';
import type { RouterManifest } from '../router-manifest';

export interface NginxRouter extends Router {
  readonly kind: 'nginx';
  readonly stableIngress: string;
  readonly annotationPrefix: string;
  /** Extra annotations of the canary Ingress, under their full keys. */
  readonly annotations: Labels;
}

const schema = fields({
  stableIngress: orBlank(dnsName()),
  stableIngresses: z.array(dnsName()),
  annotationPrefix: orBlank(dnsName()),
  additionalIngressAnnotations: annotations,
  canaryIngressAnnotations: annotations,
}).partial();

const DEFAULT_PREFIX = 'nginx.ingress.kubernetes.io';
const SET_BY_SLUICE = ['canary', 'canary-weight', 'canary-weight-total'];

export const nginxManifest: RouterManifest<z.infer<typeof schema>, NginxRouter> = {
  kind: 'nginx',
  schema,
  allowsMaxWeight: true,

  check(nginx, at, report, { dynamicStableScale }) {
    const { stableIngress, stableIngresses } = nginx;
    checkTargets(
      at,
      ['stableIngress', stableIngress],
      ['stableIngresses', stableIngresses],
      report,
    );
    const prefix = `${nginx.annotationPrefix || DEFAULT_PREFIX}/`;
    for (const field of ['additionalIngressAnnotations', 'canaryIngressAnnotations'] as const) {
      for (const [key, value] of Object.entries(nginx[field] ?? {})) {
        const path = [...at, field, key];
        const name = key.startsWith(prefix) ? key.slice(prefix.length) : key;
        if (field === 'canaryIngressAnnotations' && name === key) continue;
        if (name.includes('/')) {
          report.error(path, 'has a prefix of its own: move it to canaryIngressAnnotations');
        } else if (SET_BY_SLUICE.includes(name)) {
          report.warn(path, 'has no effect: Sluice sets this annotation');
        } else if (
          name === 'affinity-canary-behavior' &&
          value === 'legacy' &&
          dynamicStableScale
        ) {
          report.error(
            path,
            'keeps clients with a cookie on the stable pods, which dynamicStableScale removes',
          );
        }
      }
    }
  },

  checkObjects(router, { name, wiring }, read) {
    const stable = lanesOf(wiring, router).a;
    const ingress = read('Ingress', router.stableIngress, ingressSpec);
    if (!ingress || hasBackend({ rules: ingress.spec.rules }, stable)) return;
    ingress.report.error(
      ['spec', 'rules'],
      `Rollout ${name} needs a path to the Service ${stable}`,
    );
  },

  toRouters(nginx) {
    const annotationPrefix = nginx.annotationPrefix || DEFAULT_PREFIX;
    const prefixed = (key: string): string =>
      key.startsWith(`${annotationPrefix}/`) ? key : `${annotationPrefix}/${key}`;
    const owned = SET_BY_SLUICE.map(prefixed);
    const extras = [
      ...Object.entries(nginx.additionalIngressAnnotations ?? {}).map(
        ([key, value]) => [prefixed(key), value] as const,
      ),
      ...Object.entries(nginx.canaryIngressAnnotations ?? {}),
    ];
    return oneOrMany(nginx.stableIngress, nginx.stableIngresses).map((stableIngress) => ({
      kind: 'nginx',
      stableIngress,
      annotationPrefix,
      annotations: Object.fromEntries(extras.filter(([key]) => !owned.includes(key))),
    }));
  },
};
