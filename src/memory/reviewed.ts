import { addToGroup, groupBy, unique } from '../core/base/collections.js';
import { equal, isObject, own } from '../core/base/json.js';
import type { Location } from '../core/base/json-schema.js';
import { annotationOf, LAST_APPLIED, MEMORY } from '../core/kube/annotations.js';
import type { ItemKey } from '../core/kube/field-path.js';
import { type FieldPath, hasKey } from '../core/kube/field-path.js';
import type { AnyObject } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { isLeftOut } from '../core/kube/left-out.js';
import { secrecyAt } from '../core/kube/private-text.js';
import { hasRedaction } from '../core/kube/redact.js';
import { stepsOf } from '../core/kube/reviewed-text.js';
import { listAt } from '../core/yaml/location.js';
import { isAnnotated } from './annotations.js';

// What an object was when its correction was reviewed, in a form that an admission policy can check. Each line has
// the object's revision at that time, a JSON pointer, and one of these:
//   =text  this value, with \n for a line break     #3  a list, map or long text of this size    +  something    -  nothing
//   ~      whatever it is, the manifest leaves it so     !a/b  the same, apart from these keys or entries
//   @7,3   generation 7, or scaled from 3 replicas

export interface Expectation {
  readonly location: Location;
  readonly sign: string;
}

/** CEL has no recursion, so the admission guard follows a pointer only this many steps. */
export const MAX_DEPTH = 14;
/** CEL has a cost limit, and annotations a size limit. Beyond these lines, `generation` still shows any change. */
const MAX_LINES = 500;
const MAX_TEXT_LENGTH = 4000;
const UNPRINTABLE = /[^\n\t -~\u00a0-\u2027\u202a-\ud7ff]/;

/** The count of the last revision that was applied to an object. */
export function revisionCountOf(object: AnyObject): number {
  return isAnnotated(object) ? Number.parseInt(annotationOf(object, MEMORY.revision) ?? '', 10) || 0 : 0;
}

/** The steps of a parsed pointer are all texts, so a list takes `"0"` for an index too. */
function pointedAt(object: unknown, location: Location): unknown {
  return location.reduce(
    (value, step) => (Array.isArray(value) ? value[Number(step)] : own(value, String(step))) ?? undefined,
    object,
  );
}

/** A step of a path as a step of a pointer: a list's entry goes by its index, or -1 if it is not there. */
function indexIn(parent: unknown, step: string | ItemKey): string | number {
  return typeof step === 'string' ? step : listAt(parent).findIndex((item) => hasKey(item, step));
}

function sizeOf(value: unknown): number | undefined {
  if (typeof value === 'string' || Array.isArray(value)) return [...value].length;
  return isObject(value) ? Object.values(value).filter((inner) => inner != null).length : undefined;
}

/** `named` are the fields that a manifest names, and `changed` those among them that it is meant to change. */
export function expectationsOf(
  object: AnyObject,
  named: readonly FieldPath[],
  changed: (path: FieldPath) => boolean,
): Expectation[] {
  const ordered = [...named.filter(changed), ...named.filter((path) => !changed(path))];
  return ordered.flatMap((path) => {
    const [location, keys]: [(string | number)[], Expectation[]] = [[], []];
    for (const step of path) {
      const list = pointedAt(object, location);
      const index = indexIn(list, step);
      // The manifest adds this entry. Expect the list's size, so that an entry that someone adds meanwhile shows.
      if (index === -1) return [...keys, { location, sign: list === undefined ? '-' : `#${sizeOf(list)}` }];
      location.push(index);
      const [key] = typeof step === 'string' ? [] : Object.keys(step);
      if (key !== undefined) keys.push(...describe(object, [...location, key]));
    }
    return [...keys, ...(changed(path) ? describe(object, location) : [{ location, sign: '~' }])];
  });
}

/** Expects that no one has run `kubectl apply` since, because Argo CD would drop the fields that it applied. */
export function lastApplyOf(object: AnyObject): Expectation[] {
  const text = annotationOf(object, LAST_APPLIED);
  const sign = text === undefined ? '-' : hasRedaction(text) ? '+' : `#${sizeOf(text)}`;
  return [{ location: ['metadata', 'annotations', LAST_APPLIED], sign }];
}

/**
 * Expects that a sync changes only these fields. An adoption would otherwise drop whatever kubectl has applied since.
 */
export function onlyChanging(object: AnyObject, changes: readonly { path: FieldPath }[]): Expectation[] {
  const inside = (paths: readonly FieldPath[]) => paths.map((path) => path.slice(1));
  const under = (value: unknown, location: Location, rests: readonly FieldPath[]): Expectation[] => {
    if (typeof value !== 'object' || value === null || rests.some(({ length }) => length === 0)) return [];
    const groups = [...groupBy(rests, ([step = '']) => indexIn(value, step))].filter(([step]) => step !== -1);
    return [
      { location, sign: `!${groups.map(([step]) => escapeStep(step)).join('/')}` },
      ...groups.flatMap(([step, group]) => under(pointedAt(value, [step]), [...location, step], inside(group))),
    ];
  };
  const paths = changes.map(({ path }) => path);
  const sections = Object.keys(object).filter((key) => key !== 'metadata' && key !== 'status');
  return sections
    .sort()
    .flatMap((key) => under(pointedAt(object, [key]), [key], inside(paths.filter(([top]) => top === key))));
}

