import { posix } from 'node:path';
import { equal, isObject } from '../../base/json.js';
import { listOf } from '../../base/words.js';
import { HELM_RELEASE_NAME } from '../../kube/annotations.js';
import { applyDifferences, fieldsOf } from '../../kube/diff.js';
import { type FieldPath, formatPath, getField } from '../../kube/field-path.js';
import { type AnyObject, idOf, refOf } from '../../kube/identity.js';
import { readKubernetesYaml } from '../../kube/read-yaml.js';
import { redact } from '../../kube/redact.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../../kube/tolerations.js';
import { isWorkload, podTemplateOf } from '../../kube/workloads.js';
import { type Change, policiesOf } from '../../plan/merge.js';
import { type Hold, isHold } from '../../plan/plan.js';
import type { Source } from '../../settings/settings.js';
import type { App } from '../apps.js';
import type { Correction, Delivery } from '../delivery.js';
import { settingsHint } from '../settings-hint.js';
import { changesInGit, sourceDelivery } from './source-delivery.js';
import type { SourceFile } from './source-file.js';
import type { Sources } from './sources.js';
import { mappingOf, readMapped, suggestMapping, writeMapped } from './values-mapping.js';
import { NotEditable } from './yaml-editor.js';

export interface HelmSource {
  readonly sources: Sources;
  readonly entry: Source;
  readonly app?: App;
}

export function unmappedHold(changes: readonly Change[], owner: string, entry: Partial<Source>): Hold {
  const values = Object.fromEntries(changes.map(({ path }) => suggestMapping(path)));
  const hint = settingsHint('sources', {
    owner: entry.owner,
    match: entry.match,
    path: entry.path ?? 'PATH/values.yaml',
    values,
  });
  return {
    reason: 'unmapped-value',
    policies: policiesOf(changes),
    message: `It is deployed by ${owner} from a Helm chart, so only the chart's values can change it. Set them by hand, or say in trueup.yaml which key sets ${listOf(changes.map(({ path }) => formatPath(path)))}:\n${hint}`,
  };
}

/**
 * Corrects the values that a chart makes the object from.
 * @throws NotEditable where another route has to be tried
 */
export function deliverByValues(correction: Correction, place: HelmSource, owner: string): Delivery | Hold | undefined {
  const { live } = correction;
  const { sources, entry } = place;
  const file = sources.open(entry.path) ?? sources.open(posix.join(entry.path, 'values.yaml'));
  if (!file || file.values[file.main] === undefined)
    throw new NotEditable('it is no readable values file in this repository');
  const chart = [entry.chart ?? sources.folderOf(entry) ?? ''].find((folder) => sources.isChart(folder));

  const inGit = objectInValues(correction, entry, [
    file,
    chart === undefined ? undefined : sources.open(posix.join(chart, 'values.yaml')),
  ]);
  const changes = changesInGit(correction, inGit);
  if (isHold(changes)) return changes;
  if (changes.length === 0) return sourceDelivery(correction, inGit, []);

  const mapped = changes.map((change) => {
    const mapping = mappingOf(entry, change.path);
    return mapping && writeMapped(mapping, change)?.map((value) => ({ ...value, policies: change.policies }));
  });
  const unmapped = changes.filter((_, i) => !mapped[i]);
  if (unmapped.length > 0) return unmappedHold(unmapped, owner, entry);
  const values = mapped.flatMap((written) => written || []);

  const edited = file.edited(file.main, values);
  const proof = chart === undefined ? undefined : prove(live, changes, place, chart, [file.text, edited]);
  if (isHold(proof)) return proof;
  const sharedWith = { clusters: sources.otherClustersOf(file.path), objects: proof ?? [] };
  const note = proof
    ? 'With the new values, the chart renders the correction.'
    : 'Not rendered, since helm or the chart is not at hand.';
  return sourceDelivery(
    correction,
    inGit,
    changes,
    { file: file.path, document: file.main, changes: values, sharedWith },
    [note],
  );
}

/** The live object with each mapped field as the values have it, since Git may be ahead. */
function objectInValues({ live, changes }: Correction, entry: Source, files: (SourceFile | undefined)[]): AnyObject {
  const valueAt = (path: FieldPath) =>
    files.map((file) => getField(file?.values[file.main], path)).find((value) => value !== undefined);
  const inValues = [...fieldsOf(live), ...changes].flatMap(({ path }) => {
    const mapping = mappingOf(entry, path);
    return mapping ? [{ path, to: readMapped(mapping, getField(live, path), valueAt) }] : [];
  });
  return redact(applyDifferences(live, inValues));
}

/** Renders the chart before and after. Gives the other workloads that the edit would restart, if it could render. */
function prove(
  live: AnyObject,
  changes: readonly Change[],
  { sources, app }: HelmSource,
  chart: string,
  texts: string[],
): string[] | Hold | undefined {
  const { namespace, annotations } = live.metadata;
  const name = app?.releaseName ?? annotations?.[HELM_RELEASE_NAME] ?? app?.name ?? live.metadata.name;
  const [before, after] = texts.map((values) => {
    const rendered = sources.repository.renderChart(chart, { name, namespace, values });
    const objects = (rendered ? readKubernetesYaml(rendered) : []).filter(
      (value) => isObject(value) && value.metadata,
    ) as AnyObject[];
    return new Map(objects.map((object) => [idOf({ namespace, ...refOf(object) }), object]));
  });
  if (!before?.has(idOf(live))) return undefined;

  const missed = changes.find((change) => !shows(after?.get(idOf(live)), change));
  if (missed) {
    const message = `With the edit, the chart in ${chart} does not render the wanted ${formatPath(missed.path)}. Check its key under values in trueup.yaml.`;
    return { reason: 'unmapped-value', policies: missed.policies, message };
  }
  const isRestarted = ([id, object]: [string, AnyObject]) => {
    const other = after?.get(id);
    return (
      id !== idOf(live) &&
      isWorkload(object) &&
      other &&
      !equal(podTemplateOf(object)?.spec, podTemplateOf(other)?.spec)
    );
  };
  return [...before].filter(isRestarted).map(([id]) => id);
}

/** A chart may add tolerations of its own to those in its values. */
function shows(rendered: AnyObject | undefined, { path, to }: Change): boolean {
  const value = getField(rendered, path);
  return isTolerationsPath(path)
    ? withoutTolerations(asTolerations(to), asTolerations(value)).length === 0
    : equal(value, to);
}
