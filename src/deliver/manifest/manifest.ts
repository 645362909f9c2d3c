import type { JsonObject } from '../../core/base/json.js';
import { UNGUARDED } from '../../core/kube/annotations.js';
import { type FieldPath, getField, pickFields, withField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { Labels } from '../../core/kube/labels.js';
import { isSelectedBy } from '../../core/kube/selector.js';
import type { LabelSelector } from '../../core/kube/types.js';
import { isWorkload } from '../../core/kube/workloads.js';
import { toAnnotations } from '../../memory/annotations.js';
import type { Memory } from '../../memory/memory.js';
import { CONTROLLERS } from '../controllers/catalog.js';

/** Those of every controller, so that a wrong `controller` setting cannot cost a volume. */
export const SYNC_ANNOTATIONS: Labels = Object.assign({}, ...CONTROLLERS.map(({ manifests }) => manifests.annotations));

export const IDENTITY: FieldPath[] = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];
/** Immutable, so safe to repeat. Flux would otherwise send them as empty. */
const WORKLOAD_IDENTITY: FieldPath[] = [
  ['spec', 'selector'],
  ['spec', 'serviceName'],
];

/** The fields that every manifest of an object names. */
export function identityOf(object: AnyObject): FieldPath[] {
  return isWorkload(object) ? [...IDENTITY, ...WORKLOAD_IDENTITY] : IDENTITY;
}

function partialObject(desired: AnyObject, paths: readonly FieldPath[], annotations: JsonObject): AnyObject {
  const picked = pickFields(desired, [...identityOf(desired), ...paths]) as AnyObject;
  return withField(picked, ['metadata', 'annotations'], { ...picked.metadata.annotations, ...annotations });
}

export function manifestOf(desired: AnyObject, memory: Memory, isGuarded: boolean): AnyObject {
  const paths = memory.fields.filter(({ value }) => value !== undefined).map(({ path }) => path);
  return partialObject(desired, paths, {
    ...SYNC_ANNOTATIONS,
    ...toAnnotations(memory),
    ...(!isGuarded && { [UNGUARDED]: 'true' }),
  });
}

/** By kind, a field of `spec` without which the API server creates no object. */
const NEEDED_TO_CREATE = new Map([
  ['CronJob', 'schedule'],
  ['Pod', 'containers'],
  ['PersistentVolume', 'accessModes'],
  ['PersistentVolumeClaim', 'accessModes'],
]);

/** Whether the API server might accept this manifest as a new object. In doubt, the answer is yes. */
export function couldCreate(manifest: AnyObject): boolean {
  const field = (...path: string[]) => getField(manifest, path);
  const needed = NEEDED_TO_CREATE.get(kindOf(manifest));
  if (needed) return field('spec', needed) !== undefined;
  if (!isWorkload(manifest)) return true;
  const selector = (field('spec', 'selector') ?? {}) as LabelSelector;
  return isSelectedBy(selector, field('spec', 'template', 'metadata', 'labels') as Labels | undefined);
}
