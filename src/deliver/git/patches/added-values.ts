import { resolve } from 'node:path';
import { groupBy } from '../../../core/base/collections.js';
import { digest, isEmpty } from '../../../core/base/json.js';
import type { Difference } from '../../../core/kube/diff.js';
import type { FieldPath } from '../../../core/kube/field-path.js';
import { CONTAINER_LISTS, TEMPLATE_STEPS } from '../../../core/kube/workloads.js';
import { writeKubernetesYaml } from '../../../core/kube/write-yaml.js';
import { usesManifest } from '../../../core/plan/routes.js';
import { contentOf, withoutAdditions } from '../../../core/yaml/additions.js';
import { splitDocuments } from '../../../core/yaml/documents.js';
import { editable } from '../../../core/yaml/editor.js';
import { isWrittenAlike } from '../../../core/yaml/steps.js';
import type { AddedLines, Reversal, Slot } from '../../../memory/memory.js';
import type { Target } from '../../target.js';
import type { Edit, Tree } from '../repository/tree.js';

/**
 * A key that we have added to a layer of Helm values. It overrides the layers below, and so can hide a later change
 * there, as a patch can. It has no comment to mark it, so only the record tells that it is ours.
 */
export type AddedValue = Reversal & { readonly added: AddedLines };

export function reversalsOfTarget({ reversals, standing: { record } }: Target): readonly Reversal[] {
  return record && !usesManifest(record) ? (reversals ?? record.reversals ?? []) : [];
}

export function isAdded(reversal: Reversal): reversal is AddedValue {
  return reversal.added !== undefined;
}

export function removalOf({ file, document, additions }: AddedLines, { root }: Tree): Edit {
  return { file: resolve(root, file), document, at: [], update: withoutAdditions(additions) };
}

export function documentWith(lines: AddedLines, tree: Tree): unknown {
  return tree.documents(resolve(tree.root, lines.file))[lines.document];
}

export function areIn(lines: AddedLines, tree: Tree): boolean {
  const document = documentWith(lines, tree);
  return document != null && !isWrittenAlike(documentWithout([lines], document), document);
}

/** A document without some of our lines. They stay where they are part of a text that cannot be edited. */
export function documentWithout(all: readonly AddedLines[], document: unknown): unknown {
  return all.reduce((value, { additions }) => editable(() => withoutAdditions(additions)(value)) ?? value, document);
}

/** The files as they would be without some of our lines. The result is for building, not for editing. */
export function treeWithout(all: readonly AddedLines[], tree: Tree): Tree {
  const present = all.filter((lines) => areIn(lines, tree));
  if (present.length === 0) return tree;
  // An edit gives the bytes from before our lines, whose build may be cached. It fails if a variable would go.
  const edited = editable(() => tree.with(present.map((lines) => removalOf(lines, tree))));
  if (edited) return edited;
  const contents = [...groupBy(present, ({ file }) => resolve(tree.root, file))].map(([file, own]) => {
    const texts = splitDocuments(String(tree.read(file))).map((text, i) => {
      const [document, lines] = [tree.documents(file)[i], own.filter((one) => one.document === i)];
      return lines.length > 0 ? `---\n${writeKubernetesYaml(documentWithout(lines, document))}` : text;
    });
    return [file, Buffer.from(texts.join(''))] as const;
  });
  return tree.withContents(contents);
}

/** What a Helm value stands for in an object, such as all `env` or all `resources` of a container. */
export function regionOf({ path }: Slot): FieldPath {
  const end = path.findIndex(
    (step) => typeof step === 'string' && ![...TEMPLATE_STEPS, ...CONTAINER_LISTS].includes(step),
  );
  return path.slice(0, end < 0 ? -1 : end + 1);
}

/** Whether the lines may repeat more than the slot. Helm replaces a list whole, and a map may switch off a preset. */
export function mayHaveCopies(value: AddedValue): boolean {
  const { additions } = value.added;
  const isInList = additions.some(({ at }) => at.flat().some((step) => typeof step !== 'string'));
  return regionOf(value).length < value.path.length && (isInList || additions.length > 1);
}

/** A digest of the lines. Undefined if they are entries of a list that stays without `all` lines of ours. */
export function digestOfCopy(lines: AddedLines, all: readonly AddedLines[], document: unknown): string | undefined {
  const rest = documentWithout(
    all.filter((other) => other.file === lines.file && other.document === lines.document),
    document,
  );
  const contentIn = (value: unknown) => lines.additions.map((addition) => contentOf(addition, value) ?? null);
  return contentIn(rest).every(isEmpty) ? digest(contentIn(document), 6) : undefined;
}

/** An added value that this run has taken out, since a layer below has changed. It is then treated as a patch is. */
export interface Reopened {
  readonly path: FieldPath;
  /** All that its lines may set. */
  readonly region: FieldPath;
  readonly lines: AddedLines;
  /** What the layers below gave before they changed. */
  readonly below: unknown;
  /** Whether that change is to the field itself. */
  readonly isHiding: boolean;
  /** Where the lines repeat a lower layer as it no longer is. */
  readonly copies: readonly Difference[];
}
