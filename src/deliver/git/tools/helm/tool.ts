import { formatPath } from '../../../../core/kube/field-path.js';
import type { Hold } from '../../../../core/plan/plan.js';
import { isHold } from '../../../../core/plan/plan.js';
import { mapAt } from '../../../../core/yaml/location.js';
import { nameOfApp } from '../../apps/app.js';
import { within } from '../../apps/place.js';
import { amendmentFor } from '../kustomize/operations.js';
import { postRendererSlots } from '../kustomize/patch-slots.js';
import type { Holder } from '../kustomize/setters.js';
import { writesThrough } from '../kustomize/setters.js';
import type { Tool } from '../tool.js';
import { isDerived } from './derived.js';
import type { HelmPart } from './part.js';
import { mayBeRandom } from './randomness.js';
import { isHook, renderHelm } from './render.js';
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
    else yield* postRendererSlots(built.object, postRenderers?.place, amendmentFor(write, built));
  },

  templating: {
    valuesOf: ({ layers }) => layers.map(({ values }) => values),
    mayBeRandom,
    asUpgrade: (part, installed) => ({ ...part, installed }),
    isDerived,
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
function postRenderersOf({ postRenderers }: HelmPart): Holder[] {
  const { value = [], place } = postRenderers ?? {};
  return value
    .map((renderer, i) => ({ value: mapAt(renderer, 'kustomize'), place: within(place, i, 'kustomize') }))
    .reverse();
}
