import { equal, own } from '../../../core/base/json.js';
import { readDocument, splitDocuments } from '../../../core/yaml/documents.js';
import { editable, editYaml } from '../../../core/yaml/editor.js';
import { stepsBetween } from '../../../core/yaml/steps.js';

interface DocumentText {
  readonly text: string;
  readonly value: unknown;
}

/**
 * Makes an undo restore a file's old bytes, and not only its values. Only Git's history knows where a removed line
 * stood or how a value was quoted, so each changed document is rebuilt from an earlier version.
 */
export function withOldBytes(earlierVersions: readonly Buffer[], today: Buffer, undone: Buffer): Buffer {
  const [before, after] = [documentsOf(today), documentsOf(undone)];
  if (before.length !== after.length) return undone;
  const versions = earlierVersions.map(documentsOf);
  const texts = after.map((wanted, i) => {
    const current = before[i] as DocumentText;
    if (current.text === wanted.text) return wanted.text;
    const isSameObject = (other?: DocumentText) =>
      other?.value !== undefined && equal(identityOf(other), identityOf(current));
    const earlier = versions.flatMap((documents) => [documents[i], ...documents].find(isSameObject) ?? []);
    return restored(earlier, current, wanted) ?? wanted.text;
  });
  return Buffer.from(texts.join(''));
}

/**
 * `earlier` has the latest version first. A version counts only if edits of its values give today's text, since
 * otherwise someone's later comment or layout would be lost.
 */
function restored(earlier: readonly DocumentText[], today: DocumentText, undone: DocumentText): string | undefined {
  const leadsToToday = (version: DocumentText, through: readonly DocumentText[]) =>
    edited(version.text, [...through, today]) === today.text;
  // A key that one commit removes and another adds again ends up last, so only a replay of both gives today's text.
  const original = earlier.find(
    (version, i) =>
      equal(version.value, undone.value) &&
      (leadsToToday(version, []) || leadsToToday(version, earlier.slice(0, i).reverse())),
  );
  if (original) return original.text;

  // If other edits stay, no version has exactly the undone values. Take the one that is nearest to them, compared with
  // today's values, so that the other edits cancel out.
  const distanceOf = ({ value }: DocumentText) =>
    stepsBetween(value, undone.value).length - stepsBetween(value, today.value).length;
  const nearest = earlier
    .filter((version) => distanceOf(version) < distanceOf(today))
    .sort((a, b) => distanceOf(a) - distanceOf(b))
    .find((version) => leadsToToday(version, []));
  return nearest && edited(nearest.text, [undone]);
}

/** Edits a text to have the values of each document in turn. Undefined if its layout does not allow that. */
function edited(text: string, targets: readonly DocumentText[]): string | undefined {
  return editable(() => targets.reduce((current, { value }) => editYaml(current, value ?? {}), text));
}

function documentsOf(content: Buffer): DocumentText[] {
  return splitDocuments(String(content)).map((text) => ({ text, value: readDocument(text) }));
}

function identityOf({ value }: DocumentText): unknown[] {
  const metadata = own(value, 'metadata');
  return [own(value, 'kind'), own(metadata, 'namespace'), own(metadata, 'name')];
}