function escapeStep(step: string | number): string {
  return String(step).replaceAll('~', '~0').replaceAll('/', '~1').replaceAll(' ', '~2');
}

function escapeText(value: unknown): string {
  return String(value).replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
}

export function describe(object: AnyObject, location: Location): Expectation[] {
  const value = pointedAt(object, location);
  if (value === undefined) return [{ location, sign: '-' }];
  if (typeof value === 'object') {
    const keys = Object.keys(value as object)
      .sort()
      .filter((key) => pointedAt(value, [key]) !== undefined);
    return [{ location, sign: `#${sizeOf(value)}` }, ...keys.flatMap((key) => describe(object, [...location, key]))];
  }
  const text = String(value);
  if (hasRedaction(text)) return [];
  const isPlain = text.length <= MAX_TEXT_LENGTH && !UNPRINTABLE.test(text) && !isLeftOut(text);
  if (isPlain) return [{ location, sign: `=${escapeText(text)}` }];
  // Even the length of a password must not be stored, so private text is only expected to exist.
  const isOpen = !isLeftOut(text) && secrecyAt(kindOf(object), location, text) === 'open';
  return [{ location, sign: isOpen ? `#${sizeOf(text)}` : '+' }];
}

/** The annotation, from what is expected of the object at each revision that it may have by the time of the sync. */
export function formatReviewed(byRevision: ReadonlyMap<number, readonly Expectation[]>): string {
  const pointerOf = (location: Location) => location.map((step) => `/${escapeStep(step)}`).join('');
  const lines = [...byRevision].flatMap(([count, expectations]) => {
    const usable = expectations.filter(
      ({ location }) => location.length <= MAX_DEPTH && /^[ -~]*$/.test(location.join('')),
    );
    return unique(usable.map(({ location, sign }) => `${count} ${pointerOf(location)} ${sign}\n`)).slice(0, MAX_LINES);
  });
  return lines.join('');
}

export function parseReviewed(text = ''): Map<number, Expectation[]> {
  const byRevision = new Map<number, Expectation[]>();
  for (const [, count, pointer = '', sign = ''] of text.matchAll(/^(\d+) \/(\S*) (.+)$/gm)) {
    addToGroup(byRevision, Number(count), { location: stepsOf(pointer), sign });
  }
  return byRevision;
}

/** The expectations for the revision that the live object has. */
export function expectedOf(live: AnyObject, reviewed: string | undefined): Expectation[] | undefined {
  return parseReviewed(reviewed).get(revisionCountOf(live));
}

/**
 * Whether an expectation holds, as the admission guard would judge it. `next` is the object with the manifest applied.
 */
export function isMet({ location, sign }: Expectation, live: AnyObject, next: AnyObject): boolean {
  const [value, text] = [pointedAt(live, location), sign.slice(1)];
  if (sign === '~') return equal(value, pointedAt(next, location));
  // Only the API server knows what a sync would drop.
  if (sign.startsWith('!')) return true;
  if (sign === '+') return value !== undefined;
  if (sign === '-' || value === undefined) return sign === '-' && value === undefined;
  if (sign.startsWith('#')) return String(sizeOf(value)) === text;
  if (sign.startsWith('=')) return typeof value !== 'object' && escapeText(value) === text;
  const [generation, replicas] = text.split(',');
  return (
    String(value) === generation || (replicas !== '' && String(pointedAt(live, ['spec', 'replicas'])) !== replicas)
  );
}

/** The expectations over which the admission guard would refuse a manifest. Undefined if the live revision has none. */
export function unmetBy(live: AnyObject, next: AnyObject, reviewed: string | undefined): Expectation[] | undefined {
  return expectedOf(live, reviewed)?.filter((expectation) => !isMet(expectation, live, next));
}

/** Whether this state of the object is older than the one that was reviewed. */
export function isBefore(live: AnyObject, reviewed: string | undefined): boolean {
  const byRevision = parseReviewed(reviewed);
  const seen = byRevision.get(revisionCountOf(live))?.find(({ sign }) => sign.startsWith('@'));
  if (seen) return (live.metadata.generation ?? 0) < Number.parseInt(seen.sign.slice(1), 10);
  return byRevision.size > 0 && revisionCountOf(live) < Math.min(...byRevision.keys());
}

/** Whether a pending manifest was reviewed to change this field from the value that the live object has. */
export function isAsReviewed(live: AnyObject, path: FieldPath, reviewed: string | undefined): boolean {
  const expectations = expectedOf(live, reviewed) ?? [];
  return expectationsOf(live, [path], () => true).every((own) => isAmong(own, expectations));
}

function isAmong({ location, sign }: Expectation, expectations: readonly Expectation[]): boolean {
  const fits = (other: Expectation) => other.sign === sign || (other.sign === '+' && sign.startsWith('='));
  return expectations.some((other) => fits(other) && String(other.location) === String(location));
}

/** Whether a manifest was reviewed to leave this field unchanged. */
export function isLeftAlone(live: AnyObject, path: FieldPath, expectations: readonly Expectation[]): boolean {
  const own = expectationsOf(live, [path], () => false).at(-1);
  return own?.sign === '~' && isAmong(own, expectations);
}
