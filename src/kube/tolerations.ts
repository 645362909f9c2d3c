import type { FieldPath } from './field-path.js';
import { labelFault } from './labels.js';
import type { Taint, Toleration } from './types.js';

type Tolerations = readonly Readonly<Toleration>[];

export function isTolerationsPath(path: FieldPath): boolean {
  return path.at(-1) === 'tolerations';
}

export function asTolerations(value: unknown): Tolerations {
  return Array.isArray(value) ? value : [];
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

export function tolerates(toleration: Toleration, taint: Partial<Taint>): boolean {
  return (
    (!toleration.effect || toleration.effect === taint.effect) &&
    (!toleration.key || toleration.key === taint.key) &&
    (toleration.operator === 'Exists' || (toleration.value ?? '') === (taint.value ?? ''))
  );
}

/** Whether the first tolerates every taint that the second does, for at least as long. */
export function covers(broad: Toleration, narrow: Toleration): boolean {
  const forever = Number.POSITIVE_INFINITY;
  return (
    tolerates(broad, narrow) &&
    (broad.operator === 'Exists' || narrow.operator !== 'Exists') &&
    (broad.tolerationSeconds ?? forever) >= (narrow.tolerationSeconds ?? forever)
  );
}

/** Appends what is neither there nor covered, and gives what is there the wanted seconds in place. */
export function mergeTolerations(existing: Tolerations | undefined, wanted: Tolerations): Toleration[] {
  let merged = [...(existing ?? [])];
  for (const toleration of wanted) {
    if (merged.some((other) => sameToleration(other, toleration))) {
      merged = merged.map((other) => (sameToleration(other, toleration) ? withSeconds(other, toleration) : other));
    } else if (!merged.some((other) => covers(other, toleration))) {
      merged.push({ ...toleration });
    }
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
