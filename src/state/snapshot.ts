import { groupBy, sortBy } from '../base/collections.js';
import { canonical, type JsonObject } from '../base/json.js';
import { safeName } from '../base/names.js';
import { InputError } from '../base/problems.js';
import { homeNamespaceOf, idOf } from '../kube/identity.js';
import { kindOf, namesKind } from '../kube/kinds.js';
import { redact } from '../kube/redact.js';
import type { KubeObject } from '../kube/types.js';
import { withoutNewestCommit } from './churn.js';
import { type Listing, type Need, type State, scopeOf } from './state.js';

export const INDEX_FILE = 'snapshot.json';

const FORMAT = 'trueup/snapshot';
const VERSION = 1;

export interface SnapshotIndex {
  readonly listed: readonly Listing[];
  /** So that a lost file is not taken for deleted objects, and so that only these are ever replaced. */
  readonly files: readonly string[];
}

export function isSnapshotIndex(document: JsonObject): boolean {
  return document.format === FORMAT;
}

export function parseIndex({ version, listed, files }: JsonObject, where: string): SnapshotIndex {
  if (version !== VERSION) throw new InputError({ where, message: 'was written by a newer trueup; upgrade' });
  const isSound =
    Array.isArray(files) && Array.isArray(listed) && listed.every((listing) => typeof listing?.kind === 'string');
  if (!isSound) throw new InputError({ where, message: 'is damaged; run trueup snapshot again' });
  return { listed, files };
}

/** Only what is needed, so that a snapshot of an export is the same as one of the cluster. */
export function narrowState({ objects, listed }: State, needs: readonly Need[]): State {
  const listings = listed.flatMap(({ kind, namespaces }) => {
    const scope = scopeOf(needs, kind);
    const both = scope?.namespaces?.filter((name) => namespaces?.includes(name) ?? true) ?? namespaces;
    return scope ? [{ kind, namespaces: both }] : [];
  });
  const kept = [...groupBy(objects, kindOf)].flatMap(([kind, group]) => {
    const scope = scopeOf(listings, kind);
    const ofKind = needs.filter((need) => namesKind(need.kind, kind));
    const excerptOf = ({ metadata: { namespace } }: KubeObject) => {
      const relevant = ofKind.filter(({ namespaces }) => !namespace || (namespaces?.includes(namespace) ?? true));
      return relevant.every((need) => need.excerpt) ? relevant[0]?.excerpt : undefined;
    };
    return group
      .filter(({ metadata: { namespace } }) => scope && (!namespace || (scope.namespaces?.includes(namespace) ?? true)))
      .map((object) => excerptOf(object)?.(object) ?? object);
  });
  return { objects: kept, listed: listings };
}

/** A state as files that are safe to commit: one for each namespace and kind, and the index last. */
export function snapshotFiles({ objects, listed }: State, hashKey?: string): Map<string, string> {
  const print = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
  const groups = groupBy(objects, (object) => {
    const namespace = homeNamespaceOf(object);
    return `${namespace ? safeName(namespace) : '_cluster'}/${safeName(kindOf(object).toLowerCase(), 200)}.${INDEX_FILE}`;
  });
  const files = sortBy(groups, ([file]) => file).map(([file, group]): [string, string] => {
    const items = sortBy(group, idOf).map((object) => canonical(redact(withoutNewestCommit(object), hashKey)));
    return [file, print({ apiVersion: 'v1', kind: 'List', items })];
  });
  const index = {
    format: FORMAT,
    version: VERSION,
    listed: sortBy(listed, ({ kind }) => kind),
    files: files.map(([file]) => file),
  };
  return new Map([...files, [INDEX_FILE, print(index)]]);
}
