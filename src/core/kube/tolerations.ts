import { equal } from '../base/json.js';
import type { FieldPath } from './field-path.js';
import { labelFault } from './labels.js';
import type { Taint, Toleration } from './types.js';

type Tolerations = readonly Readonly<Toleration>[];

const FOREVER = Number.POSITIVE_INFINITY;

export function isTolerationsPath(path: FieldPath): boolean {
  return path.at(-1) === 'tolerations';
}

export function asTolerations(value: unknown): Tolerations {
  return Array.isArray(value) ? value : [];
}

/** Admission gives every pod five minutes on a node that is not ready or unreachable. */
export function isAddedByAdmission({ key, tolerationSeconds }: Toleration): boolean {
  return (
    tolerationSeconds === 300 && (key === 'node.kubernetes.io/not-ready' || key === 'node.kubernetes.io/unreachable')
  );
}

/** Kubernetes tells tolerations apart by everything but their seconds. */
export function sameToleration(a: Toleration, b: Toleration): boolean {
  return (
    (a.key ?? '') === (b.key ?? '') &&
    (a.operator || 'Equal') === (b.operator || 'Equal') &&
    (a.value ?? '') === (b.value ?? '') &&
    (a.effect ?? '') === (b.effect ?? '')
  );
}

export function withoutTolerations(tolerations: Tolerations, unwanted: Tolerations): Toleration[] {
  return tolerations.filter((toleration) => !unwanted.some((other) => sameToleration(toleration, other)));
}

/** The entries of one list that the other does not have exactly, with the same seconds too. */
export function lacking(these: unknown, those: unknown): Toleration[] {
  return asTolerations(these).filter((entry) => !asTolerations(those).some((other) => equal(entry, other)));
}

export function tolerates(toleration: Toleration, taint: Partial<Taint>): boolean {
  return (
    (!toleration.effect || toleration.effect === taint.effect) &&
    (!toleration.key || toleration.key === taint.key) &&
    acceptsValue(toleration, taint.value ?? '')
  );
}

function acceptsValue({ operator, value = '' }: Toleration, other: string): boolean {
  if (operator === 'Gt' || operator === 'Lt')
    return /^-?\d+$/.test(other) && (operator === 'Gt' ? Number(other) > Number(value) : Number(other) < Number(value));
  return operator === 'Exists' || (value ?? '') === other;
}

/** Only the first toleration that matches a NoExecute taint counts, so a short one hides a longer one after it. */
function hides(earlier: Toleration, later: Toleration): boolean {
  const isShorter = (earlier.tolerationSeconds ?? FOREVER) < (later.tolerationSeconds ?? FOREVER);
  const asTaint = ({ key, value }: Toleration) => ({ key, value, effect: 'NoExecute' });
  const isEvicting = [earlier, later].every(({ effect }) => !effect || effect === 'NoExecute');
  return isShorter && isEvicting && (tolerates(earlier, asTaint(later)) || tolerates(later, asTaint(earlier)));
}

/** Whether the order matters: two lists with the same tolerations may still have a pod evicted at different times. */
export function isOrderTelling(a: Tolerations, b: Tolerations): boolean {
  const hidden = (list: Tolerations) =>
    list.filter((later, i) => list.slice(0, i).some((earlier) => hides(earlier, later)));
  return withoutTolerations(hidden(a), hidden(b)).length + withoutTolerations(hidden(b), hidden(a)).length > 0;
}

/** Whether `broad` tolerates every taint that `narrow` does, for at least as long. */
function covers(broad: Toleration, narrow: Toleration): boolean {
  return (
    tolerates(broad, narrow) &&
    (broad.operator === 'Exists' || (narrow.operator || 'Equal') === 'Equal') &&
    (broad.tolerationSeconds ?? FOREVER) >= (narrow.tolerationSeconds ?? FOREVER)
  );
}

/**
 * Adds each wanted toleration unless a broader one covers it; one that is there already gets the wanted seconds. A new
 * toleration goes last, or before a shorter one that would hide it.
 */
export function mergeTolerations(existing: Tolerations | undefined, wanted: Tolerations): Toleration[] {
  let merged = [...(existing ?? [])];
  for (const toleration of wanted) {
    merged = merged.map((other) => (sameToleration(other, toleration) ? withSeconds(other, toleration) : other));
    const hiding = merged.findIndex((other) => hides(other, toleration));
    const before = hiding < 0 ? merged : merged.slice(0, hiding);
    if (before.some((other) => sameToleration(other, toleration) || covers(other, toleration))) continue;
    const own = merged.find((other) => sameToleration(other, toleration)) ?? { ...toleration };
    merged = [...before, own, ...withoutTolerations(merged.slice(before.length), [own])];
  }
  return merged;
}

function withSeconds({ tolerationSeconds: _, ...rest }: Toleration, { tolerationSeconds }: Toleration): Toleration {
  return tolerationSeconds === undefined ? rest : { ...rest, tolerationSeconds };
}

/** Why the API server would refuse this toleration. */
export function tolerationFault({ key, operator, value, effect, tolerationSeconds }: Toleration): string | undefined {
  if (!key && operator !== 'Exists') return 'a toleration without a key needs operator Exists';
  if (operator === 'Exists' && value) return 'a toleration with operator Exists takes no value';
  if (tolerationSeconds != null && effect !== 'NoExecute') return 'tolerationSeconds needs effect NoExecute';
  return key ? labelFault(key, [value ?? '']) : undefined;
}

/** As `kubectl describe` prints it: `key=value:Effect for 300s`. */
export function formatToleration({ key, operator, value, effect, tolerationSeconds }: Toleration): string {
  const subject = operator === 'Exists' ? key || '*' : `${key}=${value ?? ''}`;
  return `${subject}${effect ? `:${effect}` : ''}${tolerationSeconds == null ? '' : ` for ${tolerationSeconds}s`}`;
}
