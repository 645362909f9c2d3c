import type { FieldPath, ItemKey } from '../../core/kube/field-path.js';
import { getField, hasKey } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';

/** A step on the way to an ignored field: a key, a position in a list, every entry, or the entries with some value. */
type PatternStep = string | number | typeof EVERY | ItemKey;

export type FieldPattern = readonly PatternStep[];

/** What an app's settings tell its controller to overlook in one object. */
export interface IgnoredFields {
  /** The setting, for messages. */
  readonly setting: string;
  has(path: FieldPath): boolean;
}

const EVERY = Symbol('every entry');
const QUOTED = String.raw`"([^"\\]*)"`;
const JQ_STEP = new RegExp(
  String.raw`^[\s|?]*(?:\.(\w+)|\.${QUOTED}|\.?\[${QUOTED}\]|\.?\[(\d*)\]|select\(\s*\.(\w+)\s*==\s*${QUOTED}\s*\))\??`,
);

/** Reads a jq path of keys, positions, `[]` and `select(.key == "value")`. Undefined for anything else. */
export function patternOfJq(expression: string): FieldPattern | undefined {
  const steps: PatternStep[] = [];
  for (let rest = expression.trim(); rest; ) {
    const [read, word, quoted, bracketed, position, key, value = ''] = JQ_STEP.exec(rest) ?? [];
    if (!read || (key && steps.pop() !== EVERY)) return undefined;
    steps.push(key ? { [key]: value } : (word ?? quoted ?? bracketed ?? (position ? Number(position) : EVERY)));
    rest = rest.slice(read.length);
  }
  return steps.length > 0 ? steps : undefined;
}

/** Whether a field of an object is the one that a pattern names, or lies inside it. */
export function isUnderPattern(object: AnyObject, path: FieldPath, pattern: FieldPattern): boolean {
  return pattern.every((wanted, i) => {
    const step = path[i];
    if (step === undefined) return false;
    if (wanted === EVERY) return true;
    if (typeof step === 'string') return step === wanted;
    const list = getField(object, path.slice(0, i));
    const entry = getField(list, [step]);
    if (typeof wanted === 'object') return hasKey(entry ?? step, wanted);
    return entry !== undefined && entry === getField(list, [Number(wanted)]);
  });
}
