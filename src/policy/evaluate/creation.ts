import { canonical, clone } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import { applyDifferences, diffObjects, fieldsOf } from '../../core/kube/diff.js';
import { formatPath, getField, overlaps } from '../../core/kube/field-path.js';
import { type AnyObject, idOf, isKind } from '../../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf } from '../../core/kube/kinds.js';
import { isDnsName } from '../../core/kube/labels.js';
import { schemaAt } from '../../core/kube/schema.js';
import { isStoredAs } from '../../core/kube/stored-as.js';
import { asTolerations, isTolerationsPath, mergeTolerations } from '../../core/kube/tolerations.js';
import type { KubeObject } from '../../core/kube/types.js';
import { findingOn } from '../../core/plan/plan.js';
import { fromAnnotations } from '../../memory/annotations.js';
import type { Policy } from '../define/policy.js';
import type { Creation, Visit } from './visit.js';

/** Plans and records speak of fields. So an object with nothing but a name, such as a Namespace, is given one. */
const MADE_BY_US = { path: ['metadata', 'labels', 'app.kubernetes.io/created-by'], to: 'trueup' };

/** An object that does not exist yet is corrected as if it were there with only its kind and name. This gives that. */
export function placeholderFor(built: AnyObject): AnyObject {
  const { apiVersion, kind, metadata } = built;
  if (!apiVersion || !kind || !metadata?.name) throw new Error('it builds an object without apiVersion, kind or name');
  const { name, namespace } = metadata;
  const builtIn = BUILT_IN_KINDS.get(kindOf(built));
  if (builtIn && builtIn.namespaced !== Boolean(namespace)) {
    throw new Error(`it builds ${idOf(built)}, which ${namespace ? 'takes no' : 'needs a'} metadata.namespace`);
  }
  if (builtIn && !isDnsName(name)) throw new Error(`it builds ${idOf(built)}, whose name is not a valid one`);
  return { apiVersion, kind, metadata: namespace ? { name, namespace } : { name } };
}

/** Treats a built object as a policy that sets each of its fields, so that merging and the guards apply as usual. */
export function creationVisit(
  policy: Policy,
  { object: built, hold }: Creation,
  subject: AnyObject,
  cause?: Visit,
): Visit {
  const own = fieldsOf(withClaimDefaults(canonical(built)));
  const fields = diffObjects(placeholderFor(built), built).length === 0 ? [...own, MADE_BY_US] : own;
  const dropped = (fromAnnotations(subject)?.fields ?? [])
    .filter(
      ({ path, policies }) => policies.includes(policy.name) && !fields.some((field) => overlaps(field.path, path)),
    )
    .map(({ path }) => formatPath(path));
  const message = `The policy no longer builds ${listOf(dropped)}, but trueup removes no field of an object that it has created. If that should go, remove it by hand.`;
  const findings = dropped.length > 0 ? [findingOn(subject, [policy.name], message)] : [];
  return {
    policy,
    subject,
    isCreation: true,
    standsFor: cause && [cause.subject, ...(cause.standsFor ?? [])],
    run(versions) {
      const base = versions(subject);
      const differences = fields.flatMap(({ path, to }) => {
        const current = getField(base, path);
        if (isTolerationsPath(path)) return [{ path, to: mergeTolerations(asTolerations(current), asTolerations(to)) }];
        return current !== undefined && isStoredAs(to, current, schemaAt(kindOf(base), path)) ? [] : [{ path, to }];
      });
      const draft = clone(applyDifferences(base, differences)) as KubeObject;
      return { edits: new Map([[subject, { base, draft, notes: [], hold }]]), findings };
    },
  };
}

/** Adds the API server's defaults to claim templates. Argo CD compares them whole, and would stay OutOfSync. */
function withClaimDefaults(object: AnyObject): AnyObject {
  if (!isKind(object, 'StatefulSet') || !object.spec?.volumeClaimTemplates) return object;
  const to = object.spec.volumeClaimTemplates.map((claim) => ({
    ...claim,
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    spec: { volumeMode: 'Filesystem', ...claim.spec },
  }));
  return applyDifferences(object, [{ path: ['spec', 'volumeClaimTemplates'], to }]);
}
