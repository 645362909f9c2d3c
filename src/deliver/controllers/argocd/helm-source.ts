import { posix } from 'node:path';
import { isObject } from '../../../core/base/json.js';
import { listAt, mapAt, textAt, textsIn, valueAt } from '../../../core/yaml/location.js';
import { nameOfApp } from '../../git/apps/app.js';
import { findBranch, folderAt } from '../../git/apps/locate.js';
import { within } from '../../git/apps/place.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import {
  chartIn,
  distantChart,
  type FoundChart,
  isExactVersion,
  remoteChart,
} from '../../git/tools/helm/chart-address.js';
import type { Key } from '../../git/tools/helm/keys.js';
import { parameterLayer, splitKey, textLayer, unreadLayer } from '../../git/tools/helm/layers.js';
import type { HelmPart, Layer, Parameter } from '../../git/tools/helm/part.js';
import { helmTool } from '../../git/tools/helm/tool.js';
import { READ_FROM_GIT } from '../fact-filters.js';
import { inlineKeysOf } from './inline-keys.js';
import { argoPlatform } from './platform.js';
import type { ArgoSource } from './spec.js';
import { addressOf, SCHEME } from './spec.js';
import { fileParameterLayer, valueFileLayers } from './value-files.js';
import { compileVariables, syncedRevisionOf } from './variables.js';

export function argoHelmPart(
  source: ArgoSource,

  around: Surroundings,
): HelmPart {
  const { app, repository } = around;
  const helm = mapAt(source.value, 'helm');
  const name = app.ref?.name ?? '';
  const destination = textAt(source.application, 'spec', 'destination', 'namespace') ?? 'default';
  const expand = compileVariables(source, around);
  const checkout = source.value.chart ? undefined : findBranch(addressOf(source.value), around);
  const artifact = checkout && repository.artifactOf(checkout.top);
  const folder = folderAt(source.value, 'path');
  const lookup = { ...source, expand, artifact, folder, around };
  const parameters = listAt<Parameter>(helm.parameters).map((given) => ({
    ...given,
    name: String(given.name),
    value: expand(String(given.value ?? '')),
  }));
  const layers = [
    ...valueFileLayers(textsIn(helm.valueFiles), lookup),
    ...inlineLayers(source, parameters, around),
    ...listAt(helm.fileParameters).map((given) =>
      fileParameterLayer(splitKey(textAt(given, 'name') ?? ''), textAt(given, 'path') ?? '', lookup),
    ),
  ];
  return {
    tool: helmTool,
    files: around.partFiles,
    ...(artifact ? chartIn(artifact, folder, around) : chartElsewhere(source, folder, around)),
    release: textAt(helm, 'releaseName') ?? name,
    namespace: textAt(helm, 'namespace') ?? destination,
    layers,
    parameters,
    platform: argoPlatform(app, helm),
    flags: helm.skipSchemaValidation ? ['--skip-schema-validation'] : [],
  };
}

/** The values and parameters in an Application itself. Where Git does not show them all, the state has their keys. */
function inlineLayers({ value, versions }: ArgoSource, parameters: Parameter[], around: Surroundings): Layer[] {
  const helm = mapAt(value, 'helm');
  const what = (key: string) => `helm.${key} of ${nameOfApp(around.app)}`;
  const placeOf = (key: string) => {
    const version = versions.find((one) => valueAt(one.value, ['helm', key]) !== undefined) ?? versions.at(-1);
    return within(version?.place, 'helm', key);
  };
  const withUnread = (key: string, keys: Key[] | undefined, read: () => Layer[]): Layer[] => {
    if (helm[key] === READ_FROM_GIT) return [unreadLayer(what(key), keys, around)];
    return [...read(), ...(keys?.length ? [unreadLayer(what(key), keys, around)] : [])];
  };
  const [valueKeys, parameterKeys] = [inlineKeysOf(helm, 'values'), inlineKeysOf(helm, 'parameters')];
  const { values: text, valuesObject: map } = helm;
  return [
    // Argo CD reads `values` only where there is no `valuesObject`.
    ...withUnread(map || !text ? 'valuesObject' : 'values', valueKeys, () => [
      typeof text === 'string' && !map
        ? textLayer(text, placeOf('values'), what('values'), around, valueKeys)
        : { form: 'map', values: isObject(map) ? map : undefined, place: placeOf('valuesObject') },
    ]),
    ...withUnread('parameters', parameterKeys, () =>
      parameters.length > 0 ? [parameterLayer(parameters, placeOf('parameters'))] : [],
    ),
  ];
}

function chartElsewhere({ value, index }: ArgoSource, folder: string, around: Surroundings): FoundChart {
  const [url = '', name, wanted = 'HEAD'] = ['repoURL', 'chart', 'targetRevision'].map((key) => textAt(value, key));
  if (!name && !url.startsWith('oci://')) return distantChart({ url, revision: wanted }, folder, around);
  const version = isExactVersion(wanted) ? wanted : (syncedRevisionOf(around.app.ref?.facts, index) ?? wanted);
  // Argo CD takes an address without a scheme for a registry. One with `oci://` ends in the chart's name.
  if (url.startsWith('oci://'))
    return remoteChart({ repository: url.slice(0, url.lastIndexOf('/')), name: posix.basename(url), version }, around);
  return remoteChart(
    { repository: !url || SCHEME.test(url) ? url : `oci://${url}`, name: name ?? '', version },
    around,
  );
}
