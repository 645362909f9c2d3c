import { rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { memoized } from '../../../../core/base/collections.js';
import { isEmpty } from '../../../../core/base/json.js';
import { annotationOf } from '../../../../core/kube/annotations.js';
import { withField } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { readDocument } from '../../../../core/yaml/documents.js';
import { listAt, mapAt, textAt, textsIn, updateAt } from '../../../../core/yaml/location.js';
import type { Platform } from '../../apps/platform.js';
import { platformFlags } from '../../apps/platform.js';
import { digestOfFiles } from '../../build/cache.js';
import { masked, secretsIn } from '../../build/masking.js';
import { parseObjects } from '../../build/objects.js';
import { BuildFailure } from '../../build/programs.js';
import type { Toolbox } from '../../build/toolbox.js';
import type { Tree } from '../../repository/tree.js';
import { copyOf } from '../helm/chart-address.js';
import type { Rendered } from '../tool.js';
import { chartHomeOf, mapIn } from './kustomization.js';
import type { KustomizePart } from './part.js';

const ORIGIN = 'config.kubernetes.io/origin';
const originIn = memoized((annotation: string) => mapAt(readDocument(annotation)));
const REMOTE = /^(\w+:\/\/|git(@|::)|github\.com[/:])/;

/** Builds a copy of the part's files in a scratch folder, so that an edit is tried before it is written. */
export async function renderKustomize(
  part: KustomizePart,
  tree: Tree,
  toolbox: Toolbox,
  take: number,
): Promise<Rendered[]> {
  const { artifact, folder, kustomization, paths, kustomizations } = part;
  const files = new Map(paths.map((path) => [path, tree.read(artifact.fileAt(path) ?? '') ?? Buffer.alloc(0)]));
  const own = kustomizations.find((path) => posix.dirname(path) === folder);
  const isUnreadable = own && tree.documents(artifact.fileAt(own) ?? '').includes(undefined);
  if (!isUnreadable) {
    const buildMetadata = [...listAt(kustomization, 'buildMetadata'), 'originAnnotations'];
    files.set(
      own ?? posix.join(folder, 'kustomization.yaml'),
      Buffer.from(JSON.stringify({ ...kustomization, buildMetadata })),
    );
  }

  const all = [
    { value: kustomization, home: folder },
    ...kustomizations.map((path) => ({ value: mapIn(tree, artifact.fileAt(path)), home: posix.dirname(path) })),
  ];
  const charts = all.flatMap(({ value, home }) =>
    listAt(value, 'helmCharts').map((chart) => ({ chart, home: chartHomeOf(value, home) })),
  );
  for (const { chart, home } of charts) {
    const [name = '', version, repository] = ['name', 'version', 'repo'].map((key) => textAt(chart, key));
    const place = posix.join(home, version && repository ? `${name}-${version}` : '', name);
    if (!repository || files.has(`${place}/Chart.yaml`)) continue;
    const address = copyOf(name, version, toolbox.repository) ?? { type: 'remote', repository, name, version };
    for (const [path, content] of await toolbox.charts.load(address, tree)) files.set(`${place}/${path}`, content);
  }
  const hasRemotes = all.some(({ value }) =>
    textsIn([value.resources, value.bases, value.components]).some((entry) => REMOTE.test(entry)),
  );

  const forCharts = charts.length > 0 ? { platform: part.platform, take } : undefined;
  const objects = await runKustomize(files, folder, toolbox, { hasRemotes, forCharts });
  return objects.map((object) => {
    const origin = originIn(annotationOf(object, ORIGIN) ?? '');
    const path = textAt(origin, 'repo') ? undefined : textAt(origin, 'path');
    const annotations = updateAt(object.metadata.annotations, [ORIGIN], () => undefined);
    return {
      object: withField(object, ['metadata', 'annotations'], isEmpty(annotations) ? undefined : annotations),
      file: path && artifact.fileAt(folder, path),
    };
  });
}

interface KustomizeOptions {
  readonly hasRemotes?: boolean;
  /** Set if the kustomization runs charts. Nothing else in it depends on the cluster, or on chance. */
  readonly forCharts?: { readonly platform?: Platform; readonly take: number };
}

export async function runKustomize(
  files: ReadonlyMap<string, Buffer>,
  folder: string,
  { programs, cache }: Toolbox,
  { hasRemotes = false, forCharts }: KustomizeOptions = {},
): Promise<AnyObject[]> {
  const { platform, take = 1 } = forCharts ?? {};
  const [program, command] = (await programs.versionOf('kustomize'))
    ? (['kustomize', 'build'] as const)
    : (['kubectl', 'kustomize'] as const);
  const version = await programs.versionOf(program);
  if (!version) throw new BuildFailure('neither kustomize nor kubectl is on the PATH. Install one');
  const helm = forCharts !== undefined && (await programs.versionOf('helm'));
  if (forCharts && !helm) throw new BuildFailure('helm is not on the PATH. Install it');

  // Kustomize has had these flags since 5.3.
  const flags =
    platform && !/(^|Kustomize Version: |kustomize\/)v([1-4]|5\.[0-2])\./.test(version)
      ? platformFlags(platform, 'helm-')
      : [];
  const build = async () => {
    const top = programs.folderWith(files);
    // Flux lets a kustomization read any file of its source.
    const args = [command, '--load-restrictor=LoadRestrictionsNone', ...(helm ? ['--enable-helm', ...flags] : []), '.'];
    try {
      return parseObjects(await programs.run(program, args, { cwd: join(top, folder) }));
    } catch (error) {
      if (!(error instanceof BuildFailure)) throw error;
      throw new BuildFailure(
        masked(error.message.replaceAll(`${top}/`, '').replace(/^# Warning.*\n/gm, ''), secretsIn(files.values()), [
          ...files.keys(),
        ]),
        error.isBroken && !hasRemotes,
      );
    } finally {
      rmSync(top, { recursive: true, force: true });
    }
  };
  return cache.get([program, version, helm, digestOfFiles(files), folder, take, flags], build, !hasRemotes);
}
