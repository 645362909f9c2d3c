import { canonical, equal } from '../../base/json.js';
import { listOf } from '../../base/words.js';
import type { Intent } from '../../evaluate/intent.js';
import { changesOf } from '../../evaluate/merge.js';
import { applyDifferences, diffObjects } from '../../kube/diff.js';
import { formatPath, getField, itemsOn } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { isTolerationsPath } from '../../kube/tolerations.js';
import { isApplied, type Memory, type Route } from '../../memory/memory.js';
import { remember } from '../../memory/remember.js';
import { lastAppliedOf } from '../../owners/owner.js';
import { type Change, policiesOf, touches } from '../../plan/change.js';
import type { Found } from '../../prove/search.js';
import type { Repository } from '../../repository/repository.js';
import type { Delivery } from '../../routes/delivery.js';
import { inertiaOf } from './last-sync.js';
import type { Wanted } from './wishes.js';

export interface Evidence {
  readonly repository: Repository;
  readonly grants: Found['grants'];
  /** Whether the app has been synced from the files as they are. */
  isSynced(): boolean;
  /** The Secrets that its chart makes up anew with each render. */
  readonly randomSecrets: readonly string[];
}

/** The delivery of a wish that has been proved. What Git has already and the state lacks is pending. */
export function deliverInGit(wanted: Wanted, active: readonly Intent[], evidence: Evidence): Delivery | undefined {
  const { target, app, built, start, changes, fresh, wish } = wanted;
  const { live } = target;
  const inGit = applyDifferences(start.source, changes);
  const inertia = inertiaOf(app, live, built.object);
  const pending = pendingOf(wanted, active, inGit).filter(({ path }) => !touches(fresh, path));
  const onItsWay =
    inertia || (pending.length > 0 && !evidence.isSynced())
      ? pending.filter((change) => !wasApplied(live, change))
      : [];
  const committed = applyDifferences(live, onItsWay);
  const final = applyDifferences(committed, fresh);

  const edits = wish.requests.flatMap((request) => {
    const { route, edit } = evidence.grants.get(request) ?? {};
    return route && edit ? [{ request, route, edit, file: evidence.repository.nameOf(edit.file) }] : [];
  });
  const inPatch = edits.filter(({ route }) => route.isRenewed);
  const memory = memoryOf(
    wanted,
    inGit,
    inPatch.map(({ request }) => request),
    inPatch[0]?.route.name,
    inPatch[0]?.file,
  );
  if (onItsWay.length === 0 && !memory) return undefined;

  const written = edits.filter(({ request }) => !request.isKept);
  const [main] = [...written.filter(({ route }) => route.isRenewed), ...written];
  const givesWay = fresh.filter(({ path }) => touches(start.patched, path) && !touches(changes, path));
  const { randomSecrets } = evidence;
  return {
    route: main?.route.name ?? (givesWay.length > 0 ? 'patch' : memory?.route) ?? 'source',
    final,
    committed,
    // Where the live object has the value already, the change is told as Git sees it.
    changes: [
      ...onItsWay,
      ...fresh.map((change) =>
        equal(getField(live, change.path), change.to) ? change : { ...change, from: getField(live, change.path) },
      ),
    ],
    fresh,
    memory,
    file: main?.file ?? (givesWay.length > 0 ? target.standing.record?.patchedIn : undefined),
    lines: written
      .filter(({ route }) => !route.isRenewed)
      .map(({ edit }) => JSON.stringify([edit.file, edit.document, edit.at]))[0],
    notes: [
      ...(inertia ? [inertia] : []),
      ...(givesWay.length > 0
        ? [
            `Its source has changed ${listOf(givesWay.map(({ path }) => formatPath(path)))}, and our patch gives way to that.`,
          ]
        : []),
    ],
    risks:
      randomSecrets.length > 0 && fresh.length > 0
        ? [
            `Its chart makes up the values of ${listOf(randomSecrets)} anew with each render. Argo CD cannot look up the old ones, so this sync changes them, passwords included.`,
          ]
        : [],
    isInert: Boolean(inertia),
  };
}

/** What the policies want of the live object, at the values that Git has for it. */
function pendingOf(
  { target: { live }, built, start, wish }: Wanted,
  active: readonly Intent[],
  inGit: AnyObject,
): Change[] {
  const asked = active.flatMap((intent) => changesOf(intent, live));
  const isSetByGit = ({ path, to }: Change) =>
    getField(wish.wanted, path) !== undefined ||
    // Git may have dropped the field, or the live object may have it from elsewhere.
    ((to === undefined || isTolerationsPath(path)) &&
      getField(start.source, path) === undefined &&
      itemsOn(path.slice(0, -1)).every((item) => getField(built.object, item)));
  return diffObjects(
    live,
    applyDifferences(
      live,
      asked.filter(isSetByGit).map(({ path }) => ({ path, to: getField(inGit, path) })),
    ),
  ).map((difference) => ({
    ...difference,
    policies: policiesOf(asked.filter((change) => touches([change], difference.path))),
  }));
}

/** The controller has sent that very value, so something else has changed it since. */
function wasApplied(live: AnyObject, { path, to }: Change): boolean {
  const applied = lastAppliedOf(live);
  return typeof applied === 'object' && equal(getField(applied, path), to);
}

/** The record notes what the source says under a patch, so that a later run sees when its owner changes that. */
function memoryOf(
  { target, start, changes, fresh }: Wanted,
  inGit: AnyObject,
  inPatch: readonly Pick<Change, 'path'>[],
  patchRoute: Route | undefined,
  patchedIn: string | undefined,
): Memory | undefined {
  const last = target.standing.recollection?.memory;
  const earlier = last && !isApplied(last.route) ? last : undefined;
  if (fresh.length === 0 && start.patched.length === 0 && last === earlier)
    return earlier && { ...earlier, uid: target.live.metadata.uid, createdAt: target.live.metadata.creationTimestamp };
  const standing = (earlier?.fields ?? []).filter(
    ({ path, value }) => equal(getField(inGit, path), value) || touches(changes, path),
  );
  const memory = remember({
    route: patchRoute ?? 'source',
    final: inGit,
    changes,
    earlier: earlier && { ...earlier, fields: standing, file: undefined },
    after: last,
  });
  const fields = memory.fields.map((field) =>
    touches(inPatch, field.path)
      ? {
          ...field,
          underPatch: {
            value: isTolerationsPath(field.path) ? undefined : canonical(getField(start.source, field.path)),
          },
        }
      : field,
  );
  return { ...memory, patchedIn, fields };
}
