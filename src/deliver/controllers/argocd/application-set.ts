import { isObject, own } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { listAt, mapAt, mapTexts, textAt, textsIn, updateAt, valueAt, walk } from '../../../core/yaml/location.js';
import type { Declaration } from '../../git/apps/place.js';
import { UNREAD, within } from '../../git/apps/place.js';
import type { AppSet } from '../app-kind.js';
import { READ_FROM_GIT } from '../fact-filters.js';
import { APPLICATION_SET, argoSourcesOf } from './spec.js';

const PARAMETER = /\{\{-?\s*\.?([^{}]*?)\s*-?\}\}/g;

export const applicationSet: AppSet = { kind: APPLICATION_SET, appsOf: applicationsOf, declarationOf: withTemplate };

function withTemplate(application: AnyObject, { value: set, place, unread = [] }: Declaration): Declaration {
  const template = mapAt(set, 'spec', 'template');
  const name = textAt(template, 'metadata', 'name') ?? '';
  const [element, second] = elementsOf(set).filter((candidate) => fill(name, candidate) === application.metadata.name);

  let value = application;
  for (const { source, at } of argoSourcesOf(application)) {
    const marks = [...walk(source)].filter(([location, mark]) => mark === READ_FROM_GIT && location.length === 2);
    for (const [location] of marks) {
      const written = valueAt(template, [...at, ...location]);
      const filled = mapTexts(written, (text) => fill(text, second ? undefined : element));
      value = updateAt(value, [...at, ...location], (mark) => filled ?? mark) as AnyObject;
    }
  }
  const isUnsure =
    textAt(set, 'spec', 'templatePatch') || textsIn(own(value, 'spec')).some((text) => text.includes(UNREAD));
  return {
    value,
    place: within(place, 'spec', 'template'),
    unread: isUnsure ? [...unread, `the parameters of ApplicationSet ${set.metadata.name}`] : unread,
  };
}

function applicationsOf(set: AnyObject): AnyObject[] {
  const template = { ...mapAt(set, 'spec', 'template'), apiVersion: set.apiVersion, kind: 'Application' };
  return [undefined, ...elementsOf(set)].map(
    (element) => mapTexts(template, (text) => fill(text, element)) as AnyObject,
  );
}

function elementsOf(set: AnyObject): unknown[] {
  return [...walk(valueAt(set, ['spec', 'generators']))].flatMap(([, generator]) =>
    listAt(generator, 'list', 'elements'),
  );
}

/** Only a list generator has its parameters in Git. */
function fill(text: string, element: unknown): string {
  return text.replace(PARAMETER, (_, key: string) => {
    const value = own(element, key) ?? valueAt(element, key.split('.'));
    return value === undefined || isObject(value) ? UNREAD : String(value);
  });
}
