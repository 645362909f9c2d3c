import type { Construct } from 'constructs';
import { Scalar } from 'yaml';
import { isObject } from '../../../core/base/json.js';
import { InputError } from '../../../core/base/problems.js';
import { listOf } from '../../../core/base/words.js';
import { type AnyObject, idOf } from '../../../core/kube/identity.js';
import { doubleQuoted } from '../../../core/kube/write-yaml.js';
import type { ClusterPlan } from '../../../core/plan/plan.js';
import type { Entry } from '../../../engine/plan/entries.js';
import { ClusterChart } from '../../../output/files/cluster-chart.js';
import { readManifest } from '../../../output/files/earlier-output.js';
import { settingsFor } from '../../../policy/settings/settings.js';
import { openInputs } from '../inputs.js';
import type { RunOptions } from '../options.js';
import { planProject } from './plan-project.js';

/** One cluster's corrections as a chart, for an existing cdk8s app to include. */
export class TrueupChart extends ClusterChart {
  /** Plans a project, without writing to it. If it has several clusters, `options.cluster` picks one. */
  static async load(scope: Construct, id: string, options: RunOptions = {}): Promise<TrueupChart> {
    const inputs = await openInputs(options);
    const names = inputs.providers.map(({ name }) => name);
    if (names.length > 1)
      throw new InputError({
        where: `chart ${id}`,
        message: `a chart is for one cluster; pick ${listOf(names, 'or')}`,
      });
    const { results, plan } = await planProject(inputs);
    const manifests = results.flatMap(({ entries }) => entries.flatMap(manifestsOf));
    const { guard } = settingsFor(inputs.project.settings, names[0] ?? '').gitops;
    const hasGuard = guard && manifests.some(({ kind }) => kind !== 'PersistentVolume');
    return new TrueupChart(scope, id, plan.clusters[0] as ClusterPlan, manifests, hasGuard);
  }

  private constructor(
    scope: Construct,
    id: string,
    /** What the chart changes, and what is held. */
    readonly plan: ClusterPlan,
    manifests: readonly AnyObject[],
    hasGuard: boolean,
  ) {
    super(scope, id);
    if (hasGuard) this.addGuard(undefined);
    for (const manifest of manifests) this.addManifest(manifest);
    for (const object of this.apiObjects) {
      const toJson = object.toJson.bind(object);
      object.toJson = () => {
        const json = toJson();
        return protect(json, idOf(json));
      };
    }
  }
}

/** A change that lets a volume be deleted has to be synced apart from all others, so it is no part of the chart. */
function manifestsOf({ manifest, text, memory: { file = '' } }: Entry): AnyObject[] {
  if (manifest) return manifest.leaf === 'one-off' ? [] : [manifest.object];
  return text !== undefined && /^apply\/[^/]+\/(?!one-off)/.test(file) ? [readManifest(text, file)] : [];
}

// Strings that cdk8s's writer leaves bare or misfolds, and that kubectl then reads as something else.
const NEEDS_QUOTES = /^[+-]?_*(0_*[oOXB][\da-fA-F_]*|[\d_.]*[eE][+-]?[\d_]*_[\d_]*)$|^[+-]_[\d_.]*$|^\s/;

/** cdk8s writes the YAML of a user's app. It gets such strings as quoted YAML nodes, which are plain strings in JSON. */
function protect(value: unknown, id: string): unknown {
  if (Array.isArray(value)) return value.map((item) => protect(item, id));
  if (isObject(value)) {
    if (Object.keys(value).some((key) => key === '<<' || NEEDS_QUOTES.test(key))) throw unwritable(id);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, protect(item, id)]));
  }
  if (typeof value !== 'string') return value;
  if (doubleQuoted(value) !== JSON.stringify(value)) throw unwritable(id);
  return NEEDS_QUOTES.test(value) ? Object.assign(new Scalar(value), { type: Scalar.QUOTE_DOUBLE }) : value;
}

function unwritable(id: string): InputError {
  return new InputError({
    where: id,
    message: "has text that cdk8s's YAML writer would change; deliver it with trueup synth",
  });
}
