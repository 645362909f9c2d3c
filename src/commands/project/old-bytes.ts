import { equal } from '../../core/base/json.js';
import { splitDocuments } from '../../core/yaml/documents.js';
import { editYaml, NotEditable } from '../../core/yaml/editor.js';
import { earlierVersionsOf } from '../../deliver/git/repository/git.js';
import { documentsIn } from '../../deliver/git/repository/tree.js';

/**
 * An edit cannot know where a removed line stood, or how a value was quoted, but Git does. An earlier version counts if
 * it says the same as the undone file, and editing it gives today's file: then no one's comment is lost.
 */
export function withOldBytes(file: string, today: Buffer, undone: Buffer): Buffer {
  const isOriginal = (version: Buffer) => {
    if (!equal(documentsIn(version), documentsIn(undone))) return false;
    try {
      const texts = splitDocuments(String(version)).map((text, i) =>
        equal(documentsIn(version)[i], documentsIn(today)[i]) ? text : editYaml(text, documentsIn(today)[i]),
      );
      return texts.join('') === String(today);
    } catch (error) {
      if (error instanceof NotEditable) return false;
      throw error;
    }
  };
  return [...earlierVersionsOf(file)].find(isOriginal) ?? undone;
}
