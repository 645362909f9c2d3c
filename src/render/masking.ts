import { documentsIn } from '../repository/tree.js';
import { readDocument } from '../yaml/documents.js';
import { textAt, textsIn, valueAt, walk } from '../yaml/location.js';

const MIN_MASKED_LENGTH = 6;

/** A program may quote a value in its complaint, and any value may be a password. */
export function masked(message: string, values: readonly string[]): string {
  const mayBeSecret = values.filter((value) => value.length >= MIN_MASKED_LENGTH).sort((a, b) => b.length - a.length);
  const forms = mayBeSecret.flatMap((value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    Buffer.from(value).toString('base64'),
  ]);
  return forms.reduce((text, value) => text.replaceAll(value, '<a value>'), message);
}

/** What the files of a Kustomize build put into Secrets and Helm values. */
export function secretsIn(files: Iterable<Buffer>): string[] {
  return [...files].flatMap(documentsIn).flatMap(secretsInDocument);
}

function secretsInDocument(document: unknown): string[] {
  return [...walk(document)].flatMap(([location, value]) => {
    const key = location.at(-1);
    if (key === 'literals') return textsIn(value).map((literal) => literal.slice(literal.indexOf('=') + 1));
    if (key === 'stringData' || key === 'valuesInline') return textsIn(value);
    if (key === 'patch' && typeof value === 'string') return secretsInDocument(readDocument(value));
    if (/^\/(stringData|data)\b/.test(textAt(value, 'path') ?? '')) return textsIn(valueAt(value, ['value']));
    return textAt(value, 'kind') === 'Secret' ? textsIn(valueAt(value, ['data'])) : [];
  });
}
