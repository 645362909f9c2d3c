import { isObject } from '../../base/json.js';
import { getField, itemsOn, overlaps, withField } from '../../kube/field-path.js';
import { type AnyObject, idOf } from '../../kube/identity.js';
import { redact } from '../../kube/redact.js';
import { isTolerationsPath } from '../../kube/tolerations.js';
import { isWorkload, podTemplateOf } from '../../kube/workloads.js';
import type { Change } from '../../plan/merge.js';
import { type Hold, isHold } from '../../plan/plan.js';
import type { Source } from '../../settings/settings.js';
import type { App } from '../apps.js';
import type { Correction, Delivery } from '../delivery.js';
import { changesInGit, type SourceCorrection, sourceDelivery } from './source-delivery.js';
import { refuseVariables } from './source-file.js';
import { type Definition, type Sources, textsAt } from './sources.js';
import { NotEditable } from './yaml-editor.js';

// With nothing but these, what a kustomization builds has the values that its files have.
const PASSIVE_KEYS = [
  'apiVersion',
  'kind',
  'metadata',
  'resources',
  'namespace',
  'labels',
  'commonLabels',
  'commonAnnotations',
  'buildMetadata',
  'sortOptions',
  'transformers',
];

export interface PlainSource {
  readonly sources: Sources;
  readonly entry: Source;
  readonly app?: App;
  isOwnTransformer(folder: string, line: string): boolean;
  /** The entry that deploys some other object. */
  entryOf(object: AnyObject): Source | undefined;
}

/**
 * Corrects the object's own YAML.
 * @throws NotEditable where another route has to be tried
 */
export function deliverBySource(correction: SourceCorrection, place: PlainSource): Delivery | Hold | undefined {
  const { live } = correction;
  const { sources } = place;
  const { file, document, item, object } = definitionOf(live, place);
  const inGit = redact(
    withField({ ...object, status: getField(live, ['status']) }, ['metadata', 'namespace'], live.metadata.namespace),
  );
  refuseVariables(inGit, [...correction.changes, ...correction.patched]);
  const clusters = sources.otherClustersOf(file.path);
  // Another cluster may lack what is a default here, and needs this one's consent.
  const isNeeded = (change: Change) => clusters.length > 0 || !isDefault(change, correction);
  const changes = changesInGit(correction, inGit, isNeeded, inheritedBy(inGit, correction));
  if (isHold(changes)) return changes;
  if (changes.length === 0) return sourceDelivery(correction, inGit, []);

  const dependant = sources.entryBuiltOn(file.path, place.entry);
  if (dependant) throw new NotEditable(`${dependant.path} is built on it too`);
  file.edited(document, changes, item);

  const isDefinedHere = (other: AnyObject) => {
    const entry = place.entryOf(other);
    return (
      entry &&
      sources
        .definitionsOf(entry, other)
        .some((found) => found.file === file && found.document === document && found.item === item)
    );
  };
  const sharedWith = {
    clusters,
    owners: sources.otherOwnersOf(place.entry),
    objects: sources.namesakesOf(live).filter(isDefinedHere).map(idOf),
  };
  return sourceDelivery(correction, inGit, changes, {
    file: file.path,
    document,
    item,
    changes,
    owner: place.entry.owner,
    sharedWith,
  });
}

function definitionOf(live: AnyObject, { sources, entry, app, isOwnTransformer }: PlainSource): Definition {
  const folder = sources.folderOf(entry);
  if (folder === undefined) throw new NotEditable('it is missing, or leads out of the repository');
  const kustomization = sources.kustomizationIn(folder)?.value ?? {};
  const hasForeignTransformer = textsAt(kustomization, 'transformers').some((line) => !isOwnTransformer(folder, line));
  if (
    app?.hasOverrides ||
    hasForeignTransformer ||
    Object.keys(kustomization).some((key) => !PASSIVE_KEYS.includes(key))
  ) {
    throw new NotEditable('Kustomize changes what its files say');
  }
  const [definition, other] = sources.definitionsOf(entry, live);
  if (!definition) throw new NotEditable('it has no plain YAML for this object');
  if (other) throw new NotEditable(`both ${definition.file.path} and ${other.file.path} define the object`);
  const lacksSpec = isObject(getField(live, ['spec'])) && !isObject(getField(definition.object, ['spec']));
  if (lacksSpec || (isWorkload(live) && !podTemplateOf(definition.object)))
    throw new NotEditable('it defines only a part of the object');
  return definition;
}

/** What an overlay or a patch wrote and the file lacks would be lost with it, and losing it may restart the pods. */
function inheritedBy(inGit: AnyObject, { recollection, expected }: Correction): Change[] {
  const fields = recollection?.memory.route === 'source' ? [] : (recollection?.memory.fields ?? []);
  return fields
    .filter(
      ({ path, policies }) => policies.length > 0 && getField(inGit, path) === undefined && !isTolerationsPath(path),
    )
    .filter(({ path }) => itemsOn(path).every((item) => getField(inGit, item)))
    .map(({ path, policies }) => ({ path, from: undefined, to: getField(expected, path), policies }));
}

/** A file need not spell out what the API server fills in, unless it was we who filled it in. */
function isDefault({ path, from, to }: Change, { live, recollection }: Correction): boolean {
  const wasOurs = recollection?.memory.fields.some((field) => overlaps(field.path, path));
  return (
    from === undefined &&
    typeof to !== 'object' &&
    getField(live, path) === to &&
    !wasOurs &&
    !path.includes('metadata')
  );
}
