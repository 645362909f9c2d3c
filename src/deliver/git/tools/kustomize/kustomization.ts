import { posix } from 'node:path';
import type { JsonObject } from '../../../../core/base/json.js';
import { mainIndexOf, readDocument } from '../../../../core/yaml/documents.js';
import { listAt, mapAt, textAt, textsIn } from '../../../../core/yaml/location.js';
import type { Artifact } from '../../repository/artifact.js';
import type { Tree } from '../../repository/tree.js';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const PLUGIN_LISTS = ['transformers', 'generators', 'validators'];
const FOLDER_LISTS = ['resources', 'bases', 'components', ...PLUGIN_LISTS];

/** The path of a folder's kustomization file. */
export function kustomizationIn(artifact: Artifact, folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => artifact.pathIn(folder, name)).find((path) => artifact.fileAt(path));
}

/** The content of a file that has one document. */
export function mapIn(tree: Tree, file: string | undefined): JsonObject {
  const documents = file === undefined ? [] : tree.documents(file);
  return mapAt(documents[mainIndexOf(documents)]);
}

/** Where Kustomize looks for the charts of a kustomization. */
export function chartHomeOf(kustomization: unknown, folder: string): string {
  return posix.join(folder, textAt(kustomization, 'helmGlobals', 'chartHome') ?? 'charts');
}

/** Finds all that a kustomization reads. Any of its texts may be a path, so each is tried. */
export function inputsOf(artifact: Artifact, tree: Tree, folder: string, kustomization: JsonObject) {
  const own = kustomizationIn(artifact, folder);
  const kustomizations = new Set(own ? [own] : []);
  const paths = new Set(kustomizations);

  const addFilesNamedIn = (value: unknown, home: string) => {
    const names = textsIn(value).filter((text) => !text.includes('\n'));
    // A generator's file may be written `key=path`.
    for (const name of names.flatMap((text) => [text, text.slice(text.indexOf('=') + 1)]))
      if (artifact.fileAt(home, name)) paths.add(artifact.pathIn(home, name));
  };
  const visit = (value: JsonObject, home: string, isPlugin: boolean): void => {
    addFilesNamedIn(value, home);
    for (const chart of listAt(value, 'helmCharts')) {
      const [name, version] = ['name', 'version'].map((key) => textAt(chart, key) ?? '');
      for (const local of [name, `${name}-${version}`])
        for (const path of artifact.filesUnder(posix.join(chartHomeOf(value, home), local ?? ''))) paths.add(path);
    }
    for (const list of FOLDER_LISTS) {
      const holdsPlugins = isPlugin || PLUGIN_LISTS.includes(list);
      for (const entry of textsIn(value[list])) {
        const file = artifact.fileAt(home, entry);
        if (holdsPlugins) addFilesNamedIn(file ? tree.documents(file) : readDocument(entry), home);
        const nested = kustomizationIn(artifact, artifact.pathIn(home, entry));
        if (!nested || kustomizations.has(nested)) continue;
        kustomizations.add(nested);
        paths.add(nested);
        visit(mapIn(tree, artifact.fileAt(nested)), posix.dirname(nested), holdsPlugins);
      }
    }
  };
  visit(kustomization, folder, false);
  return { paths: [...paths], kustomizations: [...kustomizations] };
}

/** A list of images or replica counts, in which a later entry takes the place of one with its name. */
export function overriding(entries: readonly unknown[], later: readonly unknown[]): unknown[] {
  const byName = new Map([...entries, ...later].map((entry) => [textAt(entry, 'name'), entry]));
  return later.length > 0 ? [...byName.values()] : [...entries];
}

/** The content of a folder's kustomization file, if it has one. */
export function readKustomization(artifact: Artifact, folder: string, tree: Tree): JsonObject | undefined {
  const path = kustomizationIn(artifact, folder);
  return path === undefined ? undefined : mapIn(tree, artifact.fileAt(path));
}

export function imageEntryIn(kustomization: JsonObject, name: unknown): JsonObject {
  return mapAt(listAt(kustomization, 'images').find((entry) => textAt(entry, 'name') === name));
}
