import { memoized } from '../base/collections.js';
import { isObject, mapValues } from '../base/json.js';
import { REDACTED } from './annotations.js';
import type { FieldPlace } from './field-path.js';
import { FREE_SECTIONS, isOpenAnnotation, STRUCTURAL_SECTIONS, STRUCTURAL_TEXT } from './free-text.js';
import { BUILT_IN_KINDS } from './kinds.js';
import { isLeftOut, LEFT_OUT } from './left-out.js';

// A password can look like any other word, so a text is judged by the field that it is in. Its content counts only when
// it is too plain to be a password, such as `true` or `512Mi`.

/**
 * How secret a text is.
 * - `open`: structure such as a name, or a trivial value. It may be stored and shown.
 * - `free`: any other text. When a policy replaces it, the old value is never stored or shown.
 * - `private`: free text where passwords are common, or of several words. Even if a policy reads it, it is encrypted.
 */
export type Secrecy = 'open' | 'free' | 'private';

/**
 * The part of an object that a text is in. `body` is a custom resource's own fields, and `named` the labels, selectors
 * and references among those.
 */
export type SecrecyZone = 'structure' | 'typed' | 'annotations' | 'free' | 'private' | 'probe' | 'body' | 'named';

export const MAX_TRIVIAL_LENGTH = 4;
const MAX_TRIVIAL_NUMBER = 99_999;

const AMOUNT = String.raw`-?\d{1,5}(\.\d{1,3})?([KMGTkmg]i?[Bb]?|ms|min|[shd%])?`;
const CHOICE =
  'false|enabled|disabled|always|never|default|trace|debug|notice|warning|error|fatal|retain|delete|recycle';
const VERSION = String.raw`v?\d{1,3}(\.\d{1,3}){1,2}`;
const SCHEDULE = String.raw`([\d*,/-]{1,9} ){4,5}[\d*,/-]{1,9}`;
const PLAIN = String.raw`.{0,${MAX_TRIVIAL_LENGTH}}|${AMOUNT}|${CHOICE}|${VERSION}|\$\(\w+\)`;
const TRIVIAL = new RegExp(`^(${PLAIN}|${SCHEDULE}|--[a-z][a-z_-]*(=(${PLAIN}))?|${REDACTED})$`, 'is');

const PRIVATE_SECTION = /^(data|binaryData|stringData|value|args|command)$/;
const PRIVATE_IN_BODY = /^(args|command)$|(Args|Command)$/;
const PROBE = /Probe$|^httpGet$/;
const VARIABLES_IN_BODY = /^env(s|Vars|ironment)?$|Env(s|Vars|ironment)?$/;
const NAMED_SECTION = /(labels|selector|affinity|tolerations|securityContext)$/i;
const REFERENCE = /Refs?$/;
const NAMED_TEXT = /(image|version|tag|repository|registry|class|size|namespaces?|subPath)$/i;
const CHOICE_KEY =
  /(role|mode|type|kind|policy|policies|strategy|level|format|action|method|medium|engine|protocol|zone|region)s?$/i;
const AMOUNT_KEY = /(seconds|millis|bytes|timeout|interval|limit|count|connections)$|[._-]ms$/i;
/** Annotations in which KubeBlocks and Reloader keep settings. They hold no secret, and built-in rules read them. */
const PROGRAM_ANNOTATION = /^config\.kubeblocks\.io\/revision-reconcile-phase-|reloader\.stakater\.com\//;

/** Cached, since it runs for every key of every object that a policy gets. */
const underTyped = memoized((key: string) => judgeKey('typed', key));

/** Whether a text is too plain to be a secret: a switch, an amount, a version, a bare flag, or very short. */
export function isTrivial(text: string): boolean {
  return text.length < 80 && TRIVIAL.test(text);
}

/** Whether a key holds annotations: `annotations` itself, or an operator's field such as `podAnnotations`. */
export function isAnnotations(key: unknown): boolean {
  return typeof key === 'string' && /annotations$/i.test(key);
}

export function secrecyZoneOf(kind: string): SecrecyZone {
  return BUILT_IN_KINDS.has(kind) ? 'typed' : 'body';
}

/** The zone of the value under a key of a map. The entries of a list stay in the zone of the list. */
export function secrecyZoneUnder(zone: SecrecyZone, key: string): SecrecyZone {
  return zone === 'typed' ? underTyped(key) : judgeKey(zone, key);
}

