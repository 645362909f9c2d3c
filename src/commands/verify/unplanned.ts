import { equal } from '../../core/base/json.js';
import { LAST_APPLIED, MEMORY, PATCH_MARK, UNGUARDED } from '../../core/kube/annotations.js';
import { type Difference, diffObjects } from '../../core/kube/diff.js';
import { type FieldPath, formatPath, getField, itemsOn, overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { asTolerations, formatToleration, isTolerationsPath, withoutTolerations } from '../../core/kube/tolerations.js';
import { CONTROLLERS } from '../../deliver/controllers/catalog.js';
import { SYNC_ANNOTATIONS } from '../../deliver/manifest/manifest.js';
import type { Memory } from '../../memory/memory.js';
import { isKeyOfCreatedItem } from '../../memory/recall.js';

const BOOKKEEPING: FieldPath[] = [
  ['status'],
  ...['managedFields', 'resourceVersion', 'generation'].map((key) => ['metadata', key]),
  ...[
    ...Object.values(MEMORY),
    ...Object.keys(SYNC_ANNOTATIONS),
    PATCH_MARK,
    UNGUARDED,
    LAST_APPLIED,
    'deprecated.daemonset.template.generation',
  ].map((key) => ['metadata', 'annotations', key]),
  ...CONTROLLERS.flatMap(({ syncKind }) => syncKind.marks),
];

/** What would change besides the corrected fields. It names fields and no values, which may be credentials. */
export function unplannedChanges(
  before: AnyObject,
  after: AnyObject,
  { fields }: Memory,
  ignored: readonly FieldPath[] = [],
): string[] {
  const planned = fields.filter(({ policies }) => policies.length > 0);
  const isCreated = (item: FieldPath) =>
    planned.some((field) => isKeyOfCreatedItem(field) && equal(field.path.slice(0, -1), item));

  const faults = diffObjects(withMetadataMaps(before), withMetadataMaps(after)).flatMap((difference) => {
    const { path, to } = difference;
    if ([...BOOKKEEPING, ...ignored].some((other) => overlaps(other, path))) return [];
    const appearing = itemsOn(path).find((item) => getField(before, item) === undefined);
    // The API server fills in the defaults of an entry that a policy adds.
    if (appearing) return isCreated(appearing) ? [] : [`${formatPath(appearing)} no longer exists, and would be added`];
    // The API server drops a map that is left empty, and fills in the default of a field.
    if (planned.some((one) => one.value === undefined && overlaps(one.path, path))) return [];
    const field = planned.find((candidate) => equal(candidate.path, path));
    if (field) return isTolerationsPath(path) ? lostTolerations(difference, field.removed ?? []) : [];
    return [`${formatPath(path)} would ${to === undefined ? 'be removed' : 'change'}, which no policy asks for`];
  });
  return [...new Set(faults)];
}

/** With these maps present, the loss of the last label is reported as that label, not as the whole map. */
function withMetadataMaps(object: AnyObject): AnyObject {
  return { ...object, metadata: { labels: {}, annotations: {}, ...object.metadata } };
}

function lostTolerations({ path, from, to }: Difference, removed: ReturnType<typeof asTolerations>): string[] {
  const lost = withoutTolerations(asTolerations(from), [...asTolerations(to), ...removed]);
  return lost.map((toleration) => `${formatPath(path)} would lose ${formatToleration(toleration)}`);
}
