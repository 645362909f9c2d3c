import { groupBy, sortBy, unique } from '../../core/base/collections.js';
import { digest, equal } from '../../core/base/json.js';
import { isInside, portableRelative } from '../../core/base/paths.js';
import { idOf } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import type { PieceName } from '../../core/plan/overview.js';
import type { ClusterPlan, Finding, Plan } from '../../core/plan/plan.js';
import type { Memory, Recorded, WrittenField } from '../../memory/memory.js';
import { countOf } from '../../memory/memory.js';
import { recordsIn } from '../../output/files/earlier-output.js';
import type { FileChange } from '../../output/files/transaction.js';
import { changesText } from '../../output/files/transaction.js';

/** A piece, with what it writes as the record has it. */
export interface Piece extends PieceName {
  readonly fields: readonly Pick<WrittenField, 'path' | 'value'>[];
  /** The object's entry once the piece is merged. Undefined if it leaves the record. */
  readonly memory?: Memory;
  /** Its manifest is renewed or leaves, and no policy writes a new value. */
  readonly isUpkeep?: boolean;
}

export function keyOf({ cluster, object, policy }: PieceName): string {
  return pieceKey(cluster, idOf(object), policy);
}

function pieceKey(cluster: string, id: string, policy?: string): string {
  return `${cluster}\n${id}${policy === undefined ? '' : `\n${policy}`}`;
}

/** Some pieces, for asking whether one is among them. */
export class PieceSet {
  private readonly keys: ReadonlySet<string>;

  constructor(pieces: readonly PieceName[]) {
    this.keys = new Set(pieces.flatMap((piece) => [keyOf(piece), pieceKey(piece.cluster, idOf(piece.object))]));
  }

  /** Without a policy: whether it has any piece of that object. */
  has(cluster: string, id: string, policy?: string): boolean {
    return this.keys.has(pieceKey(cluster, id, policy));
  }

  readonly includes = (piece: PieceName): boolean => this.keys.has(keyOf(piece));
  readonly lacks = (piece: PieceName): boolean => !this.includes(piece);
}

/**
 * The pieces that some changed files of the output amount to. That is so for a plan and for a branch alike, so the two
 * can be compared.
 * @throws InputError
 */
export function piecesIn(changes: readonly FileChange[], out: string): Piece[] {
  const inOutput = changes
    .filter((change) => changesText(change) && isInside(change.path, out))
    .map((change) => ({ ...change, steps: portableRelative(out, change.path).split('/') }));
  return [...groupBy(inOutput, ({ steps: [cluster = ''] }) => cluster)].flatMap(([cluster, own]) => {
    const recordsAt = (side: 'before' | 'after') => {
      const files = own.flatMap(({ steps, [side]: text }) =>
        text === undefined ? [] : [[steps.slice(1).join('/'), text.replaceAll('\r\n', '\n')] as const],
      );
      return recordsIn(new Map(files), cluster);
    };
    const [before, after] = [recordsAt('before'), recordsAt('after')];
    const ids = unique([...before.keys(), ...after.keys()]).sort();
    return ids.flatMap((id) => piecesBetween(cluster, before.get(id), after.get(id)));
  });
}

function piecesBetween(cluster: string, before: Recorded | undefined, memory: Recorded | undefined): Piece[] {
  const last = (memory ?? before) as Recorded;
  const comparable = (one?: Recorded) => one && { ...one, text: one.text() };
  if (equal(comparable(before), comparable(memory))) return [];

  const reversalsBy = (policy: string, one?: Memory) => (one?.reversals ?? []).filter((it) => it.policy === policy);
  const hasActed = (policy: string) => !equal(reversalsBy(policy, before), reversalsBy(policy, memory));
  const written = (memory?.fields ?? [])
    .filter(({ path, value }) => !before?.fields.some((old) => equal([old.path, old.value], [path, value])))
    // A list such as the tolerations is one field, which names every policy that has ever added to it.
    .map((field) => (field.policies.some(hasActed) ? { ...field, policies: field.policies.filter(hasActed) } : field));

  const authors = policiesOf(written);
  const isUpkeep = authors.length === 0;
  const keepers = policiesOf([...(before?.fields ?? []), ...last.fields]);
  return (isUpkeep ? (keepers.length > 0 ? keepers : ['']) : authors).map((policy) => ({
    cluster,
    object: last.object,
    policy,
    fields: written.filter(({ policies }) => policies.includes(policy)).map(({ path, value }) => ({ path, value })),
    memory,
    isUpkeep,
  }));
}

/** What a reviewer would call the same content: the same values for the same objects, whatever else has moved. */
export function contentOf(pieces: readonly Piece[]): string {
  return digest(
    sortBy(pieces, keyOf).map((piece) => [keyOf(piece), piece.fields, piece.memory && countOf(piece.memory)]),
    16,
  );
}

/** The pieces that a list of a plan names. */
export function piecesAmong<Entry extends Finding>(plan: Plan, list: (cluster: ClusterPlan) => readonly Entry[]) {
  return plan.clusters.flatMap((cluster) =>
    list(cluster).flatMap((entry) => entry.policies.map((policy) => ({ ...entry, cluster: cluster.name, policy }))),
  );
}

/** The records that some pull requests would write in a cluster. Of two for one object, the later counts. */
export function proposedIn(cluster: string, pieces: readonly Piece[]): Map<string, Memory> {
  return new Map(
    pieces.flatMap(({ memory, ...piece }) =>
      memory && piece.cluster === cluster ? [[idOf(piece.object), memory]] : [],
    ),
  );
}
