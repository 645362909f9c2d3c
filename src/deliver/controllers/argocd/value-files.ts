import { posix } from 'node:path';
import { sortBy } from '../../../core/base/collections.js';
import { picomatch } from '../../../core/base/libraries.js';
import { valueAt } from '../../../core/yaml/location.js';
import { nameOfApp } from '../../git/apps/app.js';
import { branchOf } from '../../git/apps/locate.js';
import { type NotFound, notRendered } from '../../git/apps/not-found.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import type { Artifact } from '../../git/repository/artifact.js';
import type { Key } from '../../git/tools/helm/keys.js';
import { absentFileLayers, fileLayer, packedLayer, unreadLayer, valuesWith } from '../../git/tools/helm/layers.js';
import type { Layer } from '../../git/tools/helm/part.js';
import type { ArgoSource } from './spec.js';
import { addressOf, argoSourcesOf, SCHEME } from './spec.js';
import type { Expand } from './variables.js';

/** How the helm-secrets plugin names a file of the repository that SOPS has encrypted. */
const DECRYPTED = /^secrets:\/\/(?![\w+-]+:\/\/)/;

/** Where the paths of one Helm source lead. */
export interface SourceFiles extends ArgoSource {
  readonly expand: Expand;
  /** The source's own files. Undefined for a chart that is in no checkout. */
  readonly artifact?: Artifact;
  readonly folder: string;
  readonly around: Surroundings;
}

interface NamedFile {
  readonly written: string;
  /** Undefined for a URL, and for a path inside a chart that has to be pulled. */
  readonly artifact?: Artifact;
  readonly path: string;
}

/** The layers of `valueFiles`. A file counts once: where it is named, or else where a pattern first finds it. */
export function valueFileLayers(valueFiles: readonly string[], source: SourceFiles): Layer[] {
  const { around } = source;
  const mayBeMissing = Boolean(valueAt(source.value, ['helm', 'ignoreMissingValueFiles']));
  const all = valueFiles.map((written) => resolved(written, source));
  const isNamed = (path: string, artifact?: Artifact) =>
    all.some((one) => one.artifact === artifact && one.path === path);
  const taken = new Set<string>();
  return all.flatMap((named): Layer[] => {
    const { written, artifact, path } = named;
    const wanted = (matches: string[]) => matches.filter((match) => !isPattern(path) || !isNamed(match, artifact));
    if (SCHEME.test(path)) return [unreadLayer(written, undefined, around)];
    if (!artifact)
      return [
        packedLayer(path, mayBeMissing || isPattern(path), (chart) => wanted(matching(path, () => [...chart.keys()]))),
      ];
    const matches = matching(path, (base) => artifact.filesUnder(base)).filter((match) => artifact.fileAt(match));
    if (matches.length === 0 && !mayBeMissing) throw missing(named, around);
    if (matches.length === 0)
      return isPattern(path) || DECRYPTED.test(written) ? [] : absentFileLayers(artifact, path, around);
    const found = artifact.filesAt(wanted(matches)).filter((file) => !taken.has(file));
    for (const file of found) taken.add(file);
    around.partFiles.push(...found);
    if (mayBeMissing) around.optionalFiles.push(...found);
    return found.map((file) => fileLayer(file, around));
  });
}

/** The layer of an entry of `fileParameters`, which gives one key the text of a file. */
export function fileParameterLayer(key: Key, written: string, source: SourceFiles): Layer {
  const { around } = source;
  const named = resolved(written, source);
  if (!named.artifact) return unreadLayer(written, [key], around);
  const file = named.artifact.fileAt(named.path);
  if (!file) throw missing(named, around);
  around.partFiles.push(file);
  return { form: 'map', values: valuesWith(key, String(around.tree.read(file))) };
}

function missing({ written }: NamedFile, { app }: Surroundings): NotFound {
  return notRendered(`${nameOfApp(app)} names the file ${written}, which the repository does not have.`);
}

/** `$values/path` starts at the top of the source whose `ref` is `values`. */
function resolved(written: string, { application, expand, artifact, folder, around }: SourceFiles): NamedFile {
  const [first = '', ...rest] = written.split('/');
  const other = argoSourcesOf(application).find(({ source }) => `$${source.ref}` === first)?.source;
  if (other) {
    const { top } = branchOf(addressOf(other), around);
    return { written, artifact: around.repository.artifactOf(top), path: posix.join('.', expand(rest.join('/'))) };
  }
  if (/^\$(?!\{?ARGOCD_)/.test(first))
    throw notRendered(`${nameOfApp(around.app)} names ${written}, but has no source with that ref.`);
  const path = expand(artifact ? written.replace(DECRYPTED, '') : written);
  if (SCHEME.test(path)) return { written, path };
  return { written, artifact, path: posix.join(path.startsWith('/') || !artifact ? '.' : folder, path) };
}

function isPattern(path: string): boolean {
  return /[*?[]/.test(path);
}

/** The paths that a pattern finds, in Argo CD's order: a folder's own files come before those of the folders in it. */
function matching(pattern: string, pathsUnder: (folder: string) => string[]): string[] {
  if (!isPattern(pattern)) return [pattern];
  const paths = pathsUnder(picomatch().scan(pattern).base || '.');
  return sortBy(
    paths.filter((path) => picomatch().isMatch(path, pattern, { dot: true, noextglob: true })),
    (path) => path.replace(/[^/]*$/, '\0$&').replaceAll('/', '\x01'),
  );
}
