import { isObject, own } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { listAt, mapAt, mapTexts, textAt, textsIn, updateAt, valueAt, walk } from '../../../core/yaml/location.js';
import { UNREAD } from '../../git/apps/place.js';
import { argoSourcesOf } from '../../owners/apps.js';
import { LEFT_OUT } from '../../owners/facts.js';

const PARAMETER = /\{\{-?\s*\.?([^{}]*?)\s*-?\}\}/g;

/** An Application of the state, with the inline values and patches that the template of its ApplicationSet gives it. */
export function withTemplate(application: AnyObject, set: AnyObject): { value: AnyObject; unread: string[] } {
  const template = mapAt(set, 'spec', 'template');
  const name = textAt(template, 'metadata', 'name') ?? '';
  const [element, second] = elementsOf(set).filter((candidate) => fill(name, candidate) === application.metadata.name);

  let value = application;
  for (const { source, at } of argoSourcesOf(application)) {
    const marks = [...walk(source)].filter(([location, mark]) => mark === LEFT_OUT && location.length === 2);
    for (const [location] of marks) {
      const written = valueAt(template, [...at, ...location]);
      const filled = mapTexts(written, (text) => fill(text, second ? undefined : element));
      value = updateAt(value, [...at, ...location], (mark) => filled ?? mark) as AnyObject;
    }
  }
  const isUnsure =
    textAt(set, 'spec', 'templatePatch') || textsIn(own(value, 'spec')).some((text) => text.includes(UNREAD));
  return { value, unread: isUnsure ? [`the parameters of ApplicationSet ${set.metadata.name}`] : [] };
}

/** The Applications that a set makes, as far as Git tells. */
export function applicationsOf(set: AnyObject): AnyObject[] {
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
