import { posix } from 'node:path';
import { isObject, type JsonObject, own, sha256 } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { listAt, mapAt, textAt, textsIn, timeAt, valueAt } from '../../../core/yaml/location.js';
import type { App } from '../../git/apps/app.js';
import { nameOfApp } from '../../git/apps/app.js';
import { findBranch, findCheckout } from '../../git/apps/locate.js';
import { notRendered } from '../../git/apps/not-found.js';
import { type Origin, partOrMissing } from '../../git/apps/origin.js';
import { type Declaration, within } from '../../git/apps/place.js';
import { platformOf } from '../../git/apps/platform.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import { parseDocuments } from '../../git/repository/tree.js';
import {
  chartIn,
  distantChart,
  type FoundChart,
  isExactVersion,
  remoteChart,
} from '../../git/tools/helm/chart-address.js';
import { absentFileLayers, fileLayer, packedLayer, parameterLayer } from '../../git/tools/helm/layers.js';
import type { HelmPart, Layer } from '../../git/tools/helm/part.js';
import { helmTool } from '../../git/tools/helm/tool.js';
import type { Packing } from '../../git/tools/tool.js';
import { finishing } from './post-build.js';
import { artifactOf, findSource, revisionOf, type SourceRef } from './sources.js';
import { inventoryRefsOf } from './sync-policy.js';
import { valuesFrom } from './values-from.js';
import { postRendersHooks } from './versions.js';

type ReleaseChart = FoundChart &
  Pick<HelmPart, 'replacesDefaults' | 'packing'> & { readonly layers?: readonly Layer[] };

export function helmReleaseOrigin({ value, place }: Declaration, around: Surroundings): Origin {
  const { app } = around;
  const spec = mapAt(value, 'spec');
  const option = (key: string) => around.readable(spec[key], `${key} of ${nameOfApp(app)}`);
  const target = textAt(spec, 'targetNamespace');
  const namespace = target ?? app.ref?.namespace ?? 'default';

  const part = partOrMissing(around, () => {
    const values = option('values');
    const { layers, parameters, unreadTargets } = valuesFrom(listAt(spec, 'valuesFrom'), mapAt(values), around);
    const chart = chartOf(spec, around);
    return {
      tool: helmTool,
      files: around.partFiles,
      ...chart,
      release: shortened(textAt(spec, 'releaseName') ?? [target, app.ref?.name].filter(Boolean).join('-')),
      namespace,
      layers: [
        ...(chart.layers ?? []),
        ...layers,
        { form: 'map', values: isObject(values) ? values : undefined, place: within(place, 'spec', 'values') },
        ...(parameters.length > 0 ? [parameterLayer(parameters, undefined)] : []),
        ...unreadTargets,
      ],
      parameters,
      platform: platformOf(
        app,
        inventoryRefsOf(app.ref?.facts).map(({ apiVersion, kind }) => ({ apiVersion, kind })),
      ),
      asksCluster: true,
      postRendersHooks: postRendersHooks(spec, app),
      flags: valueAt(spec, ['upgrade', 'disableSchemaValidation']) ? ['--skip-schema-validation'] : [],
      postRenderers: { value: listAt(option('postRenderers')), place: within(place, 'spec', 'postRenderers') },
    };
  });
  return { parts: [part], namespace, finish: finishing(mapAt(option('commonMetadata'))), unread: around.unread };
}

/** Helm takes at most 53 characters, so Flux ends a longer name with a digest of it. */
function shortened(release: string): string {
  return release.length > 53 ? `${release.slice(0, 40)}-${sha256(release).slice(0, 12)}` : release;
}

function chartOf(spec: JsonObject, around: Surroundings): ReleaseChart {
  const home = around.app.ref?.namespace;
  if (!spec.chartRef) return chartOfTemplate(mapAt(spec, 'chart', 'spec'), home, around);
  const ref = mapAt(spec, 'chartRef') as SourceRef;
  if (ref.kind === 'ExternalArtifact') {
    const artifact = artifactOf(ref, home, around);
    const folder = ['.', ...artifact.list('.')].find((path) => artifact.fileAt(path, 'Chart.yaml'));
    return chartIn(artifact, folder ?? '.', around);
  }
  const source = findSource(ref, home, around);
  if (ref.kind === 'HelmChart' && source) return chartOfTemplate(mapAt(source, 'spec'), ref.namespace ?? home, around);
  const url = textAt(source, 'spec', 'url') ?? '';
  const [repository, name] = [url.slice(0, url.lastIndexOf('/')), posix.basename(url) || (ref.name ?? '')];
  return remoteChart({ repository, name, version: tagOf(source), isInsecure: isInsecure(source) }, around);
}

const isInsecure = (source: unknown) => Boolean(valueAt(source, ['spec', 'insecure']));

