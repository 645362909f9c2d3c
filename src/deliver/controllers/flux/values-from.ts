import type { JsonObject } from '../../../core/base/json.js';
import { isObject } from '../../../core/base/json.js';
import { mergeMaps, valueAt } from '../../../core/yaml/location.js';
import { within } from '../../git/apps/place.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import type { Key } from '../../git/tools/helm/keys.js';
import { keyOfParameter, textLayer, unreadLayer, valuesWith } from '../../git/tools/helm/layers.js';
import type { Layer, Parameter } from '../../git/tools/helm/part.js';
import type { SourceRef } from './sources.js';

interface ValuesRef extends SourceRef {
  readonly valuesKey?: string;
  readonly targetPath?: string;
  readonly literal?: boolean;
}

interface ValuesFrom {
  /** These lie beneath the inline values. */
  readonly layers: Layer[];
  /** The values with a `targetPath` that nothing overrides. */
  readonly parameters: Parameter[];
  /** Those with a `targetPath` that cannot be read. They may win over the inline values. */
  readonly unreadTargets: Layer[];
}

/** The values that a release takes from ConfigMaps and Secrets. */
export function valuesFrom(refs: readonly ValuesRef[], inline: JsonObject, around: Surroundings): ValuesFrom {
  const [layers, unreadTargets]: [Layer[], Layer[]] = [[], []];
  let targets: { parameter: Parameter; key: Key; alwaysWins: boolean }[] = [];
  let merged: unknown = {};
  const layOver = (values: unknown) => {
    merged = mergeMaps(merged, values);
    targets = targets.filter(({ key, alwaysWins }) => alwaysWins || valueAt(values, key) === undefined);
  };
  for (const { kind, name = '', valuesKey = 'values.yaml', targetPath, literal } of refs) {
    const map = kind === 'ConfigMap' ? around.configMap(name, around.app.ref?.namespace) : undefined;
    const text = valueAt(map?.value, ['data', valuesKey]);
    if (targetPath) {
      const key = keyOfParameter(targetPath);
      const alwaysWins = reachesInline(key, merged, inline);
      if (typeof text === 'string')
        targets.push({ parameter: parameterOf(targetPath, text, literal), key, alwaysWins });
      else unreadTargets.push(unreadLayer(`${kind} ${name}`, [key], around));
      merged = mergeMaps(mergeMaps(merged, inline), valuesWith(key, ''));
    } else if (typeof text === 'string') {
      const layer = textLayer(text, within(map?.place, 'data', valuesKey), `${kind} ${name}`, around);
      layers.push(layer);
      layOver(layer.values);
    } else layers.push(unreadLayer(`${kind} ${name}`, undefined, around));
  }
  layOver(inline);
  return { layers, unreadTargets, parameters: targets.map(({ parameter }) => parameter) };
}

/**
 * Flux lays the inline values over a `targetPath`, so they should win. But it does not copy a map that only they have,
 * and a path through such a map changes the inline values themselves.
 */
function reachesInline(key: Key, earlier: unknown, inline: JsonObject): boolean {
  const parents = key.slice(0, -1).map((_, i) => key.slice(0, i + 1));
  const firstNew = parents.find((parent) => !isObject(valueAt(earlier, parent)));
  return firstNew !== undefined && isObject(valueAt(inline, firstNew));
}

function parameterOf(name: string, text: string, isLiteral = false): Parameter {
  if (isLiteral) return { name, value: text, forceString: true };
  const isQuoted = /^(["']).*\1$/s.test(text);
  return isQuoted ? { name, value: text.replace(/^["']+|["']+$/g, ''), forceString: true } : { name, value: text };
}
