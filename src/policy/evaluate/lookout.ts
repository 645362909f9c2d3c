import { NotInSnapshot, type Omissions } from '../../cluster/store/omissions.js';
import type { Store } from '../../cluster/store/store.js';
import { getOrCreate } from '../../core/base/collections.js';
import { clone, isObject, own } from '../../core/base/json.js';
import { withoutQuotes } from '../../core/base/quotes.js';
import { type Difference, diffObjects } from '../../core/kube/diff.js';
import type { WrittenTexts } from '../../core/kube/discretion.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isLeftOut, LEFT_OUT, marksIn } from '../../core/kube/left-out.js';
import { scalarsIn, secrecyZoneOf, textOf } from '../../core/kube/private-text.js';
import { keysIn } from '../../core/yaml/location.js';
import { Reading } from './reading.js';
import { unveiled, veiled, type Watched, watchedIn } from './veil.js';

const watchedByObject = new WeakMap<AnyObject, Watched | false>();

/**
 * Watches what one policy reads. It stops the policy from acting on anything that a snapshot leaves out, and notes the
 * private text that it reads, so that copies of that text can be told from the policy's own words.
 */
export class Lookout {
  /** The first thing that the snapshot lacked. It is kept here, since the policy may catch the error. */
  private gap?: NotInSnapshot;
  private reading?: Reading;
  private depth = 0;
  /** Set while trueup, and not the policy, reads a draft: each private text that it meets, with its object. */
  private passed?: Map<string, AnyObject>;
  /** While a snapshot is taken: a hidden value was revealed to the policy, so it will be run again with that value. */
  private isProvisional = false;
  private readonly views = new WeakMap<AnyObject, AnyObject>();

  constructor(
    readonly store: Store,
    private readonly written: WrittenTexts,
  ) {}

  /** A frozen form of an object for the policy to read, in which reads of hidden and private texts are noticed. */
  viewOf<T extends AnyObject>(object: T): T {
    return this.watchedIn(object) ? (getOrCreate(this.views, object, () => this.veil(object, true)) as T) : object;
  }

  /** As `viewOf`, but a copy that the policy may edit. */
  draftOf<T extends AnyObject>(object: T): T {
    return this.veil(object, false);
  }

  /** A plain copy of a view or a draft. Making it does not count as the policy reading anything. */
  plain<T>(object: T): T {
    return this.unread(() => unveiled(object));
  }

  /** Runs the policy's own code, and removes from its errors any private text that it has read. */
  visit<T>(step: () => T): T {
    // `context.corrected` runs the policy inside its own check, so visits nest. Only the outermost starts afresh.
    if (this.depth++ === 0) this.reading = undefined;
    try {
      return step();
    } catch (error) {
      if (!(error instanceof Error)) throw new Error(this.said(error));
      const message = this.said(error.message);
      throw message === error.message ? error : Object.assign(error, { message });
    } finally {
      this.depth--;
    }
  }

  /** A policy's message, with `LEFT_OUT` in place of any private text that the policy has just read. */
  said(message: unknown): string {
    const text = String(message);
    return this.reading ? withoutQuotes(text, this.reading.quotesIn(text), LEFT_OUT) : text;
  }

  differencesOf(base: AnyObject, draft: AnyObject): Difference[] {
    return this.unread((passed) =>
      diffObjects(base, draft).map((difference) => {
        const [to, old] = [unveiled(difference.to), new Set(scalarsIn(difference.from))];
        for (const text of scalarsIn(to)) {
          if (isLeftOut(text)) this.carry(text, old.has(text));
          else if (!old.has(text)) getOrCreate(this.written, text, () => this.quotesIn(text, passed.get(text)));
        }
        if (this.reading) this.traceKeys(base, difference.path, to);
        if (this.store.omissions) this.replace(difference.from, to);
        return { ...difference, to };
      }),
    );
  }

  /** Counts these values as read by the policy, since trueup reads them on its behalf. */
  needs(values: unknown): void {
    if (this.store.omissions) for (const mark of marksIn(values)) this.reveal(mark);
  }

