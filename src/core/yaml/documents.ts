import { readKubernetesYaml } from '../kube/read-yaml.js';

/** Splits a file before each `---`. No byte is lost, so joining the parts gives the file again. */
export function splitDocuments(text: string): string[] {
  return text.split(/^(?=---(?:\s|$))/m);
}

/** Parses one document: null if empty, undefined if not YAML. As in Helm, a repeated key's last value wins. */
export function readDocument(text: string): unknown {
  try {
    return readKubernetesYaml(text, { mayRepeatKeys: true })[0] ?? null;
  } catch {
    return undefined;
  }
}

/** The index of a file's first document with content. It is not always 0, since a comment and `---` may come first. */
export function mainIndexOf(documents: readonly unknown[]): number {
  const index = documents.findIndex((value) => value !== null);
  return index < 0 ? Math.max(0, documents.length - 1) : index;
}
