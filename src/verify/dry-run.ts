import { mapConcurrently } from '../base/concurrently.js';
import { formatPath, getField } from '../kube/field-path.js';
import { type AnyObject, idOf } from '../kube/identity.js';
import { fromAnnotations } from '../memory/annotations.js';
import type { AppFinder } from '../owners/app-finder.js';
import { describeApp } from '../owners/apps.js';
import { lastAppliedOf } from '../owners/owner.js';
import { kubectlFieldsOf } from '../routes/manifest/carried-fields.js';
import type { GitOps } from '../settings/settings.js';
import { type Kubectl, KubectlError } from '../state/live/kubectl.js';
import { unplannedChanges } from './unplanned.js';

export interface Failure {
  /** The id of an object, or a folder. */
  readonly subject: string;
  readonly message: string;
}

/** Gives each object as it would be, or the reason that it is refused. */
export type Applier = (objects: readonly AnyObject[]) => Promise<Map<string, AnyObject | string>>;

const FIELD_MANAGERS = { argocd: 'argocd-controller', flux: 'kustomize-controller' };
const BATCH_SIZE = 50;
/** The server has answered and said no, as opposed to a missing right or a lost connection. */
const REFUSAL =
  /is invalid|Invalid|denied|Conflict|cannot be fulfilled|BadRequest|failed to create typed patch|NotFound|no matches for kind|is forbidden: (?!User )/;

const asList = (items: readonly unknown[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

function itemsOf(answer: { items?: AnyObject[]; metadata?: object }): Map<string, AnyObject> {
  const items = answer.items ?? (answer.metadata ? [answer as AnyObject] : []);
  return new Map(items.map((item) => [idOf(item), item]));
}

export function inBatches<T>(items: readonly T[]): T[][] {
  return Array.from({ length: Math.ceil(items.length / BATCH_SIZE) }, (_, i) =>
    items.slice(i * BATCH_SIZE, (i + 1) * BATCH_SIZE),
  );
}

export async function fetchLive(kubectl: Kubectl, objects: readonly AnyObject[]): Promise<Map<string, AnyObject>> {
  const input = asList(
    objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
      apiVersion,
      kind,
      metadata: { name, namespace },
    })),
  );
  return itemsOf(
    await kubectl.json(['get', '--filename=-', '--ignore-not-found', '--output=json'], 'read the corrected objects', {
      input,
    }),
  );
}

/** Asks the API server what the controller's sync of these manifests would do. It changes nothing. */
export class DryRun {
  constructor(
    private readonly kubectl: Kubectl,
    private readonly controller: GitOps['controller'],
    private readonly apps: AppFinder,
  ) {}

  readonly applyAll: Applier = async (objects) =>
    new Map(
      (await mapConcurrently(inBatches(objects), 4, (batch) => this.apply(batch))).flatMap((results) => [...results]),
    );

  async verify(manifests: readonly AnyObject[]): Promise<Failure[]> {
    return (await mapConcurrently(inBatches(manifests), 4, (batch) => this.verifyBatch(batch))).flat();
  }

  private async verifyBatch(manifests: readonly AnyObject[]): Promise<Failure[]> {
    const live = await fetchLive(this.kubectl, manifests);
    const isDue = (manifest: AnyObject) =>
      !this.obstacleTo(manifest, live.get(idOf(manifest))) && !isSpent(manifest, live.get(idOf(manifest)));
    const results = await this.apply(manifests.filter(isDue));

    return manifests.flatMap((manifest) => {
      const id = idOf(manifest);
      const [before, after, memory] = [live.get(id), results.get(id), fromAnnotations(manifest)];
      const refusal =
        this.obstacleTo(manifest, before) ??
        (typeof after === 'string' ? `the API server refuses it: ${after}` : undefined);
      // Our Applications leave the replica count of an adopted workload as it is.
      const ignored = this.controller === 'argocd' && memory?.route === 'adopt' ? [['spec', 'replicas']] : [];
      const unplanned =
        before && memory && typeof after === 'object' ? unplannedChanges(before, after, memory, ignored) : [];
      return (refusal ? [refusal] : unplanned).map((message) => ({ subject: id, message }));
    });
  }

  /** What a dry run would not show. */
  private obstacleTo(manifest: AnyObject, live: AnyObject | undefined): string | undefined {
    const isCreation = fromAnnotations(manifest)?.route === 'create';
    if (!live) return isCreation ? undefined : 'the object is gone';
    if (isCreation && fromAnnotations(live)?.route !== 'create') return 'someone else has created it meanwhile';
    const app = this.apps.appOf(live);
    if (app && !live.metadata.ownerReferences) return `it is now deployed by ${describeApp(app)}`;
    const applied = this.controller === 'argocd' ? lastAppliedOf(live) : undefined;
    const named = typeof applied === 'object' ? kubectlFieldsOf(applied) : [];
    const dropped = named.find((path) => getField(live, path) !== undefined && getField(manifest, path) === undefined);
    return dropped && `Argo CD would drop ${formatPath(dropped)}, which kubectl apply has set`;
  }

  private async apply(manifests: readonly AnyObject[]): ReturnType<Applier> {
    const [first, second] = manifests;
    if (!first) return new Map();
    const flags = [
      '--server-side',
      '--dry-run=server',
      '--force-conflicts',
      '--validate=false',
      `--field-manager=${FIELD_MANAGERS[this.controller]}`,
    ];
    try {
      return itemsOf(
        await this.kubectl.json(['apply', ...flags, '--filename=-', '--output=json'], 'dry-run the manifests', {
          input: asList(manifests),
        }),
      );
    } catch (error) {
      if (!(error instanceof KubectlError) || !REFUSAL.test(error.said)) throw error;
      if (!second) return new Map([[idOf(first), error.said]]);
      const halves = [manifests.slice(0, manifests.length >> 1), manifests.slice(manifests.length >> 1)];
      return new Map((await mapConcurrently(halves, 1, (half) => this.apply(half))).flatMap((results) => [...results]));
    }
  }
}

/** A manifest that is pinned to a resourceVersion can be applied once, and leaves with the next synthesis. */
function isSpent(manifest: AnyObject, live: AnyObject | undefined): boolean {
  return Boolean(
    manifest.metadata.resourceVersion &&
      live &&
      fromAnnotations(live)?.revision === fromAnnotations(manifest)?.revision,
  );
}
