import pMap from 'p-map';
import { type Kubectl, KubectlError } from '../../cluster/state/live/kubectl.js';
import { pickFields } from '../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { readKubernetesYaml } from '../../core/kube/read-yaml.js';
import type { AppKind } from '../../deliver/controllers/app-kind.js';
import { IDENTITY } from '../../deliver/manifest/manifest.js';

export interface VerifyFailure {
  /** The id of an object, or a folder. */
  readonly subject: string;
  readonly message: string;
}

export interface Verified {
  readonly failures: VerifyFailure[];
  /** What could not be proved, each with the reason. */
  readonly skipped: VerifyFailure[];
}

/** The object that a dry run gave back, or what the API server said against it. */
export type Answer = AnyObject | string;

type Ask = (list: string) => Promise<Parameters<typeof itemsOf>[0]>;

const DRY_RUN = ['--dry-run=server', '--validate=false', '--filename=-'];
const BATCH_SIZE = 50;
/** The server has answered and said no, as opposed to a missing right or a lost connection. */
const REFUSAL =
  /is invalid|Invalid|denied|Conflict|cannot be fulfilled|BadRequest|failed to create typed patch|NotFound|no matches for kind|is forbidden: (?!User )/;

export function lacksRight(said: string): boolean {
  return said.includes('cannot create resource "pods"');
}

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
      const input = asList(batch.map((object) => pickFields(object, IDENTITY)));
      return itemsOf(await this.kubectl.json(args, 'read the corrected objects', { input }));
    });
  }

  /** Each object as it would be, or the reason that it is refused. */
  apply(
    manifests: readonly AnyObject[],
    { fieldManager, asSent }: AppKind,
    isClientSide = false,
  ): Promise<Map<string, Answer>> {
    const args = [
      'apply',
      ...(isClientSide ? [] : ['--server-side', '--force-conflicts']),
      `--field-manager=${fieldManager}`,
    ];
    const ask: Ask = (input) =>
      this.kubectl.json([...args, ...DRY_RUN, '--output=json'], 'dry-run the manifests', { input });
    return inBatches(asSent ? manifests.map(asSent) : manifests, (batch) => answersTo(batch, ask, REFUSAL));
  }

  /** The same for new pods. Any answer of the server's is given as a refusal, a missing right too. */
  create(pods: readonly AnyObject[]): Promise<Map<string, Answer>> {
    // kubectl create prints one document for each object, and no list.
    const ask: Ask = async (input) => {
      const text = await this.kubectl.run(['create', ...DRY_RUN, '--output=yaml'], 'dry-run the new pods', { input });
      return { items: readKubernetesYaml(text) as AnyObject[] };
    };
    return inBatches(pods, (batch) => answersTo(batch, ask, /Error from server|is invalid/));
  }
}

/** kubectl does not tell which objects of a batch were refused, so such a batch is halved until it is one object. */
async function answersTo(objects: readonly AnyObject[], ask: Ask, refusal: RegExp): Promise<Map<string, Answer>> {
  try {
    return itemsOf(await ask(asList(objects)));
  } catch (error) {
    if (!(error instanceof KubectlError) || !refusal.test(error.said)) throw error;
    const isOneNamespace = new Set(objects.map(({ metadata }) => metadata.namespace)).size === 1;
    if (objects.length === 1 || (isOneNamespace && lacksRight(error.said)))
      return new Map(objects.map((object) => [idOf(object), error.said]));
    const halves = [objects.slice(0, objects.length >> 1), objects.slice(objects.length >> 1)];
    const results = await pMap(halves, (half) => answersTo(half, ask, refusal), { concurrency: 1 });
    return new Map(results.flatMap((answers) => [...answers]));
  }
}
