import { isObject, own } from '../../base/json.js';
import { applyDifferences, type Difference } from '../../kube/diff.js';
import { getField } from '../../kube/field-path.js';
import { readKubernetesYaml } from '../../kube/read-yaml.js';
import { editYaml, NotEditable } from './yaml-editor.js';

/** A YAML file of another app, cut into its documents. Joined, they are the file again. */
export class SourceFile {
  private readonly texts: string[];
  /** Null for a document that is empty, undefined for one that is no YAML. */
  readonly values: unknown[];

  constructor(
    readonly path: string,
    text: string,
  ) {
    this.texts = text.split(/^(?=---(?:\s|$))/m);
    this.values = this.texts.map(readDocument);
  }

  get text(): string {
    return this.texts.join('');
  }

  /** The document that a file with a single one has, which may follow a comment and `---`. */
  get main(): number {
    const index = this.values.findIndex((value) => value != null);
    return index < 0 ? this.values.length - 1 : index;
  }

  /** @throws NotEditable */
  edited(document: number, differences: readonly Pick<Difference, 'path' | 'to'>[], item?: number): string {
    const text = this.texts[document] ?? '';
    // SOPS signs the values that it leaves readable too.
    if (this.values.some((value) => isObject(own(value, 'sops')))) throw new NotEditable('it is encrypted with SOPS');
    const isTemplate = (other: string, i: number) =>
      (i === document || this.values[i] === undefined) && /^[^#\n]*\{[{%]/m.test(other);
    if (this.texts.some(isTemplate)) throw new NotEditable('it is a template');

    const value = this.values[document] ?? {};
    const items = own(value, 'items') as unknown[];
    const target = item === undefined ? value : items[item];
    refuseVariables(target, differences);
    const wanted = applyDifferences(target, differences);
    return editYaml(text, item === undefined ? wanted : { ...(value as object), items: items.with(item, wanted) });
  }

  edit(document: number, differences: readonly Pick<Difference, 'path' | 'to'>[], item?: number): void {
    const text = this.edited(document, differences, item);
    this.texts[document] = text;
    this.values[document] = readDocument(text);
  }
}

/** Whatever fills a variable in, such as Flux or envsubst, would be cut out by an edit. */
export function refuseVariables(value: unknown, fields: readonly Pick<Difference, 'path'>[]): void {
  if (fields.some(({ path }) => /\$[{A-Z_]/.test(JSON.stringify(getField(value, path) ?? '')))) {
    throw new NotEditable('the value is filled in from a variable');
  }
}

function readDocument(text: string): unknown {
  try {
    return readKubernetesYaml(text)[0] ?? null;
  } catch {
    return undefined;
  }
}
