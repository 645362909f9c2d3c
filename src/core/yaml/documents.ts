import { readKubernetesYaml } from '../kube/read-yaml.js';

/** Joined, they are the file again. */
export function splitDocuments(text: string): string[] {
  return text.split(/^(?=---(?:\s|$))/m);
}

/** Null for a document that is empty, undefined for one that is no YAML. Like Helm, it lets a key's last value win. */
export function readDocument(text: string): unknown {
  try {
    return readKubernetesYaml(text, { mayRepeatKeys: true })[0] ?? null;
  } catch {
    return undefined;
  }
}

/** The document of a file that has just one, which may follow a comment and `---`. */
export function mainIndexOf(documents: readonly unknown[]): number {
  const index = documents.findIndex((value) => value !== null);
  return index < 0 ? Math.max(0, documents.length - 1) : index;
}
