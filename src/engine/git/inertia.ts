import { annotationOf } from '../../core/kube/annotations.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { valueAt } from '../../core/yaml/location.js';
import { type App, lineageOf, nameOfApp } from '../../deliver/git/apps/app.js';

const FLUX_SKIPS = [
  { key: 'ssa', value: 'IfNotPresent' },
  { key: 'ssa', value: 'Ignore' },
  { key: 'reconcile', value: 'disabled' },
];

/** Why the controller will not apply an edit to this object as things stand. */
export function inertiaOf(app: App, live: AnyObject, built: AnyObject): string | undefined {
  const suspended = lineageOf(app).find(({ ref }) => valueAt(ref?.facts, ['spec', 'suspend']) === true);
  if (suspended) return `${nameOfApp(suspended)} is suspended, so nothing happens until it is resumed.`;

  const skip = FLUX_SKIPS.find(({ key, value }) =>
    [live, built].some(
      (object) => annotationOf(object, `kustomize.toolkit.fluxcd.io/${key}`)?.toLowerCase() === value.toLowerCase(),
    ),
  );
  if (skip && app.ref?.kind === 'Kustomization')
    return `It has ${skip.key}: ${skip.value}, so Flux does not apply the change to the object that is there.`;

  // Argo CD runs a chart's hooks with every sync.
  const hook = annotationOf(built, 'helm.sh/hook');
  if (!hook || app.ref?.kind === 'Application' || hook.includes('upgrade')) return undefined;
  return `It is a Helm hook (${hook}), which an upgrade does not touch: it changes when the release is installed anew.`;
}
