import type { AnyObject } from '../../../core/kube/identity.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { IgnoredFields } from '../../controllers/ignored-fields.js';
import type { App } from '../apps/app.js';
import { lineageOf, nameOfApp } from '../apps/app.js';
import { hookInertiaOf } from '../tools/helm/hooks.js';

/** Why the controller will not apply an edit to this object as things stand. */
export function inertiaOf(app: App, live: AnyObject, built: AnyObject): string | undefined {
  return suspensionOf(app) ?? objectInertiaOf(app, live, built);
}

export function suspensionOf(app: App): string | undefined {
  const suspended = lineageOf(app).find(({ ref }) => ref?.facts && appKindOf(ref).isSuspended?.(ref.facts));
  return suspended && `${nameOfApp(suspended)} is suspended, so nothing happens until it is resumed.`;
}

/** Why every sync passes over this object. */
export function objectInertiaOf({ ref }: App, live: AnyObject, built: AnyObject): string | undefined {
  // A pipeline under `sources` is taken to run `helm upgrade`.
  return ref ? appKindOf(ref).inertiaOf?.(live, built) : hookInertiaOf(built);
}

/** How to have all of an app applied again, as part of a sentence. */
export function resyncAdviceOf({ ref }: App): string {
  return (ref && appKindOf(ref).resyncAdvice?.(ref)) ?? 'sync the app';
}

export function ignoredIn(object: AnyObject, { ref, site }: App): IgnoredFields | undefined {
  return ref?.facts && appKindOf(ref).ignoredIn?.(ref.facts, object, site);
}
