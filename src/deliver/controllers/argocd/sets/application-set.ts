import { getOrCreate, groupBy, perObject } from '../../../../core/base/collections.js';
import type { JsonObject } from '../../../../core/base/json.js';
import { mapValues, own } from '../../../../core/base/json.js';
import { picomatch } from '../../../../core/base/libraries.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { along, mapAt, textAt, textsIn, updateAt, valueAt, walk } from '../../../../core/yaml/location.js';
import type { Declaration } from '../../../git/apps/place.js';
import { UNREAD, within } from '../../../git/apps/place.js';
import type { Surroundings } from '../../../git/apps/surroundings.js';
import type { Tree } from '../../../git/repository/tree.js';
import type { AppSet } from '../../app-kind.js';
import { READ_FROM_GIT } from '../../fact-filters.js';
import type { InlineKeys } from '../inline-keys.js';
import { INLINE_KEYS, inlineKeysIn } from '../inline-keys.js';
import { APPLICATION_SET, argoSourcesOf } from '../spec.js';
import type { SetElement } from './generators.js';
import { elementsOf, lookupIn, UNKNOWN_ELEMENT } from './generators.js';
import { parameterWrites } from './parameter-writes.js';
import { fillTemplate } from './template.js';

/** The options that an edit may go to. They are taken from Git even if the state has them, or has none yet. */
const EDITED = { helm: ['values', 'valuesObject', 'parameters'], kustomize: ['images'] };

export const applicationSet: AppSet = { kind: APPLICATION_SET, appsOf: applicationsOf, declarationOf: withTemplate };

function withTemplate(application: AnyObject, set: Declaration, around: Surroundings): Declaration {
  const template = mapAt(set.value, 'spec', 'template');
  const element = elementOf(application.metadata.name, set, around);
  const filled = fillTemplate(template, lookupIn(element));
  const isPatched = hasPatches(set.value);
  let value = application;
  for (const { source, at } of argoSourcesOf(application))
    value = updateAt(value, at, () => withOptions(source, valueAt(filled, at), isPatched)) as AnyObject;
  // The proof compares these to tell whether an edit of a generator's file reaches the app.
  around.seen.push(value);
  around.files.push(...element.flatMap(({ place }) => (place && 'file' in place ? place.file : [])));
  const place = within(set.place, 'spec', 'template');
  const isUnsure = isPatched || textAt(set.value, 'spec', 'templatePatch') || hasUnread(own(value, 'spec'));
  return {
    value,
    place: place && {
      ...place,
      throughParameters: (at, update) => parameterWrites(template, element, along(at.slice(place.at.length), update)),
    },
    unread: [
      ...(set.unread ?? []),
      ...(isUnsure ? [`the parameters of ApplicationSet ${set.value.metadata.name}`] : []),
    ],
  };
}

/** Whether something besides the set's own template may give its apps Helm values or Kustomize options. */
function hasPatches(set: AnyObject): boolean {
  const templates = [...walk(valueAt(set, ['spec', 'generators']))].filter(
    ([location]) => location.at(-1) === 'template',
  );
  return /helm|kustomize/.test(JSON.stringify([templates, textAt(set, 'spec', 'templatePatch')]));
}

function hasUnread(value: unknown): boolean {
  return textsIn(value).some((text) => text.includes(UNREAD));
}

/** A source of the state, with the options that the filled template has for it. */
function withOptions(source: JsonObject, filled: unknown, isPatched: boolean): unknown {
  const marked = [...walk(source)]
    .filter(([location, mark]) => mark === READ_FROM_GIT && location.length === 2)
    .map(([location]) => location);
  const edited = Object.entries(isPatched ? {} : EDITED)
    .flatMap(([tool, keys]) => keys.map((key) => [tool, key]))
    .filter((location) => !hasUnread(valueAt(filled, location)));
  const result = [...marked, ...edited].reduce<unknown>(
    (all, location) => updateAt(all, location, (old) => valueAt(filled, location) ?? old),
    source,
  );
  if (isPatched) return result;
  // Of the keys that the state notes, only those stay that the template does not account for.
  const helm = mapAt(result, 'helm');
  const known = inlineKeysIn(helm);
  const givenTo = { values: helm.valuesObject ?? helm.values, parameters: helm.parameters };
  return updateAt(
    result,
    ['helm', INLINE_KEYS],
    (noted) =>
      noted &&
      mapValues(mapAt(noted), (keys, name) => {
        const list = name as keyof InlineKeys;
        const isWhole = givenTo[list] !== READ_FROM_GIT && !hasUnread(givenTo[list]);
        return isWhole ? undefined : textsIn(keys).filter((key) => !known[list]?.includes(key));
      }),
  );
}

const indexes = perObject((_: Tree) => new WeakMap<AnyObject, Map<string, SetElement[]>>());

/** The element that an app is made from, found by its name. A part of the name that Git does not tell may be anything. */
function elementOf(name: string, set: Declaration, around: Surroundings): SetElement {
  const template = textAt(set.value, 'spec', 'template', 'metadata', 'name');
  const byName = getOrCreate(indexes(around.tree), set.value, () =>
    groupBy(elementsOf(set, around), (element) => String(fillTemplate(template, lookupIn(element)))),
  );
  const fits = (pattern: string) =>
    pattern.includes(UNREAD) && picomatch().isMatch(name, pattern.replaceAll(UNREAD, '*'));
  const [element, second] =
    byName.get(name) ?? [...byName].flatMap(([pattern, elements]) => (fits(pattern) ? elements : []));
  return element && !second ? element : UNKNOWN_ELEMENT;
}

function applicationsOf(set: AnyObject): AnyObject[] {
  const template = { ...mapAt(set, 'spec', 'template'), apiVersion: set.apiVersion, kind: 'Application' };
  return [UNKNOWN_ELEMENT, ...elementsOf({ value: set })].map(
    (element) => fillTemplate(template, lookupIn(element)) as AnyObject,
  );
}
