import type { AnyObject } from '../../../core/kube/identity.js';
import { textAt, valueAt } from '../../../core/yaml/location.js';
import { findBranch } from '../../git/apps/locate.js';
import { UNREAD } from '../../git/apps/place.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import type { ArgoSource } from './spec.js';
import { addressOf, isHydrated } from './spec.js';

/** As Go's `os.Expand` finds them: in braces, one special character, or a name. */
const VARIABLE = /\$(?:\{([^}]*)\}|([*#$@!?\d-])|(\w+))/g;

export type Expand = (text: string) => string;

/** Fills in Argo CD's build variables for one source of an app. Any other variable is empty. */
export function compileVariables({ value: source, index, application }: ArgoSource, around: Surroundings): Expand {
  const { name = '', namespace, facts } = around.app.ref ?? {};
  const isOutsideArgo = (textAt(facts, 'status', 'controllerNamespace') ?? namespace) !== namespace;
  // The commit of the next sync does not exist yet. With that of the last one, the build has what runs.
  const synced = isHydrated(application) ? undefined : syncedRevisionOf(facts, index);
  const isOnBranch = () => !source.chart && findBranch(addressOf(source), around);
  const revision = around.app.nextCommit && isOnBranch() ? around.app.nextCommit : synced;
  const variables: Record<string, string | undefined> = {
    $: '$',
    ARGOCD_APP_NAME: isOutsideArgo ? `${namespace}_${name}` : name,
    ARGOCD_APP_NAMESPACE: textAt(application, 'spec', 'destination', 'namespace') ?? '',
    ARGOCD_APP_PROJECT_NAME: textAt(application, 'spec', 'project'),
    ARGOCD_APP_REVISION: revision,
    ARGOCD_APP_REVISION_SHORT: revision?.slice(0, 7),
    ARGOCD_APP_REVISION_SHORT_8: revision?.slice(0, 8),
    ARGOCD_APP_SOURCE_REPO_URL: textAt(source, 'repoURL'),
    ARGOCD_APP_SOURCE_PATH: textAt(source, 'path') ?? '',
    ARGOCD_APP_SOURCE_TARGET_REVISION: textAt(source, 'targetRevision') ?? '',
  };
  return (text) =>
    text.replace(VARIABLE, (_, braced?: string, special?: string, bare?: string) => {
      const key = braced ?? special ?? bare ?? '';
      if (!Object.hasOwn(variables, key)) return '';
      if (key.startsWith('ARGOCD_APP_REVISION') && isOnBranch()) around.namesCommit = true;
      if (variables[key] === undefined) around.unread.push(`the variable ${key}`);
      return variables[key] ?? UNREAD;
    });
}

/** The commit, or the version of a chart, that a source was last synced at. */
export function syncedRevisionOf(facts: AnyObject | undefined, index: number): string | undefined {
  const last = valueAt(facts, ['status', 'history', 0]);
  return textAt(last, 'revisions', index) ?? textAt(last, 'revision');
}
