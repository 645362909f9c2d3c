import { isOperator } from '../../../cluster/operators/operator.js';
import { Store } from '../../../cluster/store/store.js';
import { collecting, InputError, type Problem, throwProblems } from '../../../core/base/problems.js';
import { count, listOf } from '../../../core/base/words.js';
import type { ClusterPlan } from '../../../core/plan/plan.js';
import { updateOf } from '../../../engine/plan/decision.js';
import { settingsFor } from '../../../policy/settings/settings.js';
import { checkScenario } from '../../../rehearsal/chosen-nodes.js';
import { REHEARSAL_NEEDS, sketchedFor } from '../../../rehearsal/needs.js';
import { rehearse as rehearseCluster } from '../../../rehearsal/rehearse.js';
import type { ClusterRehearsal, Rehearsal, Scenario } from '../../../rehearsal/result.js';
import { providersOf, type StateProvider } from '../clusters/providers.js';
import { hashKeyOf, type RunOptions } from '../options.js';
import { Project } from '../project.js';

export interface RehearseOptions extends RunOptions {
  /** Rehearses on the cluster as the policies would leave it. @default false */
  readonly corrected?: boolean;
}

export interface RehearseResult {
  readonly rehearsal: Rehearsal;
  /** Why the clusters in `rehearsal.failed` failed. */
  readonly problems: readonly Problem[];
}

type Played = Pick<Rehearsal, 'clusters' | 'failed'> & Pick<RehearseResult, 'problems'>;

const WITHOUT_STATE = "Pass --live to read the cluster of kubectl's current context, or --state with an export";

/**
 * What `trueup rehearse` prints. A cluster that fails does not stop the others.
 * @throws InputError
 */
export async function rehearse(scenario: Scenario, options: RehearseOptions = {}): Promise<RehearseResult> {
  checkScenario(scenario);
  const { corrected: isCorrected = false } = options;
  const { problems, ...played } = await (isCorrected ? playCorrected : playAsItIs)(scenario, options);
  if (played.clusters.length === 0) throw new InputError(problems);
  return { rehearsal: { scenario, isCorrected, ...played }, problems };
}

async function playAsItIs(scenario: Scenario, options: RunOptions): Promise<Played> {
  const problems: Problem[] = [];
  const project = await Project.open(options, problems);
  const operators = (await collecting(problems, () => project.loadDefinitions()))?.filter(isOperator);
  const providers = (await collecting(problems, () => providersOf(project, WITHOUT_STATE))) ?? [];
  throwProblems(problems);

  const [clusters, failed]: [ClusterRehearsal[], string[]] = [[], []];
  for (const { name, read } of providers.map(forRehearsal)) {
    const rehearsed = await collecting(problems, async () => {
      const store = new Store(name, await read([]), { hashKey: hashKeyOf(options), operators });
      options.onProgress?.(`Rehearsing in ${name}`);
      return rehearseCluster(store, scenario, { pools: settingsFor(project.settings, name).nodePools });
    });
    if (rehearsed) clusters.push(rehearsed);
    else failed.push(name);
  }
  return { clusters, failed, problems };
}

async function playCorrected(scenario: Scenario, options: RunOptions): Promise<Played> {
  const [{ openInputs }, { planProject }] = await Promise.all([import('../inputs.js'), import('./plan-project.js')]);
  const inputs = await openInputs(options);
  if (inputs.policies.length === 0) {
    options.onWarning?.({ where: '--corrected', message: 'changes nothing, since there are no policies' });
    return playAsItIs(scenario, options);
  }
  const rehearsed = new Map<string, ClusterRehearsal>();
  const { plan, problems } = await planProject(
    { ...inputs, providers: inputs.providers.map(forRehearsal) },
    {
      observe({ store, site }, decisions, { plan }) {
        options.onProgress?.(`Rehearsing in ${store.name}`);
        const updates = decisions.flatMap(updateOf);
        const result = rehearseCluster(store, scenario, { pools: site.settings.nodePools, updates });
        rehearsed.set(store.name, { ...result, unchecked: [...result.unchecked, ...leftOutOf(plan)] });
      },
    },
  );
  for (const warning of plan.warnings) options.onWarning?.(warning);
  return { clusters: plan.clusters.flatMap(({ name }) => rehearsed.get(name) ?? []), failed: plan.failed, problems };
}

/** Adds what a rehearsal needs to the plan's own read, since standard input can be read only once. */
function forRehearsal(provider: StateProvider): StateProvider {
  return { ...provider, read: (needs) => provider.read([...needs, ...REHEARSAL_NEEDS], sketchedFor()) };
}

function leftOutOf({ held, waiting, notEvaluated }: ClusterPlan): string[] {
  const parts = [
    held.length > 0 && count(held.length, 'held change'),
    waiting.length > 0 && count(waiting.length, 'waiting change'),
    notEvaluated.length > 0 && `${count(notEvaluated.length, 'policy')} that could not be evaluated`,
  ].filter((part) => part !== false);
  return parts.length > 0 ? [`The corrections leave out ${listOf(parts)}. trueup plan tells why.`] : [];
}
