import { posix } from 'node:path';
import type { Store } from '../../../cluster/store/store.js';
import { annotationOf, INSTANCE_LABEL } from '../../../core/kube/annotations.js';
import { ARGO_CD } from '../../../core/kube/controllers.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf, isKind, nameOf } from '../../../core/kube/identity.js';
import { groupOf } from '../../../core/kube/kinds.js';
import { listAt, mapAt, textAt, timeAt, valueAt } from '../../../core/yaml/location.js';
import type { NamedApp } from '../../owners/apps.js';
import { namedBy } from '../../owners/apps.js';
import type { AppKind, ListedResource } from '../app-kind.js';
import { automation, recreation } from './hazards.js';
import { argoOrigin } from './origin.js';
import { applicationSet } from './sets/application-set.js';
import { APPLICATION, ARGO_TRACKING_ID, argoSourcesOf, SYNC_OPTIONS, unlessInCluster } from './spec.js';
import {
  awaitsPruning,
  ignoredByArgo,
  isDeletedWithApplication,
  isPrunable,
  isPrunedByArgo,
  repositoriesThatSync,
} from './sync-policy.js';

const sourcesOf = (app: AnyObject | undefined) => argoSourcesOf(app).map(({ source }) => source);
const remoteOf = (app: AnyObject) => unlessInCluster(valueAt(app, ['spec', 'destination']));

export const application: AppKind = {
  kind: APPLICATION,
  title: 'Argo CD Application',
  fieldManager: ARGO_CD.appliers[0].name,
  marks: [['metadata', 'annotations', ARGO_TRACKING_ID]],
  set: applicationSet,

  appOf(object, facts, ours) {
    const tracked = trackingAppOf(object, facts);
    if (tracked && !ours.has(tracked) && !ours.hasSyncedLast(tracked, object)) return tracked;
    // Helm sets the instance label too, so only an Application's own list can tell that it tracks by label.
    return facts
      .where(APPLICATION, 'resources', resourceIdsOf, idOf(object))
      .filter((app) => !remoteOf(app) || app.metadata.name === object.metadata.labels?.[INSTANCE_LABEL])
      .map(namedBy)
      .find((app) => !ours.has(app) && app.name !== tracked?.name);
  },
  // Argo CD leaves no tracking id on a namespace that it manages, but it does leave this option.
  isManagedUnmarked: (object) =>
    isKind(object, 'Namespace') && annotationOf(object, SYNC_OPTIONS) === 'ServerSideApply=true',
  // A tracking id mostly lacks the namespace of its Application.
  namesakesOf: ({ name }, facts) => facts.where(APPLICATION, 'name', nameOf, name),
  remoteOf,

  foldersOf: (app) =>
    sourcesOf(app).flatMap((source) =>
      source.chart || (source.ref && !source.path) ? [] : (textAt(source, 'path') ?? '.'),
    ),
  locationsOf: (app) =>
    sourcesOf(app).map((source) => posix.join('.', textAt(source, 'path') ?? textAt(source, 'chart') ?? '', '.')),
  variantOf: (app) => [
    sourcesOf(app).map((source) => listAt(source, 'helm', 'valueFiles')),
    mapAt(app, 'spec', 'destination'),
  ],
  installationOf: (app) => ({
    namespace: textAt(app, 'spec', 'destination', 'namespace'),
    release: sourcesOf(app)
      .map((source) => textAt(source, 'helm', 'releaseName'))
      .find(Boolean),
  }),
  originOf: argoOrigin,

  syncedAt: (app) => timeAt(app, 'status', 'history', 0, 'deployedAt'),
  obstacleTo: (changes, app, live, built) => automation(changes, app) ?? recreation(changes, live, built),

  writesLastApplied: true,
  ignoredIn: ignoredByArgo,
  prunes: isPrunedByArgo,
  prunesIfAsked: isPrunable,
  takesAlong: isDeletedWithApplication,
  resourcesOf: (app) => resourcesOf(app).filter(({ isHook }) => !isHook),
  isLeftBehind: awaitsPruning,
  syncsOnAnyCommitOf: repositoriesThatSync,
};

/** The Application that an object's tracking id names. An id that was copied from another object does not count. */
function trackingAppOf(object: AnyObject, facts: Store): NamedApp | undefined {
  const [, instance, type, namespace, name] =
    /^([^:]+):([^:]*):([^/]*)\/(.+)$/.exec(annotationOf(object, ARGO_TRACKING_ID) ?? '') ?? [];
  // For a cluster-scoped object Argo CD writes the app's destination as the namespace.
  const isSameNamespace = !object.metadata.namespace || namespace === object.metadata.namespace;
  const isItsOwn = instance && type === `${groupOf(object.apiVersion)}/${object.kind}` && name === object.metadata.name;
  if (!isItsOwn || !isSameNamespace) return undefined;
  const [appName = instance, appNamespace] = instance.split('_').reverse();
  const found = facts
    .where(APPLICATION, 'name', nameOf, appName)
    .find(({ metadata }) => !appNamespace || metadata.namespace === appNamespace);
  return found ? namedBy(found) : { name: appName, namespace: appNamespace };
}

function resourceIdsOf(application: AnyObject): string[] {
  return resourcesOf(application).flatMap((resource) => (resource.isDropped ? [] : idOf(resource)));
}

function resourcesOf(application: AnyObject): (ListedResource & { isHook: boolean })[] {
  return listAt<Record<string, string | undefined>>(application, 'status', 'resources').map(
    ({ group, version, kind = '', namespace, name = '', requiresPruning, hook }) => ({
      apiVersion: group ? `${group}/${version}` : 'v1',
      kind,
      namespace,
      name,
      isDropped: Boolean(requiresPruning),
      isHook: Boolean(hook),
    }),
  );
}
