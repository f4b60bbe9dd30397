// Text from providers and from Kubernetes has no structure to go by, so it is searched for literals.
// Never pass text that a reader can choose, such as a reason: what got masked would confirm a guess.
import type { Rollout } from '@sluice/domain';
import { jsonEscaped } from '@sluice/util';
import { literalsIn, MASK } from './literals';

/** Anything shorter is in most texts by chance, and masking it there would only give it away. */
const SHORTEST_WORD = 4;
/** An error may quote only a URL's host, so a piece of this length counts as a quotation. */
const SHORTEST_PIECE = 8;
/** Ends a measurement that was too long. */
const CUT = '...';

/** Masks each of `values` and each piece of one, in any case and in the usual encodings. */
export function withoutQuotations(text: string, values: readonly string[]): string {
  const forms = values.filter(({ length }) => length >= SHORTEST_WORD).flatMap(formsOf);
  if (forms.length === 0) return text;
  const lower = lowerCase(text);
  const isQuoted = new Array<boolean>(text.length).fill(false);
  const isWordAt = (at: number): boolean => /\w/.test(lower[at] ?? '');
  for (let at = 0; at < lower.length; at++) {
    const piece = lower.slice(at, at + SHORTEST_PIECE);
    const cutAt = lower.slice(at, at + SHORTEST_PIECE + CUT.length).indexOf(CUT);
    for (const form of forms) {
      if (piece.length === SHORTEST_PIECE && form.includes(piece))
        isQuoted.fill(true, at, at + SHORTEST_PIECE);
      if (cutAt > 0 && form.startsWith(piece.slice(0, cutAt))) isQuoted.fill(true, at, at + cutAt);
      if (piece.startsWith(form) && !isWordAt(at - 1) && !isWordAt(at + form.length))
        isQuoted.fill(true, at, at + form.length);
    }
  }
  const shownAt = (at: number): string => (isQuoted[at - 1] ? '' : MASK);
  return isQuoted.map((quoted, at) => (quoted ? shownAt(at) : text[at])).join('');
}

/** The same for all of a rollout's literals, but for names that its status shows anyway. */
export function withoutLiteralsOf(state: Rollout, text: string): string {
  const { id, config, release, revisions, runs } = state;
  const names = JSON.stringify([id, config.wiring]);
  const isHidden = (value: string): boolean => !names.includes(JSON.stringify(value));
  const { pod, analysis } = literalsIn([config, release, revisions, runs]);
  // A pod's literals are full of ordinary words, so only whole ones of some length are looked for.
  const rest = pod
    .filter((value) => value.length >= SHORTEST_PIECE && isHidden(value))
    .flatMap((value) => [value, jsonEscaped(value)])
    .sort((a, b) => b.length - a.length)
    .reduce((masked, value) => masked.replaceAll(value, MASK), text);
  return withoutQuotations(rest, analysis.filter(isHidden));
}

function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const encoded = [
    jsonEscaped(value),
    encodeURI(bytes.toString()),
    encodeURIComponent(bytes.toString()),
    asParameter(value),
    bytes.toString('base64').replace(/=+$/, ''),
  ];
  return [...new Set([value, ...encoded].map(lowerCase))];
}

export const asParameter = (value: string): string =>
  new URLSearchParams({ value }).toString().slice('value='.length);

/** Only ASCII, since other letters may change their length, and with it every later index. */
const lowerCase = (text: string): string => text.replace(/[A-Z]+/g, (run) => run.toLowerCase());
