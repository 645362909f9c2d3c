import { posix } from 'node:path';
import { listOf } from '../../base/words.js';
import { applyDifferences, fieldsOf } from '../../kube/diff.js';
import { type FieldPath, formatPath, getField } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { redact } from '../../kube/redact.js';
import { asTolerations, isTolerationsPath } from '../../kube/tolerations.js';
import { type Change, policiesOf } from '../../plan/merge.js';
import { type Hold, isHold } from '../../plan/plan.js';
import type { Source } from '../../settings/settings.js';
import type { App } from '../apps.js';
import type { Correction, Delivery } from '../delivery.js';
import { settingsHint } from '../settings-hint.js';
import { ChartRender, shows } from './chart-render.js';
import { changesInGit, type SourceCorrection, sourceDelivery } from './source-delivery.js';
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
export function deliverByValues(
  correction: SourceCorrection,
  place: HelmSource,
  owner: string,
): Delivery | Hold | undefined {
  const { live, patched } = correction;
  const { sources, entry, app } = place;
  const file = sources.open(entry.path) ?? sources.open(posix.join(entry.path, 'values.yaml'));
  if (!file || file.values[file.main] === undefined)
    throw new NotEditable('it is no readable values file in this repository');
  if (patched.some(({ path }) => !mappingOf(entry, path))) throw new NotEditable('a field of its patch is not mapped');
  const chart = [entry.chart ?? sources.folderOf(entry) ?? ''].find((folder) => sources.isChart(folder));
  const render = chart === undefined ? undefined : new ChartRender(sources.repository, chart, live, app);

  const defaults = chart === undefined ? undefined : sources.open(posix.join(chart, 'values.yaml'));
  const inGit = objectInValues(correction, entry, [file, defaults]);
  // A chart may have a toleration in its template, and would then have it twice.
  const isNeeded = (change: Change) =>
    !isTolerationsPath(change.path) ||
    asTolerations(change.to).length < asTolerations(change.from).length ||
    !shows(render?.objectWith(file.text) ?? (patched.length > 0 ? undefined : live), change);
  const changes = changesInGit(correction, inGit, isNeeded);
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
  const restarted = render?.objectWith(file.text) && render.judge(changes, file.text, edited);
  if (isHold(restarted)) return restarted;
  const sharedWith = {
    clusters: sources.otherClustersOf(file.path),
    owners: sources.otherOwnersOf(entry),
    objects: restarted ?? [],
  };
  const edit = { file: file.path, document: file.main, changes: values, owner: entry.owner, sharedWith };
  const note = restarted
    ? 'With the new values, the chart renders the correction.'
    : 'Not rendered, since helm or the chart is not at hand.';
  return sourceDelivery(correction, inGit, changes, edit, [note]);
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
