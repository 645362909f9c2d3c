import { digest, equal, isObject, own } from '../base/json.js';

const START = '<left out by trueup';

/** A mark: the placeholder for a text that a snapshot, record or plan must not hold. */
export const LEFT_OUT = `${START}>`;

/** The notes that a mark in a snapshot may carry about its text, as in `<left out by trueup: private not:1f0c9a7e>`. */
export const NOTE = {
  /** These two give the text's `Secrecy`. They are noted when a policy changes the field that has the text. */
  free: 'free',
  private: 'private',
  /** A policy reads the text, but the snapshot was taken without a key to encrypt it. */
  noKey: 'no-key',
  /** The encrypted text follows this prefix. */
  encrypted: 'encrypted:',
  /** A number follows this prefix. While a snapshot is taken, it tells which text each mark stands for. */
  serial: '#',
} as const;

type LeftOutMark = `${typeof START}${string}`;

export function isLeftOut(value: unknown): value is LeftOutMark {
  return typeof value === 'string' && value.startsWith(START);
}

export function markWith(notes: readonly string[]): string {
  return notes.length > 0 ? `${START}: ${notes.join(' ')}>` : LEFT_OUT;
}

export function notesOn(mark: string): string[] {
  return mark.slice(START.length, -1).split(' ').slice(1);
}

/** Whether a mark's text was withheld on purpose, as free or private, and not just left out because nothing used it. */
export function isWithheld(mark: string): boolean {
  return notesOn(mark).some((note) => note === NOTE.free || note === NOTE.private);
}

/** The note "the hidden text is not `written`". It tells a run on the snapshot that writing this is a change. */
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

/** Whether a value equals one from the record, in which a mark matches any text or number. */
export function fitsRecorded(actual: unknown, recorded: unknown): boolean {
  if (isLeftOut(recorded)) return typeof actual === 'string' || typeof actual === 'number';
  if (Array.isArray(recorded) && Array.isArray(actual))
    return recorded.length === actual.length && recorded.every((item, i) => fitsRecorded(actual[i], item));
  if (!isObject(recorded) || !isObject(actual)) return equal(actual, recorded);
  return Object.keys({ ...actual, ...recorded }).every((key) => fitsRecorded(own(actual, key), own(recorded, key)));
}
