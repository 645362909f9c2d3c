import { posix } from 'node:path';
import { getOrCreate } from '../base/collections.js';
import { safeName } from '../base/names.js';
import { isInside, portableRelative } from '../base/paths.js';
import { listOf } from '../base/words.js';
import type { Store } from '../cluster/store.js';
import { isDestructive, RECLAIM_POLICY } from '../kube/destructive.js';
import { overlaps } from '../kube/field-path.js';
import type { AnyObject } from '../kube/identity.js';
import { fromAnnotations } from '../memory/annotations.js';
import { type Hold, isHold } from '../plan/plan.js';
import { compileMatch, type Matcher } from '../policy/match.js';
import type { ClusterSettings } from '../settings/settings.js';
import { deliverByManifest } from './apply.js';
import { AppFinder } from './apps.js';
import type { Correction, Delivery } from './delivery.js';
import { describeOwner, type GitOwner, type Owner, ownerOf } from './owner.js';
import { deliverByPatch } from './patch/patch.js';
import { settingsHint } from './settings-hint.js';
import { deliverByValues, unmappedHold } from './source/helm-values.js';
import { deliverBySource } from './source/plain-yaml.js';
import type { Repository } from './source/repository.js';
import { Sources, textsAt } from './source/sources.js';
import { NotEditable } from './source/yaml-editor.js';

/** Where a cluster's output is. */
export interface OutputPlace {
  readonly fromProject: string;
  readonly fromRepository: string;
}

type Result = Delivery | Hold | undefined;

/** Who owns an object decides where its correction goes. */
export class Router {
  private readonly apps: AppFinder;
  private readonly sources: Sources;
  private readonly takeOver: Matcher[];
  private readonly owners = new Map<AnyObject, Owner>();

  constructor(
    store: Store,
    private readonly settings: ClusterSettings,
    repository: Repository,
    private readonly output: OutputPlace,
  ) {
    this.apps = new AppFinder(store, settings.gitops.controller, output.fromRepository);
    this.sources = new Sources(settings.sources, repository, store);
    this.takeOver = settings.takeOver.map((match) => compileMatch(match, store));
  }

  ownerOf(live: AnyObject): Owner {
    return getOrCreate(this.owners, live, () => ownerOf(live, this.apps, this.sources));
  }

  /** Whether the object may need correcting although the state complies, because Git may be ahead. */
  mayDifferInGit(live: AnyObject): boolean {
    return this.settings.sources.length > 0 && (this.ownerOf(live) as GitOwner).source !== undefined;
  }

  /** Undefined if there is nothing to write. */
  deliver(correction: Correction, owner: Owner): Result {
    if (owner.type !== 'git') {
      const isTakenOver = this.takeOver.some((mismatchOf) => !mismatchOf(correction.live));
      return deliverByManifest(correction, owner, { controller: this.settings.gitops.controller, isTakenOver });
    }
    const result = this.deliverToGit(correction, owner);
    return result && !isHold(result) ? (checkForGit(result, owner) ?? result) : result;
  }

  private deliverToGit(correction: Correction, owner: GitOwner): Result {
    const { app, source: entry } = owner;
    let obstacle: string | undefined;
    try {
      const edited = entry && this.edit(correction, owner);
      // A post-renderer can do what the mapped values cannot.
      const canFallBack = app?.kind === 'HelmRelease' && isHold(edited) && edited.reason === 'unmapped-value';
      if (entry && !canFallBack) return edited;
    } catch (error) {
      if (!(error instanceof NotEditable)) throw error;
      obstacle = `trueup cannot edit ${entry?.path}: ${error.message}.`;
    }

    const hasWritten = (correction.recollection?.memory.route ?? 'source') !== 'source';
    if (correction.changes.length === 0 && !hasWritten) return undefined;
    const tool = this.toolOf(correction.live, owner);
    if (tool === 'Kustomize' || app?.kind === 'HelmRelease') return this.patch(correction, owner);
    if (tool === 'Helm' && !entry?.values)
      return unmappedHold(correction.changes, describeOwner(owner), entry ?? { owner: app?.name });
    const hint = settingsHint('sources', { owner: app?.name, path: app?.path ?? 'PATH' });
    const remedy = obstacle
      ? `${obstacle} Change it there by hand.`
      : `Change it in its source, or say in trueup.yaml where that is:\n${hint}`;
    return {
      reason: 'other-app',
      message: `It is deployed by ${describeOwner(owner)}, and a second manifest would fight that. ${remedy}`,
    };
  }

