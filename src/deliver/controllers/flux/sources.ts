import { posix } from 'node:path';
import { getOrCreate, perObject } from '../../../core/base/collections.js';
import { picomatch } from '../../../core/base/libraries.js';
import { isInside } from '../../../core/base/paths.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { listAt, textAt, textsIn } from '../../../core/yaml/location.js';
import { settingsHint } from '../../../policy/settings/hint.js';
import { nameOfApp } from '../../git/apps/app.js';
import { branchOf, checkoutOf } from '../../git/apps/locate.js';
import { NotFound, notRendered } from '../../git/apps/not-found.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import { Artifact, ignoredBy, type Mount } from '../../git/repository/artifact.js';
import type { Repository } from '../../git/repository/repository.js';
import { ARTIFACT_GENERATOR, fluxSourceKind } from './kinds.js';

export interface SourceRef {
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
}

/** The YAML files that Flux leaves out of an artifact, unless its source has `ignore`. */
const IGNORED_BY_DEFAULT =
  '.github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml'.replaceAll(
    ' ',
    '\n',
  );
const MAX_NESTING = 5;

const artifacts = perObject((_: Repository) => new Map<string, Artifact>());

export function findSource(ref: SourceRef, home: string | undefined, around: Surroundings) {
  return around.source(fluxSourceKind(ref.kind ?? 'GitRepository'), ref.name ?? '', ref.namespace ?? home);
}

/** The commit, tag or branch that a GitRepository follows, in Flux's order. */
export function revisionOf(source: AnyObject | undefined): string | undefined {
  return ['commit', 'name', 'semver', 'tag', 'branch'].map((key) => textAt(source, 'spec', 'ref', key)).find(Boolean);
}

/** Tells whether a GitRepository leaves a path of its checkout out of its artifact. */
export function compileArtifactFilter(
  source: AnyObject | undefined,
  top: string,
  { disk }: Repository,
): (path: string) => boolean {
  const isIgnored = ignoredBy(disk, top, '.sourceignore', textAt(source, 'spec', 'ignore') ?? IGNORED_BY_DEFAULT);
  const sparse = textsIn(listAt(source, 'spec', 'sparseCheckout'));
  const isCheckedOut = (path: string) =>
    sparse.some((folder) => isInside(`/${path}`, `/${folder}`) || isInside(`/${folder}`, `/${path}`));
  return (path) => isIgnored(path) || (sparse.length > 0 && !isCheckedOut(path));
}

/**
 * The files that a source of Flux hands to an app. `home` is the namespace of the object that refers to it.
 * @throws NotFound
 */
export function artifactOf(ref: SourceRef, home: string | undefined, around: Surroundings, depth = 0): Artifact {
  if (depth > MAX_NESTING) throw notRendered(`The sources of ${nameOfApp(around.app)} include each other.`);
  const { app, repository } = around;
  const namespace = ref.namespace ?? home;
  if (ref.kind === 'ExternalArtifact')
    return new Artifact(repository.disk, generatedMounts({ ...ref, namespace }, around, depth));

  const source = findSource(ref, home, around);
  const url = textAt(source, 'spec', 'url');
  const { gitops } = app.site.settings;
  // Our own output is synced from that source, so it is this repository.
  const isOwn =
    gitops.controller === 'flux' &&
    ref.kind === gitops.sourceRef.kind &&
    ref.name === gitops.sourceRef.name &&
    (!url || ref.kind !== 'GitRepository' || repository.own.urls.length === 0);
  if (ref.kind === 'Bucket' && !isOwn && !app.entry) throw fromBucket(ref, around);
  const first = isOwn ? repository.own : checkoutOf(url, around);
  const checkout =
    ref.kind === 'GitRepository' ? branchOf({ url, revision: revisionOf(source) }, around, first) : first;
  const included = listAt(source, 'spec', 'include').flatMap((include) => {
    const name = textAt(include, 'repository', 'name');
    const other = artifactOf({ kind: 'GitRepository', name }, namespace, around, depth + 1);
    return moved(other, textAt(include, 'fromPath') ?? '.', textAt(include, 'toPath') ?? name ?? '.');
  });
  return getOrCreate(artifacts(repository), JSON.stringify([checkout.top, source, included]), () => {
    const { top } = checkout;
    const whole = { at: '.', top, from: '.', excludes: compileArtifactFilter(source, top, repository) };
    return new Artifact(repository.disk, [whole, ...included]);
  });
}

function fromBucket({ name }: SourceRef, { app }: Surroundings): NotFound {
  const hint = settingsHint('sources', { owner: app.ref?.name, path: 'PATH' });
  return new NotFound({
    reason: 'other-repository',
    message: `${nameOfApp(app)} reads it from the Bucket ${name}. If a pipeline fills that from this repository, name the app's folder in trueup.yaml:\n${hint}`,
  });
}

function moved({ mounts }: Artifact, from: string, to: string, excludes?: (path: string) => boolean): Mount[] {
  return mounts
    .filter(({ at }) => isInside(`/${from}`, `/${at}`))
    .map((mount) => {
      const start = posix.join(mount.from, posix.relative(`/${mount.at}`, `/${from}`), '.');
      return {
        ...mount,
        at: posix.join('.', to, '.'),
        from: start,
        excludes: (path) => Boolean(mount.excludes?.(path) || excludes?.(path)),
      };
    });
}

/** An ArtifactGenerator copies as `cp` does: a folder into the target, and what a pattern matches. */
function generatedMounts({ name, namespace }: SourceRef, around: Surroundings, depth: number): Mount[] {
  const inState = around.app.site.facts.list(ARTIFACT_GENERATOR, namespace);
  const inGit = () => around.declared(ARTIFACT_GENERATOR).map(({ value }) => value);
  const specIn = (generator: unknown) =>
    listAt(generator, 'spec', 'artifacts').find((artifact) => textAt(artifact, 'name') === name);
  const [generator, second] = (inState.length > 0 ? inState : inGit()).filter(specIn);
  if (!generator || second)
    throw notRendered(
      `${nameOfApp(around.app)} is built from the ExternalArtifact ${name}, and the state does not say what is in it.`,
    );

  return listAt(specIn(generator), 'copy').flatMap((copy) => {
    const [, alias, from = ''] = /^@([^/]+)\/?(.*)$/.exec(textAt(copy, 'from') ?? '') ?? [];
    const to = (textAt(copy, 'to') ?? '').replace(/^@artifact\/?/, './');
    const ref = listAt<SourceRef & { alias: string }>(generator, 'spec', 'sources').find(
      (source) => source.alias === alias,
    );
    if (!ref || (textAt(copy, 'strategy') ?? 'Overwrite') !== 'Overwrite')
      throw notRendered(
        `The ExternalArtifact ${name} merges or unpacks files, which trueup cannot follow. Make the change by hand.`,
      );
    const artifact = artifactOf(ref, namespace, around, depth + 1);
    const { isGlob, base } = picomatch().scan(from);
    const unwanted = textsIn(listAt(copy, 'exclude'));
    const excludes = (path: string) =>
      !path.endsWith('/') &&
      ((isGlob && !picomatch().isMatch(path, from, { dot: true })) ||
        unwanted.some((pattern) => picomatch().isMatch(path, `**/${pattern}`, { dot: true })));
    const isInto = !isGlob && (to.endsWith('/') || artifact.isFolder(from));
    return moved(artifact, isGlob ? base : from, isInto ? posix.join(to, posix.basename(from)) : to, excludes);
  });
}
