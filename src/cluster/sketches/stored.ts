import { groupBy, sortBy } from '../../core/base/collections.js';
import { canonical, isObject, type JsonObject } from '../../core/base/json.js';
import { isSketched, type Sketch, type SketchedKind } from './kinds.js';
import type { SketchList } from './sketches.js';

const FORMAT = 'trueup/sketches';

/** The sketches as a snapshot stores them: one document for each namespace, with a list for each kind. */
export function sketchDocuments(lists: readonly SketchList[]): Map<string | undefined, JsonObject> {
  const documents = new Map<string | undefined, JsonObject>();
  for (const { kind, sketches } of sortBy(lists, ({ kind }) => kind)) {
    for (const [namespace, group] of groupBy(sketches, ({ namespace }) => namespace)) {
      const entries = sortBy(group, ({ name }) => name).map(({ name, namespace: _, ...rest }) => ({
        name,
        ...canonical(rest),
      }));
      documents.set(namespace, { format: FORMAT, namespace, ...documents.get(namespace), [kind]: entries });
    }
  }
  return documents;
}

export function isSketchDocument(document: JsonObject): boolean {
  return document.format === FORMAT;
}

/** Undefined if the document is damaged. */
export function sketchesIn({ format: _, namespace, ...lists }: JsonObject): [SketchedKind, Sketch[]][] | undefined {
  const entries = Object.entries(lists);
  const isSound = entries.every(
    ([kind, list]) =>
      isSketched(kind) && Array.isArray(list) && list.every((one) => isObject(one) && typeof one.name === 'string'),
  );
  if (!isSound) return undefined;
  return entries.map(([kind, list]) => [
    kind as SketchedKind,
    (list as Sketch[]).map((sketch) => ({ ...sketch, namespace: namespace as string | undefined })),
  ]);
}