  private edit(correction: Correction, owner: GitOwner): Result {
    const { app, source: entry } = owner;
    if (!entry) return undefined;
    const place = { sources: this.sources, entry, app };
    if (entry.values) return deliverByValues(correction, place, describeOwner(owner));
    if (app?.tool === 'Helm') throw new NotEditable('it is rendered by Helm');
    return deliverBySource(correction, {
      ...place,
      isOwnTransformer: (folder, line) => isInside(posix.join(folder, line), posix.dirname(this.output.fromProject)),
      entryOf: (object) => (this.ownerOf(object) as GitOwner).source,
    });
  }

  private toolOf({ metadata: { labels = {} } }: AnyObject, { app, source }: GitOwner) {
    const folder = source && this.sources.folderOf(source);
    if (this.sources.kustomizationIn(folder)) return 'Kustomize';
    if (app?.tool) return app.tool;
    if (labels['app.kubernetes.io/managed-by'] === 'Helm' || labels['helm.sh/chart']) return 'Helm';
    if (folder !== undefined && this.sources.isChart(folder)) return 'Helm';
    // Without its Application in the state, a patch is the guess that does no harm if it is wrong.
    return source ? 'Directory' : 'Kustomize';
  }

  private patch(correction: Correction, owner: GitOwner): Delivery | Hold {
    const { live } = correction;
    const { app, source } = owner;
    // An entry that goes by `match` keeps its folder when an app comes to deploy its objects.
    const folder = safeName(source && !source.owner ? source.path : (app?.name ?? ''));
    const hasDefaultNamesake = this.sources.namesakesOf(live).some(({ metadata }) => metadata.namespace === 'default');
    const delivery = deliverByPatch(correction, { folder, app, hasDefaultNamesake });
    if (isHold(delivery)) return delivery;

    const home = source && this.sources.folderOf(source);
    const kustomization = this.sources.kustomizationIn(home);
    if (!source || home === undefined || !kustomization) {
      return fromAnnotations(live)?.route === 'patch'
        ? delivery
        : { ...delivery, step: this.referenceStep(folder, owner) };
    }
    const [file, line] = [
      kustomization.file.path,
      portableRelative(home, `${this.output.fromProject}/patches/${folder}`),
    ];
    const lines = textsAt(kustomization.value, 'transformers');
    if (lines.some((listed) => posix.join(listed, '.') === line)) return delivery;
    const others = [
      ...this.sources.otherClustersOf(file).map((name) => `cluster ${name}`),
      this.sources.entryBuiltOn(file, source)?.path ?? [],
    ].flat();
    if (others.length > 0) {
      return {
        reason: 'shared-source',
        message: `A patch listed in ${file} would also change ${listOf(others)}. Give this cluster a kustomization of its own.`,
      };
    }
    try {
      kustomization.file.edited(kustomization.file.main, [{ path: ['transformers'], to: [...lines, line] }]);
      return { ...delivery, reference: { file, line } };
    } catch (error) {
      if (!(error instanceof NotEditable)) throw error;
      return { ...delivery, step: this.referenceStep(folder, owner) };
    }
  }

  private referenceStep(folder: string, owner: GitOwner): string {
    const home = (owner.app?.parent ?? owner.app)?.path;
    const patches = `${this.output.fromRepository}/patches/${folder}`;
    const line = home === undefined ? `PATH_TO_THE_TOP/${patches}` : portableRelative(`/${home}`, `/${patches}`);
    const file = home === undefined ? 'the kustomization.yaml that builds it' : posix.join(home, 'kustomization.yaml');
    return `The patches for ${describeOwner(owner)} take effect once ${file} lists them. If only this cluster is built from there, add:\ntransformers:\n  - ${line}`;
  }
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
  return {
    reason: 'other-app',
    policies: variable.policies,
    message: 'Flux may substitute the variable in this value. Make the change in its source by hand.',
  };
}
