import { KubeError, unavailable, type KubeClient } from '@sluice/kubernetes';
import { InvalidAnalysis } from '@sluice/metric-providers';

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
    const value = (await this.entries(name)).get(key);
    if (value === undefined) throw new InvalidAnalysis(`Secret ${name} has no key ${key}`);
    return this.hide(value);
  }

  /** For a caller that hides what it uses. */
  async entries(name: string): Promise<ReadonlyMap<string, string>> {
    const secret = await this.kube.get('Secret', this.namespace, name).catch((error: unknown) => {
      if (!(error instanceof KubeError && error.status === 403)) return unavailable(error);
      throw new InvalidAnalysis(`Sluice may not read Secret ${name}`);
    });
    if (!secret)
      throw new InvalidAnalysis(`Secret ${name} does not exist in namespace ${this.namespace}`);
    const entries = Object.entries(secret.data ?? {});
    return new Map(entries.map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
  }

  /** A reply may echo a secret as it was sent, so its usual encodings are hidden too. */
  hide(value: string): string {
    for (const text of [value, value.trim()]) {
      const encoded = [
        JSON.stringify(text).slice(1, -1),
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
