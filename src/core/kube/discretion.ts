import { isObject, mapValues } from '../base/json.js';
import { isSpeltOut } from './credentials.js';
import type { FieldPlace } from './field-path.js';
import { LEFT_OUT } from './left-out.js';
import { concealed, type Secrecy, scalarsIn, withoutOldText } from './private-text.js';
import type { PublicTexts } from './redact.js';

/** Each text that policies have written, with its passages that are private text of the state. Most have none. */
export type WrittenTexts = Map<string, readonly string[]>;

/** Decides which texts of one object may be stored and shown. A text has to be known to be harmless for that. */
export class Discretion {
  constructor(
    private readonly kind: string,
    private readonly publicTexts: PublicTexts,
    private readonly written: Pick<WrittenTexts, 'get'>,
  ) {}

  /** For an undo, which writes old values again: those that the record has, and those that it has left out. */
  restoring(recorded: readonly string[], recovered: readonly string[]): Discretion {
    const get = (text: string) => (recorded.includes(text) ? [] : recovered.includes(text) ? [text] : undefined);
    return new Discretion(this.kind, this.publicTexts, { get: (text) => get(text) ?? this.written.get(text) });
  }

  /** The passages of a text in a corrected field that are the cluster's: private text that a policy has copied, or free text that is carried along. */
  privatePartsOf(text: string, secrecy: Secrecy): readonly string[] {
    const parts = this.written.get(text) ?? (secrecy === 'open' ? [] : [text]);
    return parts.length > 0 && this.isPublic(text) ? [] : parts;
  }

  /** What a field is to become, without the cluster's text. */
  ofNew<T>(place: FieldPlace, value: T): T {
    return concealed(this.kind, place, value, (text, secrecy) => this.privatePartsOf(text, secrecy).length > 0);
  }

  /** Whether a policy has made a map's key, or an entry's name, of private text. */
  isCopied(key: string): boolean {
    return this.privatePartsOf(key, 'open').length > 0;
  }

  /** A path as it may be shown. */
  ofPath<T extends FieldPlace>(path: T): T {
    const shown = (step: unknown): unknown => {
      if (isObject(step)) return mapValues(step, shown);
      return typeof step === 'string' && this.isCopied(step) ? LEFT_OUT : step;
    };
    return path.map(shown) as unknown as T;
  }

  withoutCopiedKeys(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.withoutCopiedKeys(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [this.isCopied(key) ? LEFT_OUT : key, this.withoutCopiedKeys(inner)]),
    );
  }

  /** What a field was, without free text. What `shown` has of it has stayed, and is no secret. */
  ofOld<T>(place: FieldPlace, value: T, shown?: unknown): T {
    const isKnown = (text: string) => this.isPublic(text) || scalarsIn(shown).includes(text);
    return withoutOldText(this.kind, place, value, isKnown);
  }

  private isPublic(text: string): boolean {
    return isSpeltOut([text], this.publicTexts());
  }
}
