import { posix } from 'node:path';
import { unique } from '../../../core/base/collections.js';
import { isObject, type JsonObject } from '../../../core/base/json.js';
import { picomatch } from '../../../core/base/libraries.js';
import { listAt, mapAt, textAt, textsIn, valueAt } from '../../../core/yaml/location.js';
import { nameOfApp } from '../../git/apps/app.js';
import { checkoutOf, findCheckout, requireBranch } from '../../git/apps/locate.js';
import { notRendered } from '../../git/apps/not-found.js';
import { type Declaration, type Placed, within } from '../../git/apps/place.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import type { Artifact } from '../../git/repository/artifact.js';
import { follows } from '../../git/repository/checkout.js';
import {
  chartIn,
  distantChart,
  type FoundChart,
  isExactVersion,
  remoteChart,
} from '../../git/tools/helm/chart-address.js';
import { fileLayer, parameterLayer, splitKey, textLayer, valuesWith } from '../../git/tools/helm/layers.js';
import type { HelmPart, Layer, Parameter } from '../../git/tools/helm/part.js';
import { helmTool } from '../../git/tools/helm/tool.js';
import { argoSourcesOf } from './spec.js';

/** One source of an Application. */
export interface ArgoSource {
  /** The source, with what its `.argocd-source` files override. */
  readonly value: JsonObject;
  /** Those files and the source itself. The one that wins comes first. */
  readonly versions: readonly Placed<JsonObject>[];
  readonly index: number;
}

const URL = /^[\w+-]+:\/\//;

export function argoHelmPart(
  source: ArgoSource,
  declaration: Declaration,
  files: string[],
  around: Surroundings,
): HelmPart {
  const { app, repository } = around;
  const helm = mapAt(source.value, 'helm');
  const name = app.ref?.name ?? '';
  const destination = textAt(declaration.value, 'spec', 'destination', 'namespace') ?? 'default';
  const expand = (text: string) =>
    text.replace(/\$\{?ARGOCD_APP_NAME(SPACE)?\b\}?/g, (_, space) => (space ? destination : name));
  const checkout = source.value.chart ? undefined : findCheckout(textAt(source.value, 'repoURL'), around);
  const artifact =
    checkout && follows(checkout, textAt(source.value, 'targetRevision'))
      ? repository.artifactOf(checkout.top)
      : undefined;
  const folder = posix.join('.', textAt(source.value, 'path') ?? '', '.');
  const mayBeMissing = Boolean(helm.ignoreMissingValueFiles);

  const packed: string[] = [];
  const filesNamed = (path: string): string[] => {
    if (URL.test(path)) around.unread.push(path);
    else if (!artifact && !path.startsWith('$')) packed.push(path);
    if (URL.test(path) || packed.includes(path)) return [];
    const found =
      artifact && !path.startsWith('$')
        ? filesAt(artifact, posix.join(path.startsWith('/') ? '.' : folder, path))
        : filesOfOtherSource(path, declaration, around);
    if (found.length === 0 && !mayBeMissing)
      throw notRendered(`${nameOfApp(app)} names the file ${path}, which the repository does not have.`);
    files.push(...found);
    return found;
  };
  const layers = textsIn(helm.valueFiles)
    .map(expand)
    .flatMap(filesNamed)
    .map((file) => fileLayer(file, around));
  const packedValues = { paths: [...packed], mayBeMissing };

  const option = (key: string) => around.readable(helm[key], `helm.${key} of ${nameOfApp(app)}`);
  const placeOf = (key: string) =>
    within(
      (source.versions.find(({ value }) => valueAt(value, ['helm', key]) !== undefined) ?? source.versions.at(-1))
        ?.place,
      'helm',
      key,
    );
  const [text, map] = [option('values'), option('valuesObject')];
  // Argo CD reads `values` only where there is no `valuesObject`.
  if (typeof text === 'string' && !isObject(map))
    layers.push(textLayer(text, placeOf('values'), `helm.values of ${nameOfApp(app)}`, around));
  else layers.push({ form: 'map', values: isObject(map) ? map : undefined, place: placeOf('valuesObject') });

  const parameters = listAt<Parameter>(option('parameters')).map((given) => ({
    ...given,
    name: String(given.name),
    value: expand(String(given.value ?? '')),
  }));
  if (parameters.length > 0) layers.push(parameterLayer(parameters, placeOf('parameters')));
  for (const { name: key, path } of listAt<{ name: string; path: string }>(helm.fileParameters))
    layers.push(
      ...filesNamed(path).map(
        (file): Layer => ({ form: 'map', values: valuesWith(splitKey(key), String(around.tree.read(file))) }),
      ),
    );
  around.unread.push(...packed.slice(packedValues.paths.length));

  return {
    tool: helmTool,
    files,
    ...(artifact ? chartIn(artifact, folder, files, around) : chartElsewhere(source, folder, around)),
    packedValues,
    release: textAt(helm, 'releaseName') ?? name,
    namespace: textAt(helm, 'namespace') ?? destination,
    layers,
    parameters,
    flags: flagsOf(helm, around),
  };
}

