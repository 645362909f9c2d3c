import { isUtf8 } from 'node:buffer';
import { groupBy, memoized, perObject, unique } from '../../../core/base/collections.js';
import { isObject, own } from '../../../core/base/json.js';
import { decodeText } from '../../../core/base/text.js';
import type { FieldPlace } from '../../../core/kube/field-path.js';
import { readDocument, splitDocuments } from '../../../core/yaml/documents.js';
import { NotEditable } from '../../../core/yaml/editor.js';
import { along, type Update } from '../../../core/yaml/location.js';
import { rewrite } from '../../../core/yaml/rewrite.js';
import type { Disk } from './disk.js';
import { withoutVacancies } from './own-patches.js';

/** A change to one YAML document. It is a function, so that several can be made in the same file. */
export interface Edit {
  readonly file: string;
  readonly document: number;
  readonly at: FieldPlace;
  readonly update: Update;
}

interface EditedFile {
  readonly values: readonly unknown[];
  /** Undefined if the file is deleted. */
  readonly content?: Buffer;
}

const GENERATED = /^(---\s+|#.*\s+){0,5}#.*\bDO NOT EDIT\b/;

/** The YAML documents of a file. An empty document is `null`, and a broken one is `undefined`. */
export const parseDocuments = perObject((content: Buffer) => splitDocuments(decodeText(content)).map(readDocument));

export function isEncrypted(documents: readonly unknown[]): boolean {
  return documents.some((document) => isObject(own(document, 'sops')));
}

/** The files on disk as they would be with some edits. It is a value: an edit gives another tree. */
export class Tree {
  constructor(
    readonly disk: Disk,
    /** The project's folder. The record names files from there. */
    readonly root: string,
    private readonly edited: ReadonlyMap<string, EditedFile> = new Map(),
  ) {}

  read(file: string): Buffer | undefined {
    const edited = this.edited.get(file);
    return edited ? edited.content : this.disk.read(file);
  }

  documents(file: string): unknown[] {
    const content = this.read(file);
    return content ? parseDocuments(content) : [];
  }

  /** The documents as an edit meets them: a patch of ours that was emptied still holds its place. */
  drafts(file: string): readonly unknown[] {
    return this.edited.get(file)?.values ?? this.documents(file);
  }

  /** @throws NotEditable */
  with(edits: readonly Edit[]): Tree {
    const edited = new Map(this.edited);
    for (const [file, group] of groupBy(edits, (edit) => edit.file)) {
      const original = this.disk.read(file) ?? Buffer.alloc(0);
      if (!isUtf8(original)) throw new NotEditable('it is not UTF-8');
      // SOPS also signs the values that it leaves readable, so any edit would break the file.
      if (isEncrypted(parseDocuments(original))) throw new NotEditable('it is encrypted with SOPS');
      if (GENERATED.test(String(original))) throw new NotEditable('it says that it is generated');
      const values = [...(this.edited.get(file)?.values ?? parseDocuments(original))];
      for (const { document, at, update } of group) values[document] = along(at, update)(values[document]);
      // Starting from the text on disk leaves no trace of a patch that is taken out and put back.
      const texts = splitDocuments(original.toString()).map((text, i) =>
        (values[i] ?? null) === (parseDocuments(original)[i] ?? null)
          ? text
          : rewrite(text, withoutVacancies(values[i]) ?? {}),
      );
      edited.set(file, { values, content: Buffer.from(texts.join('')) });
    }
    return new Tree(this.disk, this.root, edited);
  }

  /** The tree with other content in some files, such as an old version from Git. It is for building, not for editing. */
  withContents(contents: readonly (readonly [string, Buffer])[]): Tree {
    const files = contents.map(([file, content]) => [file, { values: parseDocuments(content), content }] as const);
    return new Tree(this.disk, this.root, new Map([...this.edited, ...files]));
  }

  /** The tree without some files. To a build, each is still there, but empty. */
  without(files: readonly string[]): Tree {
    const deleted = files.map((file) => [file, { values: [] }] as const);
    return files.length > 0 ? new Tree(this.disk, this.root, new Map([...this.edited, ...deleted])) : this;
  }

  /** The files that are not the same in another tree. */
  readonly differingFrom = memoized((other: Tree): string[] => {
    const contentIn = (tree: Tree, file: string) => tree.read(file) ?? Buffer.alloc(0);
    return unique([...this.edited.keys(), ...other.edited.keys()])
      .filter((file) => !contentIn(this, file).equals(contentIn(other, file)))
      .sort();
  });
}
