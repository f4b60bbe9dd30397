import { hrefOf, type Params, type Route } from '../route';

export function trainHref(name: string, params?: Params): string {
  return hrefOf(`/trains/${name}`, params);
}

export function trainIn({ path }: Route): string | undefined {
  return /^\/trains\/([a-z\d][a-z\d-]*)$/.exec(path)?.[1];
}
