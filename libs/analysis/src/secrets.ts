import { KubeError, unavailable, type KubeClient } from '@sluice/kubernetes';
import { InvalidAnalysis, type Profile } from '@sluice/metric-providers';
import { jsonEscaped } from '@sluice/util';

const MASK = '*****';

/** Reads Secrets from one namespace, and remembers each value so as to keep it out of any text. */
export class Secrets {
  private readonly forms = new Set<string>();

  constructor(
    private readonly kube: Pick<KubeClient, 'get'>,
    private readonly namespace: string,
  ) {}

  /** Rejects with `InvalidAnalysis` or `Unavailable`. */
  async read(name: string, key: string): Promise<string> {
    const entries = await this.entries(name);
    if (!entries) throw new InvalidAnalysis(this.absenceOf(name));
    const value = entries.get(key);
    if (value === undefined) throw new InvalidAnalysis(`Secret ${name} has no key ${key}`);
    return this.hide(value);
  }

  /** A provider's own Secret, for a caller that hides what it uses. A blank value is none. */
  async profile<Key extends string>(name: string, keys: readonly Key[]): Promise<Profile<Key>> {
    const entries = await this.entries(name);
    if (!entries) {
      // Argo keeps these beside its controller, so that is where a team's may still be.
      throw new InvalidAnalysis(
        `${this.absenceOf(name)}. Create it there with ${keys.join(', ')}: unlike Argo, Sluice reads no other namespace's`,
      );
    }
    const trimmed = [...entries].map(([key, value]) => [key, value.trim()] as const);
    const profile = Object.fromEntries(trimmed.filter(([, value]) => value));
    const missing = keys.filter((key) => !Object.hasOwn(profile, key));
    if (missing.length === 0) return profile as Profile<Key>;
    throw new InvalidAnalysis(
      `Secret ${name} in namespace ${this.namespace} needs a value for ${missing.join(', ')}`,
    );
  }

  private absenceOf(name: string): string {
    return `Secret ${name} does not exist in namespace ${this.namespace}`;
  }

  private async entries(name: string): Promise<ReadonlyMap<string, string> | undefined> {
    const secret = await this.kube.get('Secret', this.namespace, name).catch((error: unknown) => {
      if (!(error instanceof KubeError && error.status === 403)) return unavailable(error);
      throw new InvalidAnalysis(`Sluice may not read Secret ${name}`);
    });
    if (!secret) return undefined;
    const entries = Object.entries(secret.data ?? {});
    return new Map(entries.map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
  }

  /** A reply may echo a secret as it was sent, so its usual encodings are hidden too. */
  hide(value: string): string {
    for (const text of [value, value.trim()]) {
      const encoded = [
        jsonEscaped(text),
        encodeURIComponent(text),
        new URLSearchParams({ text }).toString().slice('text='.length),
        Buffer.from(text).toString('base64').replace(/=+$/, ''),
      ];
      for (const form of [text, ...encoded]) if (form) this.forms.add(form);
    }
    return value;
  }

  mask(text: string): string {
    const longestFirst = [...this.forms].sort((a, b) => b.length - a.length);
    return longestFirst.reduce((masked, form) => masked.replaceAll(form, MASK), text);
  }
}
