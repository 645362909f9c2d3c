import type { Schema } from 'js-yaml';
import { lazy } from '../base/collections.js';
import { jsYaml } from '../base/libraries.js';

export const MAX_DEPTH = 200;
const MAX_ALIASES = 100_000;
const MAX_ALIASED_VALUES = 5_000_000;

const INTEGER = /^([+-]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+)$/;
const DECIMAL = /^[+-]?(\.\d+|\d+(\.\d*)?)([eE][+-]?\d+)?$/;

/** Parses a number as kubectl does, unlike YAML 1.1 and 1.2: `0644` is 420, and `12:30` and `e2` are text. */
function numberOf(source: string): number | undefined {
  const plain = source.startsWith('.') ? source.replace(/(?<=\d)_(?=\d)/g, '') : source.replaceAll('_', '');
  const [, sign, digits] = INTEGER.exec(plain) ?? [];
  if (digits) return (sign === '-' ? -1 : 1) * Number(digits.replace(/^0(?=\d)/, '0o')) || 0;
  return DECIMAL.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) || 0 : undefined;
}

const kubectlSchema = lazy((): Schema => {
  const { boolYaml11Tag, defineScalarTag, FAILSAFE_SCHEMA, mergeTag, NOT_RESOLVED, nullCoreTag } = jsYaml();
  const numberTag = (name: string, implicit: boolean) =>
    defineScalarTag(`tag:yaml.org,2002:${name}`, {
      implicit,
      implicitFirstChars: [...'+-.0123456789'],
      resolve: (source) => numberOf(source) ?? NOT_RESOLVED,
      identify: () => false,
    });
  return FAILSAFE_SCHEMA.withTags(
    nullCoreTag,
    boolYaml11Tag,
    numberTag('int', true),
    numberTag('float', false),
    mergeTag,
  );
});

/** Every document of a YAML text, with its scalars as kubectl reads them. */
export function readKubernetesYaml(text: string, { mayRepeatKeys = false } = {}): unknown[] {
  const documents = jsYaml().loadAll(text, {
    schema: kubectlSchema(),
    maxDepth: MAX_DEPTH,
    maxAliases: MAX_ALIASES,
    json: mayRepeatKeys,
  });
  if (hasAnchors(text)) checkExpansion(documents, text.length + MAX_ALIASED_VALUES);
  return documents;
}

export function hasAnchors(text: string): boolean {
  return text.includes('&') && /&(?<=(^|[:?,[{-]|!\w+)\s{0,200}&)[^\s&]/m.test(text);
}

/** Refuses a YAML bomb: a few nested aliases can expand to billions of values, or refer to themselves. */
function checkExpansion(documents: unknown[], budget: number): void {
  let left = budget;
  const visit = (value: unknown, depth: number) => {
    if (--left < 0 || depth > MAX_DEPTH)
      throw new (jsYaml().YAMLException)(`its aliases expand to over ${MAX_ALIASED_VALUES} values`);
    if (typeof value === 'object' && value !== null) for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(documents, -1);
}
