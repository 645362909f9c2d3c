import { need } from '../../../cluster/state/state.js';
import type { Store } from '../../../cluster/store/store.js';
import { InputError } from '../../../core/base/problems.js';
import { suggest } from '../../../core/base/words.js';
import { type AnyObject, idOf } from '../../../core/kube/identity.js';
import { builtInKindLike } from '../../../core/kube/kinds.js';
import { type Explanation, explain } from '../../../engine/plan/explanation.js';
import { openInputs } from '../inputs.js';
import type { RunOptions } from '../options.js';
import { type PlanResult, planProject } from './plan-project.js';

/** Explains `KIND/NAMESPACE/NAME`, or `KIND/NAME`, in every cluster that has it. */
export async function explainObject(
  id: string,
  options: RunOptions = {},
): Promise<PlanResult & { explanations: Explanation[] }> {
  const [written = '', ...rest] = id.split('/');
  const [name, namespace] = rest.toReversed();
  if (!written || !name || rest.length > 2) {
    throw new InputError({
      where: id,
      message: 'must be KIND/NAMESPACE/NAME, or KIND/NAME for a volume or another cluster-wide object',
    });
  }
  const kind = builtInKindLike(written.replace(/\.(apps|batch|policy|storage\.k8s\.io)$/, '')) ?? written;
  const explanations = new Map<string, Explanation>();
  let hint = `; the state has no ${kind} objects`;

  const { plan, problems } = await planProject(await openInputs(options), {
    needs: [need(kind, namespace ? [namespace] : undefined)],
    observe(survey, decisions, result) {
      const { store } = survey;
      const created = survey.targets.find(({ live }) => idOf(live) === [kind, ...rest].join('/'))?.live;
      const live = find(store, kind, name, namespace) ?? created;
      const decision = decisions.find(({ target }) => target.live === live);
      if (live) explanations.set(store.name, explain(live, survey, result.plan, decision));
      else hint = hintFor(id, store.resolve(kind), store) || hint;
    },
  });
  if (explanations.size === 0)
    throw new InputError([...problems, { where: id, message: `is not in the state${hint}` }]);
  return { plan, problems, explanations: [...explanations.values()] };
}

function find(store: Store, kind: string, name: string, namespace: string | undefined): AnyObject | undefined {
  return store
    .resolve(kind)
    .map((resolved) => store.get(resolved, name, namespace) ?? store.get(resolved, name))
    .find(Boolean);
}

function hintFor(id: string, kinds: readonly string[], store: Store): string {
  const ids = kinds.flatMap((kind) => store.list(kind).map(idOf));
  const isPartial = kinds.some((kind) => store.hasOnlyPartOf(kind));
  return suggest(id, ids) || (isPartial ? '; a snapshot has only what the policies use, so try --live' : '');
}
