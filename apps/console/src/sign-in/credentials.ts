import { renewed, type Login } from '@sluice/client/oidc';

/** A token that was pasted, or a login at an identity provider. */
type Secret = string | Login;

const KEYS = { token: 'sluice-token', login: 'sluice-login' };

/** What this tab signs in with. It is in session storage, so that it outlasts a reload and not the tab. */
export class Credentials {
  private renewal: Promise<string> | undefined;
  private isKept = false;

  constructor(private secret: Secret) {}

  static stored(): Credentials | undefined {
    const login = sessionStorage.getItem(KEYS.login);
    const secret = login ? (JSON.parse(login) as Login) : sessionStorage.getItem(KEYS.token);
    return secret ? new Credentials(secret) : undefined;
  }

  get login(): Login | undefined {
    return typeof this.secret === 'string' ? undefined : this.secret;
  }

  /** Calls that overlap share one renewal, since a refresh token may be good only once. */
  readonly token = async (): Promise<string> => {
    if (typeof this.secret === 'string') return this.secret;
    return (this.renewal ??= this.renew(this.secret).finally(() => (this.renewal = undefined)));
  };

  keep(): void {
    this.forget();
    this.isKept = true;
    if (typeof this.secret === 'string') sessionStorage.setItem(KEYS.token, this.secret);
    else sessionStorage.setItem(KEYS.login, JSON.stringify(this.secret));
  }

  forget(): void {
    this.isKept = false;
    for (const key of Object.values(KEYS)) sessionStorage.removeItem(key);
  }

  private async renew(login: Login): Promise<string> {
    const fresh = await renewed(login);
    this.secret = fresh;
    // A renewal that ends after a sign-out must not bring the login back.
    if (fresh !== login && this.isKept) this.keep();
    return fresh.idToken;
  }
}
