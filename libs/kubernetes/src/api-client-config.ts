import type { KubeConfig } from '@kubernetes/client-node';
import { messageOf } from '@sluice/util';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { KubeError, NoCluster } from './client';

/** The path of a kubeconfig, one of its contexts, or a server that needs no such file. */
export type KubeSource =
  | string
  | { readonly kubeconfig: string; readonly context?: string | undefined }
  | {
      readonly server: string;
      /** Base64, as in a kubeconfig. */
      readonly certificateAuthority: string;
      token(): Promise<string>;
    };

/**
 * Finds the cluster as kubectl does: the given path or KUBECONFIG, ~/.kube/config, then the pod's
 * service account. Unlike kubectl and the library, it never settles for localhost:8080.
 */
export async function loadKubeConfig(source: KubeSource | undefined): Promise<KubeConfig> {
  // Loaded on first use, since most commands need no cluster.
  const library = await import('./kube-config');
  const config = new library.KubeConfig();
  if (typeof source === 'object' && 'server' in source) {
    const { server, certificateAuthority: caData } = source;
    const cluster = { name: 'cluster', server, caData, skipTLSVerify: false };
    config.loadFromClusterAndUser(cluster, { name: 'sluice' });
    return config;
  }
  const { kubeconfig: path, context } =
    typeof source === 'object' ? source : { kubeconfig: source, context: undefined };
  const named = (path || process.env.KUBECONFIG || '').split(delimiter).filter(Boolean);
  const wanted = named.length > 0 ? named : [join(homedir(), '.kube', 'config')];
  const files = wanted.filter((file) => existsSync(file));

  if (files.length === 0) {
    if (named.length > 0) throw new NoCluster(0, `no kubeconfig at ${named.join(' or ')}`);
    if (!process.env.KUBERNETES_SERVICE_HOST) {
      const why = `KUBECONFIG is not set, there is no ${wanted.join()}, and this is not a pod`;
      throw new NoCluster(0, `no Kubernetes cluster is configured: ${why}`);
    }
    config.loadFromCluster();
    return config;
  }

  // Lookups take the first entry of a name, which is how kubectl merges files.
  const parts = files.map((file) => readInto(new library.KubeConfig(), file));
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: context ?? parts.find((part) => part.currentContext)?.currentContext ?? '',
  });
  if (!URL.canParse(config.getCurrentCluster()?.server ?? '')) {
    const which = context === undefined ? 'current context' : `context ${context}`;
    const message = `the kubeconfig ${files.join(', ')} has no ${which} with a server URL`;
    throw new NoCluster(0, message);
  }
  return config;
}

const tokenFileUser = z.object({ name: z.string(), user: z.object({ tokenFile: z.string() }) });
const kubeconfig = z.looseObject({ users: z.array(z.unknown()).nullish() });

function readInto(config: KubeConfig, file: string): KubeConfig {
  try {
    // Parsed here, because a parser's own message quotes the lines around a fault: maybe a token.
    const document = parseDocument(readFileSync(file, 'utf8'));
    const [fault] = document.errors;
    if (fault) throw new Error(`line ${fault.linePos?.[0].line} is not valid YAML`);
    const content = kubeconfig.safeParse(document.toJS() ?? {}).data;
    if (!content) throw new Error('it is not a kubeconfig');
    config.loadFromString(JSON.stringify(content));
    config.makePathsAbsolute(dirname(file));

    // The library overlooks a user's `tokenFile`, but has a provider that follows such a file.
    const withFiles = (content.users ?? []).flatMap((u) => tokenFileUser.safeParse(u).data ?? []);
    config.users = config.users.map((user) => {
      const tokenFile = withFiles.find(({ name }) => name === user.name)?.user.tokenFile;
      if (!tokenFile) return user;
      const provider = { tokenFile: resolve(dirname(file), tokenFile) };
      return { ...user, authProvider: { name: 'tokenFile', config: provider } };
    });
    return config;
  } catch (error) {
    const cause = messageOf(error);
    throw new KubeError(0, `cannot read the kubeconfig ${file}: ${cause}`);
  }
}
