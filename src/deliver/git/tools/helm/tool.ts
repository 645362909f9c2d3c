import { formatPath } from '../../../../core/kube/field-path.js';
import type { Hold } from '../../../../core/plan/plan.js';
import { isHold } from '../../../../core/plan/plan.js';
import { settingsHint } from '../../../../policy/settings/hint.js';
import { nameOfApp } from '../../apps/app.js';
import { notRendered } from '../../apps/not-found.js';
import { partAt } from '../../apps/place.js';
import { platformOf } from '../../apps/platform.js';
import { patchRewriteFor } from '../kustomize/operations.js';
import { postRendererSlots } from '../kustomize/patch-slots.js';
import type { Holder } from '../kustomize/setters.js';
import { writesThrough } from '../kustomize/setters.js';
import type { EntrySource, Installation, Tool } from '../tool.js';
import { budgetValues } from './budget-values.js';
import { chartIn, localChart } from './chart-address.js';
import { isDerived } from './derived.js';
import { isHook } from './hooks.js';
import { fileLayer } from './layers.js';
import type { HelmPart } from './part.js';
import { mayBeRandom } from './randomness.js';
import { renderHelm } from './render.js';
import { valueWrites } from './value-writes.js';

export const helmTool: Tool<HelmPart> = {
  render: async (...inputs) => (await renderHelm(...inputs)).map((object) => ({ object })),

  async *sourceWrites(write, built, bench) {
    yield* writesThrough(postRenderersOf(built.part), write, built, bench.tree);
    if (!write.isPatch) yield* valueWrites(write, built, bench);
  },

  async *patchWrites(write, built, bench) {
    const { postRenderers } = built.part;
    // Where environments share the declaration of a release, one environment's values are a patch of that.
    if (!write.isPatch) for await (const next of valueWrites(write, built, bench)) if (!isHold(next)) yield next;
    if (postRenderers && !built.part.postRendersHooks && isHook(built.object)) yield UNREACHABLE_HOOK;
    else yield* postRendererSlots(built.object, postRenderers?.place, patchRewriteFor(write, built));
  },

  markers: ['Chart.yaml'],
  entryPart(source) {
    const { entry, artifact, folder } = source;
    const isChart = entry.values || entry.chart || artifact.fileAt(folder, 'Chart.yaml');
    // For a path that leads nowhere, `releaseOf` has the hold.
    return isChart || !artifact.isFolder(folder) ? (installation) => releaseOf(source, installation) : undefined;
  },
  templating: {
    valuesOf: ({ layers }) => layers.map(({ values }) => values),
    mayBeRandom,
    asUpgrade: (part, installed) => ({ ...part, installed }),
    isDerived,
    budgetWrites: (budget, ...inputs) => valueWrites(...inputs, ({ values }) => budgetValues(budget, values)),
    noValueFor: (app, path) => ({
      reason: 'unmapped-value',
      message: `It is deployed by ${nameOfApp(app)} from a chart in which no value was found that sets ${formatPath(path)}. Change the chart or, if it has such a value, name it under sources in trueup.yaml.`,
    }),
    refusalAdvice: 'If the chart needs another value with it, give the policy helmValues.',
  },
};

const UNREACHABLE_HOOK: Hold = {
  reason: 'unmapped-value',
  message:
    'It is a Helm hook, which neither a post-renderer nor an upgrade touches, and the chart has no value for this. Change the chart.',
};

/** A release's post-renderers, starting with the one that runs last. Flux runs each as a kustomization. */
function postRenderersOf({ postRenderers = { value: [] } }: HelmPart): Holder[] {
  return postRenderers.value.map((_, i) => partAt(postRenderers, i, 'kustomize')).reverse();
}

function releaseOf(
  { entry, artifact, path, folder, file: named }: EntrySource,
  { release, namespace, around }: Installation,
): HelmPart {
  const { app, repository } = around;
  const file = named ?? artifact.fileAt(path, 'values.yaml');
  if (!file) throw notRendered(`The source ${entry.path} is missing, or leads out of the repository.`);
  around.partFiles.push(file);
  const chartPath = entry.chart ? repository.fromTop(entry.chart) : folder;
  const isHere = artifact.fileAt(chartPath, 'Chart.yaml');
  if (!isHere && !entry.chart) {
    const hint = settingsHint('sources', { owner: entry.owner, match: entry.match, path: entry.path, chart: 'PATH' });
    throw notRendered(
      `The state does not say which chart ${nameOfApp(app)} installs. Run trueup snapshot again, or name a copy of it:\n${hint}`,
    );
  }
  return {
    tool: helmTool,
    files: around.partFiles,
    chart: isHere ? chartIn(artifact, chartPath, around).chart : localChart(entry.chart ?? '', repository),
    release,
    namespace,
    layers: [fileLayer(file, around)],
    parameters: [],
    platform: platformOf(app),
    flags: [],
  };
}
