import { own } from '../../../../core/base/json.js';
import { type FieldPath, formatPath } from '../../../../core/kube/field-path.js';
import { formatImage } from '../../../../core/kube/image.js';
import type { Hold } from '../../../../core/plan/plan.js';
import { mapTexts, textAt, valueAt } from '../../../../core/yaml/location.js';
import type { ImageKeys } from '../../../../policy/settings/settings.js';
import { nameOfApp } from '../../apps/app.js';
import type { ObjectPlace } from '../../apps/place.js';
import type { Write } from '../../edits/write.js';
import { imagesOf } from '../kustomize/images.js';
import type { Built, Workbench } from '../tool.js';
import { type Chart, dependenciesOf, documentOf } from './charts.js';
import type { ValueSearch } from './field-values.js';
import { changesAt, fieldValues, type ValueChange } from './field-values.js';
import { imageValues, mappedImageValues } from './image-values.js';
import { valuesOf } from './keys.js';
import { layerWrites } from './layer-writes.js';
import { splitKey } from './layers.js';
import type { HelmPart } from './part.js';
import { chartOf } from './render.js';

/** A key under `sources` may start with the path to the inline values of a HelmRelease or an Application. */
const INLINE_VALUES = /^spec\.(values|sources?(\.\d+)?\.helm\.(valuesObject|values))\./;

/** Guesses which writes to a release's values would change a field of one of its objects. */
export async function* valueWrites(
  write: Write<ObjectPlace>,
  { object, part }: Built<HelmPart>,
  bench: Workbench,
  guess: (search: ValueSearch) => AsyncIterable<ValueChange> | Iterable<ValueChange> = changesFor,
): AsyncGenerator<Write | Hold> {
  const { app } = write.place;
  // Probing starts from the unedited values, so that all fields can share the same cached renders.
  const before = (await bench.builtAt(write.place, bench.start))?.part;
  const probed = before?.tool === part.tool ? (before as HelmPart) : part;
  const chart = await chartOf(part, bench.tree, bench.toolbox);
  const values = valuesOf(part, chart);
  const areShared = bench.isShared(part.defaults?.file ?? '');
  const companions = Object.entries(write.companions ?? {}).map(([key, value]) => ({
    key: splitKey(key),
    update: () => value,
  }));

  for await (const change of guess({ write, object, part: probed, values, bench })) {
    for (const all of companions.length > 0 ? [change, [...change, ...companions]] : [change]) {
      const writes = layerWrites(all, part, { areChosen: isUmbrellaValue(change, chart), areShared });
      yield* writes;
      if (writes.length > 0) continue;
      yield (await bench.obstacleOf(app, bench.tree)) ?? {
        reason: 'other-app',
        message: `${nameOfApp(app)} sets the value where trueup cannot edit it. Change it there by hand.`,
      };
    }
  }
}

async function* changesFor(search: ValueSearch): AsyncGenerator<ValueChange> {
  const { write, object, values } = search;
  const { at } = write.place;
  const images = imagesOf(write, object);
  const mapping = mappingOf(write);
  if (typeof mapping === 'string') yield* changesAt(splitKey(mapping), at.length - 1, search);
  else if (mapping && images) yield* mappedImageValues(mapping, images, values);
  if (images) yield* imageValues(images, textAt(at.at(-2), 'name') ?? formatImage(images.from), values);
  else yield* fieldValues(search);
}

/**
 * The Helm value that `sources` names for a field. An entry may give only the end of the field's path, and the longest
 * wins.
 */
function mappingOf({ mappings, place: { at } }: Write): string | ImageKeys | undefined {
  const found = at.map((_, i) => own(mappings, formatPath(at.slice(i) as FieldPath))).find(Boolean);
  return mapTexts(found, (key) => key.replace(INLINE_VALUES, '')) as string | ImageKeys | undefined;
}

function isUmbrellaValue(change: ValueChange, chart: Chart): boolean {
  const subcharts = dependenciesOf(chart).map(({ name, alias }) => alias ?? name);
  return change.some(
    ({ key }) => subcharts.includes(key[0]) && valueAt(documentOf(chart, 'values.yaml'), key) !== undefined,
  );
}
