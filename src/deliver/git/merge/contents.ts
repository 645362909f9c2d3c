import type { AnyObject, ObjectRef } from '../../../core/kube/identity.js';
import { controllerOf, idOf } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { APP_KINDS } from '../../controllers/catalog.js';
import { deployingAppOf } from '../../owners/app-finder.js';
import { namedBy, refTo } from '../../owners/apps.js';
import type { AppObjects } from './app-objects.js';

/** An object that a sync deletes. */
export interface DeletedObject {
  readonly object: AnyObject;
  /** False if the state lacks it, so that only its name or its manifest is known. */
  readonly isLive: boolean;
}

/** All that is deleted along with an app or a set of apps, through the apps in those too. Nothing for any other object. */
export function contentsOf(deleted: AnyObject, objects: AppObjects): DeletedObject[] {
  const all = new Map<string, DeletedObject>([[idOf(deleted), { object: deleted, isLive: false }]]);
  // A map's iterator also visits what is added meanwhile. An app may list itself.
  for (const { object } of all.values())
    for (const one of [...appsMadeBy(object, objects), ...takenAlongBy(object, objects)])
      if (!all.has(idOf(one.object))) all.set(idOf(one.object), one);
  return [...all.values()].slice(1);
}

/** Stands for an object that an app lists. */
export function outlineOf({ apiVersion, kind, namespace, name }: ObjectRef): AnyObject {
  return { apiVersion, kind, metadata: { namespace, name }, spec: {} } as AnyObject;
}

function appsMadeBy(set: AnyObject, { cluster: { site } }: AppObjects): DeletedObject[] {
  const kind = APP_KINDS.find((one) => one.set?.kind === kindOf(set));
  const isMade = (app: AnyObject) =>
    controllerOf(app)?.kind === set.kind && controllerOf(app)?.name === set.metadata.name;
  const apps = kind ? site.facts.list(kind.kind, set.metadata.namespace) : [];
  return apps.filter(isMade).map((object) => ({ object, isLive: false }));
}

function takenAlongBy(declared: AnyObject, objects: AppObjects): DeletedObject[] {
  const { site } = objects.cluster;
  const kind = APP_KINDS.find((one) => one.kind === kindOf(declared));
  const app = kind && site.facts.get(kind.kind, declared.metadata.name, declared.metadata.namespace);
  if (!kind || !app) return [];
  const ref = refTo(kind, namedBy(app));
  // The state tells nothing of the objects in another cluster.
  const isRemote = Boolean(kind.remoteOf(app));
  const listed = kind.resourcesOf(app).map(outlineOf);
  return [...listed, ...objects.workloadsOf({ ref })].flatMap((known) => {
    const found = isRemote ? undefined : objects.find(known);
    if (found === 'absent') return [];
    const object = found ?? known;
    // An object that has moved to another app stays.
    const isMoved = (deployingAppOf(object, site)?.name ?? ref.name) !== ref.name && found !== undefined;
    return kind.takesAlong(app, object) && !isMoved ? [{ object, isLive: found !== undefined }] : [];
  });
}
