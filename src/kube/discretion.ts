import { isSpeltOut } from './credentials.js';
import type { Place } from './path-pattern.js';
import { concealed, type Secrecy, withoutOldText } from './private-text.js';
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

  /** The passages of a text in a corrected field that are the cluster's private text, and not a policy's own words. */
  privatePartsOf(text: string, secrecy: Secrecy): readonly string[] {
    const parts = this.written.get(text) ?? (secrecy === 'private' ? [text] : []);
    return parts.length > 0 && this.isPublic(text) ? [] : parts;
  }

  /** What a field is to become, without private text. */
  ofNew<T>(place: Place, value: T): T {
    return concealed(this.kind, place, value, (text, secrecy) => this.privatePartsOf(text, secrecy).length > 0);
  }

  /** What a field was, without free text. What `shown` has of it has stayed, and is no secret. */
  ofOld<T>(place: Place, value: T, shown?: unknown): T {
    const isKnown = (text: string) =>
      this.isPublic(text) || JSON.stringify(shown ?? null).includes(JSON.stringify(text));
    return withoutOldText(this.kind, place, value, isKnown);
  }

  private isPublic(text: string): boolean {
    return isSpeltOut([text], this.publicTexts());
  }
}
