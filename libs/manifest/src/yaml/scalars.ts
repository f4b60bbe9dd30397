// kubectl reads YAML 1.1 without its base-60 numbers and timestamps, which is none of the `yaml`
// package's schemas. A manifest must mean the same to both, so plain scalars are resolved here.

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const PREFIXED = /^0(x[\da-f]+|o[0-7]+|b[01]+)$/i;
const OCTAL = /^0[0-7]+$/;
const DECIMAL = /^(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

export type ScalarValue = string | number | boolean | null;

export function resolvePlain(text: string): ScalarValue {
  if (NULL.test(text)) return null;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (NOT_FINITE.test(text)) return NaN;
  if (!/^[-+.\d]/.test(text)) return text;
  const magnitude = magnitudeOf(text.replace(/^[-+]|_/g, ''));
  if (!Number.isFinite(magnitude)) return text;
  return text.startsWith('-') ? 0 - magnitude : magnitude;
}

function magnitudeOf(digits: string): number {
  if (OCTAL.test(digits)) return parseInt(digits, 8);
  return PREFIXED.test(digits) || DECIMAL.test(digits) ? Number(digits) : NaN;
}
