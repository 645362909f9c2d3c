import pMap from 'p-map';
import { type Kubectl, KubectlError } from '../../cluster/state/live/kubectl.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import type { AppKind } from '../../deliver/controllers/app-kind.js';

export interface VerifyFailure {
  /** The id of an object, or a folder. */
  readonly subject: string;
  readonly message: string;
}

const BATCH_SIZE = 50;
/** The server has answered and said no, as opposed to a missing right or a lost connection. */
const REFUSAL =
  /is invalid|Invalid|denied|Conflict|cannot be fulfilled|BadRequest|failed to create typed patch|NotFound|no matches for kind|is forbidden: (?!User )/;

const asList = (items: readonly unknown[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

function itemsOf(answer: { items?: AnyObject[]; metadata?: object }): Map<string, AnyObject> {
  const items = answer.items ?? (answer.metadata ? [answer as AnyObject] : []);
  return new Map(items.map((item) => [idOf(item), item]));
}

async function inBatches<T>(
  objects: readonly AnyObject[],
  ask: (batch: AnyObject[]) => Promise<Map<string, T>>,
): Promise<Map<string, T>> {
  const batches = Array.from({ length: Math.ceil(objects.length / BATCH_SIZE) }, (_, i) =>
    objects.slice(i * BATCH_SIZE, (i + 1) * BATCH_SIZE),
  );
  return new Map((await pMap(batches, ask, { concurrency: 4 })).flatMap((results) => [...results]));
}

/** Asks the API server what a controller's apply would do. It changes nothing. */
export class DryRun {
  constructor(private readonly kubectl: Kubectl) {}

  /** Those of the objects that exist, as they are, by their ids. */
  read(objects: readonly AnyObject[]): Promise<Map<string, AnyObject>> {
    const args = ['get', '--filename=-', '--ignore-not-found', '--show-managed-fields', '--output=json'];
    return inBatches(objects, async (batch) => {
      const input = asList(
        batch.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
          apiVersion,
          kind,
          metadata: { name, namespace },
        })),
      );
      return itemsOf(await this.kubectl.json(args, 'read the corrected objects', { input }));
    });
  }

  /** Each object as it would be, or the reason that it is refused. */
  apply(manifests: readonly AnyObject[], { fieldManager, asSent }: AppKind): Promise<Map<string, AnyObject | string>> {
    const sent = asSent ? manifests.map(asSent) : manifests;
    return inBatches(sent, (batch) => this.applyBatch(batch, fieldManager));
  }

  private async applyBatch(manifests: readonly AnyObject[], manager: string): Promise<Map<string, AnyObject | string>> {
    const [first, second] = manifests;
    if (!first) return new Map();
    const flags = [
      '--server-side',
      '--dry-run=server',
      '--force-conflicts',
      '--validate=false',
      `--field-manager=${manager}`,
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
      return new Map(
        (await pMap(halves, (half) => this.applyBatch(half, manager), { concurrency: 1 })).flatMap((results) => [
          ...results,
        ]),
      );
    }
  }
}
