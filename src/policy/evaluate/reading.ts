import { hasOnlyWordsOf, QuoteFinder } from '../../core/base/quotes.js';
import { withoutFreeText } from '../../core/kube/free-text.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf } from '../../core/kube/kinds.js';
import { isTrivial, MAX_TRIVIAL_LENGTH } from '../../core/kube/private-text.js';

/** The private text that a policy has read while it ran on one object. Finds copies of it in what the policy writes. */
export class Reading {
  private readonly texts = new Set<string>();
  private readonly objects = new Set<AnyObject>();
  private finder?: QuoteFinder;

  constructor(private readonly publicTextsOf: (object: AnyObject) => readonly string[]) {}

  add(text: string, from: AnyObject): this {
    if (!this.texts.has(text)) this.finder = undefined;
    this.texts.add(text);
    this.objects.add(from);
    return this;
  }

  quotesIn(text: string): string[] {
    this.finder ??= new QuoteFinder(this.texts, MAX_TRIVIAL_LENGTH + 1);
    const quotes = this.finder.quotesIn(text).filter((quote) => !isTrivial(quote));
    if (quotes.length === 0) return quotes;
    // A passage is no secret if its words are public anyway: in the object's names and labels, or in the policy's file.
    const known = [...this.objects]
      .flatMap((object) => [structureOf(object), ...this.publicTextsOf(object)])
      .map((text) => text.toLowerCase());
    return quotes.filter((quote) => !hasOnlyWordsOf(quote.toLowerCase(), known));
  }
}

/** An object without its free text, as JSON. Any snapshot has this much, so it is public. */
function structureOf(object: AnyObject): string {
  return JSON.stringify(withoutFreeText(BUILT_IN_KINDS.has(kindOf(object)) ? object : object.metadata, 'typed'));
}
