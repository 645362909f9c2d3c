import { isObject, mapValues } from '../base/json.js';
import { isSpeltOut } from './credentials.js';
import type { FieldPlace } from './field-path.js';
import { LEFT_OUT } from './left-out.js';
import { concealed, type Secrecy, scalarsIn, withoutOldText } from './private-text.js';
import type { PublicTexts } from './redact.js';

/** Maps each text that a policy has written to its passages that were copied from private text. Most have none. */
export type WrittenTexts = Map<string, readonly string[]>;

/** Decides which texts of one object may be stored and shown: only those that are known to be harmless. */
export class Discretion {
  constructor(
    private readonly kind: string,
    private readonly publicTexts: PublicTexts,
    private readonly written: Pick<WrittenTexts, 'get'>,
  ) {}

  /** For an undo: old values from the record may be shown, but those recovered from Git's history stay hidden. */
  restoring(recorded: readonly string[], recovered: readonly string[]): Discretion {
    const get = (text: string) => (recorded.includes(text) ? [] : recovered.includes(text) ? [text] : undefined);
    return new Discretion(this.kind, this.publicTexts, { get: (text) => get(text) ?? this.written.get(text) });
  }

  /**
   * The passages of a text that must stay hidden: those a policy has copied from private text, or all of it if it is
   * free text that no policy wrote.
   */
  privatePartsOf(text: string, secrecy: Secrecy): readonly string[] {
    const parts = this.written.get(text) ?? (secrecy === 'open' ? [] : [text]);
    return parts.length > 0 && this.isPublic(text) ? [] : parts;
  }

  /** A field's new value as it may be shown, with `LEFT_OUT` for each text that has a hidden passage. */
  ofNew<T>(place: FieldPlace, value: T): T {
    return concealed(this.kind, place, value, (text, secrecy) => this.privatePartsOf(text, secrecy).length > 0);
  }

  /** Whether a map's key, or a list entry's name, has private text in it that a policy has copied there. */
  isCopied(key: string): boolean {
    return this.privatePartsOf(key, 'open').length > 0;
  }

  /** A path as it may be shown, with `LEFT_OUT` for each key that was copied from private text. */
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

  /** A field's old value as it may be shown: without free text, unless the new value, `shown`, has it too. */
  ofOld<T>(place: FieldPlace, value: T, shown?: unknown): T {
    const isKnown = (text: string) => this.isPublic(text) || scalarsIn(shown).includes(text);
    return withoutOldText(this.kind, place, value, isKnown);
  }

  private isPublic(text: string): boolean {
    return isSpeltOut([text], this.publicTexts());
  }
}
