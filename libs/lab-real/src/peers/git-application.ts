import { mergePatch } from '@sluice/lab-world';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import type { ControlPlane } from '../cluster/control-plane';
import { makeTempFolder } from '../cluster/processes';
import type { Defer } from '../cluster/teardown';
import { ARGO_CD_API, type ArgoCd } from './argo-cd';

const NAME = 'lab';

export interface ApplicationStatus {
  readonly health?: { readonly status?: string };
  readonly sync?: { readonly status?: string };
  readonly operationState?: {
    readonly phase: string;
    readonly message?: string;
    readonly syncResult?: { readonly revision: string };
  };
}

/** A local Git repository, and the Application that syncs it by itself, with self-heal and prune. */
export class GitApplication {
  private readonly folder = makeTempFolder('sluice-git');
  /** The last commit. */
  head: string | undefined;

  constructor(
    private readonly argoCd: ArgoCd,
    private readonly plane: ControlPlane,
    private readonly spec: object,
    defer: Defer,
  ) {
    defer(() => this.folder.remove());
  }

  commit(objects: readonly object[]): Promise<void> {
    return this.push({
      'kustomization.yaml': stringify({ resources: ['objects.yaml'] }),
      'objects.yaml': objects.map((object) => stringify(object)).join('---\n'),
      [`.argocd-source-${NAME}.yaml`]: '{}',
    });
  }

  /** As Argo CD Image Updater does: in a file of parameters, and not in the manifests. */
  commitImage(image: string): Promise<void> {
    return this.push({
      [`.argocd-source-${NAME}.yaml`]: stringify({ kustomize: { images: [image] } }),
    });
  }

  async status(): Promise<ApplicationStatus> {
    const found = await this.plane.call(`${ARGO_CD_API}/applications/${NAME}`);
    return (JSON.parse(found) as { status?: ApplicationStatus }).status ?? {};
  }

  /** A sync by hand. One that self-heal has begun does as well. */
  async sync(): Promise<void> {
    await this.argoCd.call(`/${NAME}/sync`, { prune: true }).catch((error: Error) => {
      if (!error.message.includes('another operation is already in progress')) throw error;
    });
  }

  /** One of the buttons that Argo CD shows on a Rollout. */
  async runAction(action: string, namespace: string, resourceName: string): Promise<void> {
    const resource = {
      group: 'argoproj.io',
      version: 'v1alpha1',
      kind: 'Rollout',
      namespace,
      resourceName,
    };
    await this.argoCd.call(`/${NAME}/resource/actions/v2`, { ...resource, action });
  }

  private async push(files: Readonly<Record<string, string>>): Promise<void> {
    const isFirst = this.head === undefined;
    if (isFirst) await this.git('init', '--initial-branch=main');
    for (const [name, content] of Object.entries(files))
      writeFileSync(join(this.folder.path, name), content);
    await this.git('add', '--all');
    await this.git(
      '-c',
      'user.name=lab',
      '-c',
      'user.email=lab@lab.example',
      'commit',
      '--allow-empty',
      '--message=lab',
    );
    this.head = await this.git('rev-parse', 'HEAD');
    // In place of a Git server's webhook.
    await (isFirst ? this.create() : this.argoCd.call(`/${NAME}?refresh=normal`));
  }

  private async create(): Promise<void> {
    const base = {
      project: 'default',
      source: { repoURL: `file://${this.folder.path}`, targetRevision: 'main', path: '.' },
      destination: { server: 'https://kubernetes.default.svc' },
      syncPolicy: { automated: { prune: true, selfHeal: true } },
    };
    const application = {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: NAME },
      spec: base,
    };
    await this.plane.call(`${ARGO_CD_API}/applications`, mergePatch(application, this.spec));
  }

  private async git(...args: string[]): Promise<string> {
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
    return (await promisify(execFile)('git', args, { cwd: this.folder.path, env })).stdout.trim();
  }
}
