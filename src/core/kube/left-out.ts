import { digest, equal, isObject, own } from '../base/json.js';

const START = '<left out by trueup';

/** Stands for a text that is not stored or shown. */
export const LEFT_OUT = `${START}>`;

/** What a mark in a snapshot may say about its text, as in `<left out by trueup: private not:1f0c9a7e>`. */
export const NOTE = {
  /** A field with the text is changed, and the text is neither trivial nor in Git. See `private-text.ts`. */
  free: 'free',
  private: 'private',
  /** A policy reads it, and the snapshot was taken without a key. */
  noKey: 'no-key',
  /** The text follows. */
  encrypted: 'encrypted:',
  /** A number follows. While a snapshot is being made, each mark is one of a kind, so that its value can be found. */
  serial: '#',
} as const;

type Mark = `${typeof START}${string}`;

export function isLeftOut(value: unknown): value is Mark {
  return typeof value === 'string' && value.startsWith(START);
}

export function markWith(notes: readonly string[]): string {
  return notes.length > 0 ? `${START}: ${notes.join(' ')}>` : LEFT_OUT;
}

export function notesOn(mark: string): string[] {
  return mark.slice(START.length, -1).split(' ').slice(1);
}

/** Whether the snapshot knows that a mark stands for free text, which is not there for want of consent. */
export function isWithheld(mark: string): boolean {
  return notesOn(mark).some((note) => note === NOTE.free || note === NOTE.private);
}

/** The note that the text is not this one, which a policy writes in its place. It says nothing else of the old text. */
export function unlike(written: string): string {
  return `not:${digest(written, 8)}`;
}

export function withoutSerial(mark: string): string {
  return markWith(notesOn(mark).filter((note) => !note.startsWith(NOTE.serial)));
}

export function marksIn(value: unknown): string[] {
  if (isLeftOut(value)) return [value];
  return isObject(value) || Array.isArray(value) ? Object.values(value).flatMap(marksIn) : [];
}

/** Whether a value is one that the record has, as far as that tells: a mark in the record stands for any text. */
export function fitsRecorded(actual: unknown, recorded: unknown): boolean {
  if (isLeftOut(recorded)) return typeof actual === 'string' || typeof actual === 'number';
  if (Array.isArray(recorded) && Array.isArray(actual))
    return recorded.length === actual.length && recorded.every((item, i) => fitsRecorded(actual[i], item));
  if (!isObject(recorded) || !isObject(actual)) return equal(actual, recorded);
  return Object.keys({ ...actual, ...recorded }).every((key) => fitsRecorded(own(actual, key), own(recorded, key)));
}