function judgeKey(zone: SecrecyZone, key: string): SecrecyZone {
  switch (zone) {
    case 'typed':
      if (key === 'annotations') return 'annotations';
      if (FREE_SECTIONS.has(key)) return PRIVATE_SECTION.test(key) ? 'private' : 'free';
      return STRUCTURAL_SECTIONS.has(key) ? 'structure' : PROBE.test(key) ? 'probe' : 'typed';
    case 'annotations':
      return isOpenAnnotation(key) || PROGRAM_ANNOTATION.test(key) ? 'structure' : 'free';
    case 'probe':
      return key === 'valueFrom' ? 'structure' : 'probe';
    case 'body':
    case 'named':
      if (key === 'metadata') return 'typed';
      if (isAnnotations(key)) return 'annotations';
      if (PRIVATE_IN_BODY.test(key)) return 'private';
      if (PROBE.test(key) || VARIABLES_IN_BODY.test(key)) return 'probe';
      if (REFERENCE.test(key)) return 'named';
      return NAMED_SECTION.test(key) || (STRUCTURAL_SECTIONS.has(key) && key !== 'secret') ? 'named' : zone;
    default:
      return zone;
  }
}

function isPrivateIn(zone: SecrecyZone, text: string): boolean {
  return zone === 'private' || zone === 'probe' || (zone !== 'structure' && /\S\s+\S/.test(text));
}

/** Whether `secrecyIn` gives `private`. A cheap test comes first, since most texts are not private. */
export function isPrivate(zone: SecrecyZone, key: string, text: string): boolean {
  return isPrivateIn(zone, text) && secrecyIn(zone, key, text) === 'private';
}

/** The secrecy of a text, given its zone and the nearest map key above it. */
function secrecyIn(zone: SecrecyZone, key: string, text: string): Secrecy {
  const isStructure = zone === 'structure' || (zone === 'typed' && STRUCTURAL_TEXT.test(key));
  if (isStructure || (zone === 'probe' && /^(name|port|scheme)$/.test(key)) || isTrivial(text)) return 'open';
  if (AMOUNT_KEY.test(key) && /^\d+$/.test(text) && zone !== 'private') return 'open';
  if (isPrivateIn(zone, text)) return 'private';
  const isNamed = zone === 'body' && [STRUCTURAL_TEXT, NAMED_TEXT, CHOICE_KEY].some((form) => form.test(key));
  return isNamed || zone === 'named' ? 'open' : 'free';
}

/** The secrecy of one value. In a custom resource a long number counts as text: it may be an unquoted password. */
export function secrecyAt(kind: string, place: FieldPlace, value: unknown): Secrecy {
  const text = textOf(value);
  if (text === undefined) return 'open';
  const keys = place.filter((step) => typeof step === 'string');
  const zone = keys.reduce(secrecyZoneUnder, secrecyZoneOf(kind));
  if (typeof value === 'number' && (zone === 'typed' || secrecyZoneOf(kind) === 'typed')) return 'open';
  return secrecyIn(zone, keys.at(-1) ?? '', text);
}

/** A string or a long whole number, as text. Undefined for any other value, which is never a secret. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  return Number.isInteger(value) && Math.abs(value as number) > MAX_TRIVIAL_NUMBER ? String(value) : undefined;
}

/** Every string and long number inside a value, as text. */
export function scalarsIn(value: unknown): string[] {
  if (isObject(value) || Array.isArray(value)) return Object.values(value).flatMap(scalarsIn);
  const text = textOf(value);
  return text === undefined ? [] : [text];
}

/** A copy of a value with a plain `LEFT_OUT` in place of each mark, and of each text for which `isHidden` is true. */
export function concealed<T>(
  kind: string,
  place: FieldPlace,
  value: T,
  isHidden: (text: string, secrecy: Secrecy) => boolean,
): T {
  const text = textOf(value);
  if (text !== undefined)
    return isLeftOut(value) || isHidden(text, secrecyAt(kind, place, value)) ? (LEFT_OUT as T) : value;
  if (Array.isArray(value)) return value.map((item) => concealed(kind, place, item, isHidden)) as T;
  if (!isObject(value)) return value;
  return mapValues(value, (inner, key) => concealed(kind, [...place, key], inner, isHidden)) as T;
}

/** A field's old value as it may be stored: with `LEFT_OUT` for each free text that is not known anyway. */
export function withoutOldText<T>(kind: string, place: FieldPlace, value: T, isKnown: (text: string) => boolean): T {
  return concealed(kind, place, value, (text, secrecy) => secrecy !== 'open' && !isKnown(text));
}
