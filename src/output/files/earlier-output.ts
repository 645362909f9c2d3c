import { isObject } from '../../core/base/json.js';
import { InputError } from '../../core/base/problems.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { readKubernetesYaml } from '../../core/kube/read-yaml.js';
import { fromAnnotations } from '../../memory/annotations.js';
import { countOf, type Memory, type Recorded, SIGNATURE } from '../../memory/memory.js';
import { isRecordFile, memoryInComment, parseRecord } from '../../memory/record.js';

/** Texts by their path in a folder. */
export type Files = ReadonlyMap<string, string>;

export function isOwnFile(path: string, text: string): boolean {
  return isRecordFile(path) || text.startsWith(SIGNATURE);
}

/** The object in one of our manifests. */
export function readManifest(text: string, where: string): AnyObject {
  try {
    const [manifest] = readKubernetesYaml(text);
    if (isObject(manifest) && isObject(manifest.metadata)) return manifest as unknown as AnyObject;
  } catch {
    // It gets the same error as any other text that is no manifest.
  }
  throw new InputError({ where, message: 'is damaged; restore it from Git, or delete it and run trueup synth' });
}

/** What a cluster's output says was written. Where the record is lost or behind, the manifests rebuild it. */
export function recordsIn(files: Files, folder: string): Map<string, Recorded> {
  const recorded = parseRecord(files, folder);
  const memories = new Map<string, Memory>(recorded.map((memory) => [idOf(memory.object), memory]));
  const revisions = new Map(recorded.map(({ file, revision }) => [file, revision]));

  for (const [file, content] of files) {
    const revision = revisions.get(file);
    if (!/^(apply|patches)\//.test(file) || !isOwnFile(file, content) || (revision && content.includes(revision)))
      continue;
    const where = `${folder}/${file}`;
    const memory = file.startsWith('apply/')
      ? fromAnnotations(readManifest(content, where))
      : memoryInComment(content, where);
    const known = memory && memories.get(idOf(memory.object));
    if (memory && (!known || countOf(memory) > countOf(known))) {
      memories.set(idOf(memory.object), {
        ...memory,
        uid: known?.uid ?? memory.uid,
        createdAt: known?.createdAt,
        reversals: known?.reversals,
        file,
      });
    }
  }
  const ownText = (file = '') => [files.get(file)].find((content) => content && isOwnFile(file, content));
  return new Map([...memories].map(([id, memory]) => [id, { ...memory, text: () => ownText(memory.file) }]));
}
