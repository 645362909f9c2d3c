import type { AnyObject } from '../../core/kube/identity.js';

/** What the names of the apps that trueup generates start with. */
export const OWN_APP_PREFIX = 'trueup.';

/** An object's labels or annotations name its app even if the state lacks that app. */
export interface NamedApp {
  readonly name: string;
  readonly namespace?: string;
  /** What the state says of the app. */
  readonly facts?: AnyObject;
}

/** Someone else's app, such as an Application or a HelmRelease. */
export interface AppRef extends NamedApp {
  /** With its group. */
  readonly kind: string;
  /** What messages call that kind. */
  readonly title: string;
}

export function namedBy(facts: AnyObject): NamedApp {
  return { name: facts.metadata.name, namespace: facts.metadata.namespace, facts };
}

export function refTo({ kind, title }: Pick<AppRef, 'kind' | 'title'>, app: NamedApp): AppRef {
  return { kind, title, ...app };
}

export function describeApp({ title, name }: AppRef): string {
  return `${title} ${name}`;
}

/** Whether `name` or `namespace/name`, as the settings write it, means this app. */
export function isNamed({ name, namespace }: AppRef, written: string): boolean {
  return written === name || written === `${namespace}/${name}`;
}
