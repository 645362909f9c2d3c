import { memoized } from '../../../core/base/collections.js';
import type { JsonObject } from '../../../core/base/json.js';
import { own } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { isKind } from '../../../core/kube/identity.js';
import { readDocument } from '../../../core/yaml/documents.js';
import { mapTexts, mergeMaps } from '../../../core/yaml/location.js';
import type { Origin } from '../../git/apps/origin.js';
import { UNREAD } from '../../git/apps/place.js';

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';
const VARIABLE = /\$\$(?=\{)|\$\{([A-Za-z_]\w*)(?::?[=-]([^}]*)|([^}]*))\}/g;

/** Most variables fill many fields. */
const typedAs = memoized((text: string) => ({ value: readDocument(text) }));

export interface Variables {
  readonly values: JsonObject;
  /** False if some may come from a Secret. */
  readonly isComplete: boolean;
}

/** After a build Flux fills in its variables, and gives every object the app's `commonMetadata`. */
export function finishing(commonMetadata: JsonObject, variables?: Variables): Origin['finish'] {
  return (built) => {
    const { object, unread } =
      variables && !isKind(built, 'Secret') ? substituted(built, variables) : { object: built, unread: [] };
    return { object: mergeMaps(object, { metadata: commonMetadata }) as AnyObject, unread };
  };
}

/** `unread` are the variables whose values are unknown, and that were filled in with made-up ones. */
function substituted(object: AnyObject, { values, isComplete }: Variables): { object: AnyObject; unread: string[] } {
  const unread: string[] = [];
  const { labels, annotations } = object.metadata;
  if ([labels, annotations].some((map) => own(map, SWITCH) === 'disabled')) return { object, unread };

  const replace = (_: string, name?: string, fallback?: string, operation?: string) => {
    if (name === undefined) return '$';
    const value = own(values, name);
    if (!operation && (value !== undefined || isComplete)) return String(value || (fallback ?? value ?? ''));
    unread.push(`the variable ${name}`);
    return fallback ?? `${UNREAD}-${name.toLowerCase().replaceAll('_', '-')}`;
  };
  const result = mapTexts(object, (text) => {
    if (!text.includes('$')) return text;
    const filled = text.replace(VARIABLE, replace);
    // Flux substitutes in the YAML text, so what a variable gives may be a number, a list or nothing.
    const isWholeValue = filled !== text && /^\$\{[^}]*\}$/.test(text);
    const typed = isWholeValue ? typedAs(filled).value : undefined;
    return typed === undefined ? filled : typed;
  });
  return { object: result as AnyObject, unread };
}
