import { mapValues } from '../../../../core/base/json.js';
import { isKeptByHelm } from '../../../../core/kube/annotations.js';
import { type AnyObject, isKind } from '../../../../core/kube/identity.js';
import { mapAt } from '../../../../core/yaml/location.js';
import type { Rewrite } from './actions.js';
import { withTemplatesRewritten } from './actions.js';
import type { Chart } from './charts.js';
import { isHook } from './hooks.js';

const NAME = 'trueup.lookup';
export const LOOKUPS: Rewrite = { name: 'lookup', instead: 'list', through: `include "${NAME}" | fromJson` };
/** Whether a chart keeps a value does not depend on what that is. This one is valid base64, and a number either way. */
const ANY_VALUE = { ConfigMap: '1234', Secret: btoa('1234') };

/** `helm template` finds nothing with `lookup`. In this copy of a chart, `lookup` finds the given objects. */
export function withLookups(chart: Chart, objects: readonly AnyObject[]): Chart {
  const found = objects.map((object) => {
    const { apiVersion, kind, metadata } = object;
    return [[apiVersion, kind, metadata.namespace ?? '', metadata.name].join('/'), asStored(object)];
  });
  const all = JSON.stringify(JSON.stringify(Object.fromEntries(found)));
  const helper = `{{ define "${NAME}" }}{{ get (fromJson ${all}) (join "/" .) | default dict | toJson }}{{ end }}`;
  return new Map([...withTemplatesRewritten(chart, LOOKUPS), [`templates/_${NAME}.tpl`, Buffer.from(helper)]]);
}

/** Whether an object stays in the cluster although an upgrade no longer renders it. */
export function outlivesUpgrade(object: AnyObject): boolean {
  return isKeptByHelm(object) || isHook(object);
}

/** The copy of the chart is written to disk, so it gets the keys of a Secret or ConfigMap, and no more of any object. */
function asStored(object: AnyObject): object {
  const { apiVersion, kind, metadata } = object;
  const value = isKind(object, 'Secret') ? ANY_VALUE.Secret : ANY_VALUE.ConfigMap;
  return {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace: metadata.namespace, labels: metadata.labels, annotations: {} },
    data: mapValues({ ...mapAt(object, 'data'), ...mapAt(object, 'stringData') }, () => value),
  };
}
