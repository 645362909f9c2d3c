import { posix } from 'node:path';
import { safeName } from '../base/names.js';
import { isInside } from '../base/paths.js';
import { isDestructive, RECLAIM_POLICY } from '../kube/destructive.js';
import { overlaps } from '../kube/field-path.js';
import type { AnyObject } from '../kube/identity.js';
import { type Hold, isHold } from '../plan/plan.js';
import type { Source } from '../settings/settings.js';
import type { AppFinder } from './app-finder.js';
import type { App } from './apps.js';
import type { Correction, Delivery, OutputPlace } from './delivery.js';
import { describeOwner, type GitOwner } from './owner.js';
import { listingOf } from './patch/listing.js';
import { deliverByPatch } from './patch/patch.js';
import { settingsHint } from './settings-hint.js';
import { deliverByValues, unmappedHold } from './source/helm-values.js';
import { deliverBySource } from './source/plain-yaml.js';
import type { SourceCorrection } from './source/source-delivery.js';
import type { Sources } from './source/sources.js';
import { NotEditable } from './source/yaml-editor.js';

export interface GitContext {
  readonly apps: AppFinder;
  readonly sources: Sources;
  readonly output: OutputPlace;
  entryOf(object: AnyObject): Source | undefined;
}

type Result = Delivery | Hold | undefined;

/** For an object that another app deploys: an edit of its source if that can be made, and otherwise a patch. */
export function deliverToGit(correction: Correction, owner: GitOwner, context: GitContext): Result {
  const result = editOrPatch(correction, owner, context);
  return result && !isHold(result) ? (checkForGit(result, owner) ?? result) : result;
}

function editOrPatch(correction: Correction, owner: GitOwner, context: GitContext): Result {
  const { app, source: entry } = owner;
  const tool = toolOf(correction.live, owner, context.sources);
  const canPatch = tool === 'Kustomize' || app?.kind === 'HelmRelease';
  const memory = correction.recollection?.memory;
  let obstacle: string | undefined;
  try {
    const patched = canPatch && memory?.route === 'patch' ? memory.fields : [];
    const edited = entry && edit({ ...correction, patched }, entry, owner, context);
    // A post-renderer can do what the mapped values cannot.
    const canFallBack = canPatch && isHold(edited) && edited.reason === 'unmapped-value';
    if (entry && !canFallBack) return edited;
  } catch (error) {
    if (!(error instanceof NotEditable)) throw error;
    obstacle = `trueup cannot edit ${entry?.path}: ${error.message}. Change it there by hand.`;
  }

  if (correction.changes.length === 0 && (memory?.route ?? 'source') === 'source') return undefined;
  if (canPatch) return patch(correction, owner, context);
  if (tool === 'Helm' && !entry?.values)
    return unmappedHold(correction.changes, describeOwner(owner), entry ?? { owner: app?.name });
  const hint = settingsHint('sources', { owner: app?.name, path: app?.path ?? 'PATH' });
  const remedy = obstacle ?? `Change it in its source, or say in trueup.yaml where that is:\n${hint}`;
  return {
    reason: 'other-app',
    message: `It is deployed by ${describeOwner(owner)}, and a second manifest would fight that. ${remedy}`,
  };
}

function toolOf({ metadata: { labels = {} } }: AnyObject, { app, source }: GitOwner, sources: Sources): App['tool'] {
  const folder = source && sources.folderOf(source);
  if (sources.kustomizationIn(folder) && !source?.values) return 'Kustomize';
  if (app?.tool) return app.tool;
  if (source?.values || labels['app.kubernetes.io/managed-by'] === 'Helm' || labels['helm.sh/chart']) return 'Helm';
  if (folder !== undefined && sources.isChart(folder)) return 'Helm';
  // Without its Application in the state, a patch is the guess that does no harm if it is wrong.
  return source ? 'Directory' : 'Kustomize';
}

function edit(
  correction: SourceCorrection,
  entry: Source,
  owner: GitOwner,
  { sources, output, entryOf }: GitContext,
): Result {
  const place = { sources, entry, app: owner.app };
  if (entry.values) return deliverByValues(correction, place, describeOwner(owner));
  if (owner.app?.tool === 'Helm') throw new NotEditable('it is rendered by Helm');
  const isOwnTransformer = (folder: string, line: string) =>
    isInside(posix.join(folder, line), posix.dirname(output.fromProject));
  return deliverBySource(correction, { ...place, isOwnTransformer, entryOf });
}

function patch(correction: Correction, owner: GitOwner, { apps, sources, output }: GitContext): Delivery | Hold {
  const { app, source } = owner;
  // An entry that goes by `match` keeps its folder when an app comes to deploy its objects.
  const folder = safeName(source && !source.owner ? source.path : (app?.name ?? ''));
  const delivery = deliverByPatch(correction, { folder, app, hasNamesake: (object) => apps.hasNamesake(object, app) });
  if (isHold(delivery)) return delivery;
  const listing = listingOf(correction.live, folder, owner, sources, output);
  return isHold(listing) ? listing : { ...delivery, ...listing };
}

function checkForGit({ fresh, memory, route }: Delivery, { app }: GitOwner): Hold | undefined {
  const written = route === 'patch' ? (memory?.fields ?? []).map((field) => ({ ...field, to: field.value })) : fresh;
  const deleting = written.find(({ path, to }) => overlaps(path, RECLAIM_POLICY) && isDestructive(path, to));
  if (deleting) {
    const message =
      "In another app's source this change cannot be pinned, so it could be synced after the volume is Released. Make it there by hand.";
    return { reason: 'cannot-pin', policies: deleting.policies, message };
  }
  const variable = app && app.kind !== 'Application' && fresh.find(({ to }) => JSON.stringify(to ?? '').includes('${'));
  if (!variable) return undefined;
  const message = 'Flux may substitute the variable in this value. Make the change in its source by hand.';
  return { reason: 'other-app', policies: variable.policies, message };
}