/** An OCIRepository's digest, the tag that it has chosen from a range, or its own tag. */
function tagOf(source: AnyObject | undefined): string | undefined {
  const [digest, range, tag] = ['digest', 'semver', 'tag'].map((key) => textAt(source, 'spec', 'ref', key));
  const chosen = textAt(source, 'status', 'artifact', 'revision')?.split('@')[0];
  return digest ?? (range ? (chosen ?? range) : tag)?.replace('_', '+');
}

function chartOfTemplate(
  template: JsonObject,
  home: string | undefined,

  around: Surroundings,
): ReleaseChart {
  const { app } = around;
  const [name, wanted] = ['chart', 'version'].map((key) => textAt(template, key));
  if (!name) {
    if (app.entry?.chart) return remoteChart({ repository: '', name: '' }, around);
    throw notRendered(`The state does not say which chart ${nameOfApp(app)} installs. Run trueup snapshot again.`);
  }
  const ref = mapAt(template, 'sourceRef') as SourceRef;
  const source = findSource(ref, home, around);
  const url = textAt(source, 'spec', 'url');
  const paths = textsIn(template.valuesFiles);
  const replacesDefaults = paths.length > 0;
  const mayBeMissing = Boolean(template.ignoreMissingValuesFiles);

  if (ref.kind === 'HelmRepository') {
    const deployed = textAt(app.ref?.facts, 'status', 'history', 0, 'chartVersion');
    const version = isExactVersion(wanted) ? wanted : (deployed ?? wanted);
    const found = remoteChart({ repository: url ?? '', name, version, isInsecure: isInsecure(source) }, around);
    return { ...found, replacesDefaults, layers: paths.map((path) => packedLayer(path, mayBeMissing)) };
  }
  const [folder, revision] = [posix.join('.', name, '.'), revisionOf(source)];
  const isOwnSource = ref.name === app.site.settings.gitops.sourceRef.name;
  if (findCheckout(url, around) ? !findBranch({ url, revision }, around) : !isOwnSource) {
    const layers = paths.map((path) => packedLayer(posix.relative(folder, path), mayBeMissing));
    return { ...distantChart({ url, revision }, folder, around), replacesDefaults, layers };
  }

  const artifact = artifactOf(ref, home, around);
  const inSource = paths.map((path) => posix.join('.', path));
  const valueFiles = artifact.filesAt(inSource);
  if (valueFiles.length < paths.length && !mayBeMissing)
    throw notRendered(`A file under valuesFiles of ${nameOfApp(app)} is missing.`);
  const earlierFiles = around.partFiles.length;
  around.partFiles.push(...valueFiles);
  if (mayBeMissing) around.optionalFiles.push(...valueFiles);
  const { defaults, ...found } = chartIn(artifact, folder, around);
  // `valuesFiles` usually starts with the chart's own values, which are then its defaults as in any other release.
  const keepsDefaults = !replacesDefaults || valueFiles[0] === defaults?.file;
  const layers = inSource.flatMap((path, i) => {
    const file = artifact.fileAt(path);
    // The chart's own values are no layer here, so a new file that comes before them would seem to win.
    const isBeneathDefaults = defaults && artifact.filesAt(inSource.slice(i)).includes(defaults.file);
    if (!file) return isBeneathDefaults ? [] : absentFileLayers(artifact, path, around);
    return keepsDefaults && file === defaults?.file ? [] : [fileLayer(file, around)];
  });
  // With any other strategy, Flux packs the chart and its values files anew only when its version changes.
  const seesEdits = template.reconcileStrategy === 'Revision';
  return {
    ...found,
    replacesDefaults: !keepsDefaults,
    packing: seesEdits
      ? undefined
      : packingOf(around.partFiles.slice(earlierFiles), artifact.fileAt(folder, 'Chart.yaml'), app),
    defaults: seesEdits && keepsDefaults ? defaults : undefined,
    layers: seesEdits ? layers : layers.map((layer) => ({ ...layer, place: undefined })),
  };
}

function packingOf(files: readonly string[], versionFile: string | undefined, { ref }: App): Packing | undefined {
  const last = valueAt(ref?.facts, ['status', 'history', 0]);
  const installedAt = timeAt(last, 'firstDeployed') ?? timeAt(last, 'lastDeployed');
  // With `valuesFiles`, Flux adds build metadata to the version.
  const plain = (version: unknown) => String(version).replace(/^v|\+.*/g, '');
  const isDeployed = (content: Buffer) =>
    plain(own(parseDocuments(content).find(isObject), 'version')) === plain(own(last, 'chartVersion'));
  return versionFile && installedAt !== undefined ? { files, versionFile, isDeployed, installedAt } : undefined;
}