  ask<T>(question: (omissions: Omissions) => T): T | undefined {
    try {
      return this.store.omissions && question(this.store.omissions);
    } catch (error) {
      if (error instanceof NotInSnapshot) this.gap ??= error;
      throw error;
    }
  }

  /** Runs a step, and gives the first thing that the snapshot lacked. An error that follows from it is dropped. */
  gapIn(step: () => void): NotInSnapshot | undefined {
    this.gap = undefined;
    try {
      step();
    } catch (error) {
      if (!this.gap) throw error;
    }
    return this.gap;
  }

  /** Runs a step in which trueup reads a draft. That does not count as the policy reading, and reveals no mark. */
  private unread<T>(step: (passed: ReadonlyMap<string, AnyObject>) => T): T {
    this.passed = new Map();
    try {
      return step(this.passed);
    } finally {
      this.passed = undefined;
    }
  }

  private watchedIn(object: AnyObject): Watched | false {
    const hasMarks = this.store.omissions !== undefined;
    return getOrCreate(
      watchedByObject,
      object,
      () => watchedIn(object, secrecyZoneOf(kindOf(object)), hasMarks) ?? false,
    );
  }

  private veil<T extends AnyObject>(object: T, isFrozen: boolean): T {
    const watched = this.watchedIn(object);
    if (!watched) return isFrozen ? object : clone(object);
    const getterFor = (text: string) => {
      let revealed: unknown;
      return () => {
        if (!this.store.omissions || !isLeftOut(text)) return this.read(text, object);
        if (this.passed) return text;
        revealed ??= veil(this.reveal(text));
        return revealed;
      };
    };
    const veil = (value: unknown): unknown =>
      typeof value === 'object' && value
        ? veiled(value, watchedIn(value, 'structure', true), getterFor, isFrozen)
        : value;
    return veiled(object, watched, getterFor, isFrozen);
  }

  private read(text: string, from: AnyObject): string {
    if (this.passed) this.passed.set(text, from);
    else this.reading = (this.reading ?? this.newReading()).add(text, from);
    return text;
  }

  private reveal(mark: string): unknown {
    const value = this.ask((omissions) => omissions.reveal(mark));
    this.isProvisional = true;
    return value;
  }

  /** The private passages in a written text. A policy may also have moved it there unread, inside a list or a map. */
  private quotesIn(text: string, movedFrom: AnyObject | undefined): readonly string[] {
    return (movedFrom ? this.newReading().add(text, movedFrom) : this.reading)?.quotesIn(text) ?? [];
  }

  /** Notes the map keys that the policy has made from private text, unless the object had them already. */
  private traceKeys(base: AnyObject, path: FieldPath, to: unknown): void {
    for (const key of [...path.filter((step) => typeof step === 'string'), ...keysIn(to)]) {
      const quotes = this.quotesIn(key, undefined);
      if (quotes.length > 0 && !keysIn(base).includes(key)) this.written.set(key, quotes);
    }
  }

  private newReading(): Reading {
    return new Reading((object) => this.store.options.publicTextsOf?.(object) ?? []);
  }

  private carry(mark: string, wasThere: boolean): void {
    const value = wasThere ? this.ask((omissions) => omissions.onKeep(mark)) : this.reveal(mark);
    for (const inner of marksIn(value)) this.carry(inner, wasThere);
  }

  /**
   * Tells the snapshot about each mark that the policy overwrites, which does not count as reading it. The snapshot may
   * note that the old text differs from the new, so a new text that was copied from private text needs the old one
   * read.
   */
  private replace(from: unknown, to: unknown): void {
    if (this.isProvisional || from === to) return;
    if (Array.isArray(from)) for (const [i, item] of from.entries()) this.replace(item, Array.isArray(to) && to[i]);
    else if (isObject(from)) for (const key of Object.keys(from)) this.replace(from[key], own(to, key));
    else if (isLeftOut(from)) {
      const text = isLeftOut(to) ? undefined : textOf(to);
      if (text !== undefined && this.written.get(text)?.length) this.reveal(from);
      // Only a text that the policy wrote is compared. One that has just moved in its list shows that the list changed.
      else
        this.replace(
          this.ask((omissions) => omissions.onReplace(from, this.written.has(text ?? '') ? text : undefined)),
          to,
        );
    }
  }
}