function chartElsewhere({ value, index }: ArgoSource, folder: string, around: Surroundings): FoundChart {
  const [url = '', name, wanted = 'HEAD'] = ['repoURL', 'chart', 'targetRevision'].map((key) => textAt(value, key));
  if (!name && !url.startsWith('oci://')) return distantChart(url, wanted, folder, around);
  const last = valueAt(around.app.ref?.facts, ['status', 'history', 0]);
  const version = isExactVersion(wanted)
    ? wanted
    : (textAt(last, 'revisions', index) ?? textAt(last, 'revision') ?? wanted);
  // Argo CD takes an address without a scheme for a registry. One with `oci://` ends in the chart's name.
  if (url.startsWith('oci://'))
    return remoteChart({ repository: url.slice(0, url.lastIndexOf('/')), name: posix.basename(url), version }, around);
  return remoteChart({ repository: !url || URL.test(url) ? url : `oci://${url}`, name: name ?? '', version }, around);
}

/** `$values/path` starts at the top of the source whose `ref` is `values`. */
function filesOfOtherSource(path: string, { value }: Declaration, around: Surroundings): string[] {
  const [ref = '', ...rest] = path.split('/');
  const other = argoSourcesOf(value).find(({ source }) => `$${source.ref}` === ref)?.source;
  if (!other) throw notRendered(`${nameOfApp(around.app)} names ${path}, but has no source with that ref.`);
  const checkout = checkoutOf(textAt(other, 'repoURL'), around);
  requireBranch(checkout, textAt(other, 'targetRevision'), around);
  return filesAt(around.repository.artifactOf(checkout.top), posix.join('.', ...rest));
}

function filesAt(artifact: Artifact, pattern: string): string[] {
  const { isGlob, base } = picomatch().scan(pattern);
  const paths =
    isGlob && !artifact.fileAt(pattern)
      ? artifact.filesUnder(base || '.').filter((path) => picomatch().isMatch(path, pattern))
      : [pattern];
  return paths.flatMap((path) => artifact.fileAt(path) ?? []);
}

/** A chart may ask which APIs the cluster has. The cluster has at least the APIs of the app's own objects. */
function flagsOf(helm: JsonObject, { app }: Surroundings): string[] {
  const served = listAt<Record<string, string>>(app.ref?.facts, 'status', 'resources')
    .filter(({ group }) => group?.includes('.'))
    .flatMap(({ group, version, kind }) => [`${group}/${version}`, `${group}/${version}/${kind}`]);
  return [
    ...unique([...textsIn(helm.apiVersions), ...served]).map((version) => `--api-versions=${version}`),
    ...(helm.kubeVersion ? [`--kube-version=${helm.kubeVersion}`] : []),
    ...(helm.skipSchemaValidation ? ['--skip-schema-validation'] : []),
  ];
}
