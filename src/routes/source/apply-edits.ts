import { getOrCreate, sortBy } from '../../base/collections.js';
import type { Reference, SourceEdit } from '../delivery.js';
import type { Repository } from './repository.js';
import { SourceFile } from './source-file.js';
import { textsAt } from './sources.js';

export interface EditedFile {
  readonly before: string;
  readonly after: string;
}

/** The new text of every file that is edited, by its path from the project. */
export function applyEdits(
  edits: readonly SourceEdit[],
  references: readonly Reference[],
  repository: Repository,
): Map<string, EditedFile> {
  const files = new Map<string, { before: string; file: SourceFile }>();
  const open = (path: string) =>
    getOrCreate(files, path, () => {
      const before = repository.read(path) ?? '';
      return { before, file: new SourceFile(path, before) };
    }).file;

  for (const { file, document, changes, item } of edits) open(file).edit(document, changes, item);
  for (const { file: path, line } of sortBy(references, ({ line }) => line)) {
    const file = open(path);
    const lines = textsAt(file.values[file.main], 'transformers');
    if (!lines.includes(line)) file.edit(file.main, [{ path: ['transformers'], to: [...lines, line] }]);
  }
  return new Map([...files].map(([path, { before, file }]) => [path, { before, after: file.text }]));
}
