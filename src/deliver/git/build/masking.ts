import { hasOnlyWordsOf, QuoteFinder, withoutQuotes } from '../../../core/base/quotes.js';
import { isTrivial, MAX_TRIVIAL_LENGTH, secrecyAt } from '../../../core/kube/private-text.js';
import { readDocument } from '../../../core/yaml/documents.js';
import { textAt, valueAt, walk } from '../../../core/yaml/location.js';
import { parseDocuments } from '../repository/tree.js';

const MASK = '<a value>';
/** An error and a sentence in a value share a few words by chance, so only an overlap of this length is masked. */
const SENTENCE_PART_LENGTH = 12;
const QUOTED = /(?<=(["'`]))[^"'`\\\s]{2,}(?=\\?\1)/g;
/** A number as Go may print it: `48151623`, `4.8151623e+07` or `48,151,623`. */
const NUMBER = /\d[\d.,]{3,}\d/g;

/**
 * A program may quote any part of a value in its complaint, and any value may be a password. `known` are texts whose
 * words are no secret, such as a chart's templates.
 */
export function masked(message: string, values: readonly string[], known: readonly string[] = []): string {
  const secrets = values.filter((value) => !isTrivial(value));
  const forms = secrets.flatMap((value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    Buffer.from(value).toString('base64'),
  ]);
  const words = forms.flatMap((form) => (/\s/.test(form) ? form.split(/\s+/).filter(isNoProse) : form));
  const parts = [
    ...new QuoteFinder(words, MAX_TRIVIAL_LENGTH + 1).quotesIn(message),
    ...new QuoteFinder(forms, SENTENCE_PART_LENGTH).quotesIn(message),
  ];
  // A parser's error quotes the piece of text that it could not read, however short that is.
  const pieces = (message.match(QUOTED) ?? []).filter((piece) => secrets.some((value) => value.includes(piece)));
  const numbers = new Set(secrets.filter((value) => Number.isFinite(Number(value))).map(leadingDigitsOf));
  const quotes = [
    ...forms.filter((form) => message.includes(form)),
    ...parts.filter((part) => !hasOnlyWordsOf(part, known)),
    ...pieces,
    ...(message.match(NUMBER) ?? []).filter((number) => numbers.has(leadingDigitsOf(number))),
  ];
  return withoutQuotes(message, quotes, MASK);
}

function isNoProse(word: string): boolean {
  return !/^[A-Z]?[a-z]+[.,:;]?$/.test(word);
}

/** A number's leading digits, which are all that is left when Go prints a long number as a float. */
function leadingDigitsOf(number: string): string {
  return number
    .replace(/\D/g, '')
    .slice(0, 12)
    .replace(/^0+|0+$/g, '');
}

/** The texts and numbers in a value. Numbers count, since YAML reads a password of digits as one. */
export function quotableIn(value: unknown): string[] {
  return [...walk(value)].flatMap(([, leaf]) => (['string', 'number'].includes(typeof leaf) ? String(leaf) : []));
}

/** What the files of a Kustomize build put into Secrets, Helm values and the places of private text. */
export function secretsIn(files: Iterable<Buffer>): string[] {
  return [...files].flatMap(parseDocuments).flatMap(secretsInDocument);
}

function secretsInDocument(document: unknown): string[] {
  return [...walk(document)].flatMap(([location, value]) => {
    const key = location.at(-1);
    if (key === 'literals') return quotableIn(value).map((literal) => literal.slice(literal.indexOf('=') + 1));
    if (key === 'stringData' || key === 'valuesInline') return quotableIn(value);
    if (key === 'patch' && typeof value === 'string') return secretsInDocument(readDocument(value));
    if (textAt(value, 'kind') === 'Secret') return quotableIn(valueAt(value, ['data']));
    const isPrivate = ['string', 'number'].includes(typeof value) && secrecyAt('Pod', location, 'a-word') === 'private';
    return isPrivate ? String(value) : [];
  });
}
