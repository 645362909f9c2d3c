import type { Need, State } from '../../../cluster/state/state.js';
import { Store } from '../../../cluster/store/store.js';
import type { Site } from '../../../deliver/owners/site.js';
import { compilePublicTexts } from '../../../engine/public-texts.js';
import { needsOfCluster, sketchedOfCluster } from '../../../engine/snapshot/needs.js';
import type { ClusterInput } from '../../../engine/targets.js';
import type { History } from '../../../memory/memory.js';
import { settingsFor } from '../../../policy/settings/settings.js';
import type { Inputs } from '../inputs.js';
import { hashKeyOf, todayOf } from '../options.js';
import type { EarlierOutput } from '../project.js';
import { checkOutputIsShipped } from '../runs/review-project.js';
import { checkIdentity } from './identity.js';
import type { StateProvider } from './providers.js';

/** Reads the state of one cluster: what the policies need, and the kinds in `needs`. */
export async function loadCluster(
  { name, read }: StateProvider,
  output: EarlierOutput,
  inputs: Inputs,
  needs: readonly Need[] = [],
): Promise<ClusterInput> {
  const { project, policies } = inputs;
  const { options, settings } = project;
  const { history } = output;
  const surveyed = inputs.surveyed?.get(name);
  if (surveyed) return { ...surveyed, ...runOf(name, history, inputs) };
  const state = await read(
    [...needsOfCluster(name, policies, settingsFor(settings, name), history), ...needs],
    sketchedOfCluster(name, policies, history),
  );
  checkIdentity(project, name, state, output);
  options.onProgress?.(`Planning ${name}`);
  const site = project.siteOf(name, state);
  checkOutputIsShipped(site, project);
  return inputOf(site, state, history, inputs);
}

/** What the planner starts from in one cluster. */
export function inputOf(site: Site, state: State, history: History, inputs: Inputs): ClusterInput {
  const { project, policies } = inputs;
  const store = new Store(site.name, state, {
    hashKey: hashKeyOf(project.options),
    operators: policies[0]?.operators,
    publicTextsOf: compilePublicTexts(policies, history),
  });
  return { store, site, ...runOf(site.name, history, inputs) };
}

function runOf(cluster: string, history: History, inputs: Inputs): Omit<ClusterInput, 'store' | 'site'> {
  const { project, policies } = inputs;
  const { undo, allowDowngrade, only, stage, restarts } = project.options;
  const { proposed, ...part } = inputs.partIn?.(cluster) ?? {};
  const isUndoAlone = undo && !only?.length;
  return {
    policies,
    history: { ...history, proposed },
    today: todayOf(project.options),
    defines: project.defines,
    undo,
    allowDowngrade,
    scope: { only: undo ? [...undo, ...(only ?? [])] : only, stage, restarts, isUndoAlone, ...part },
  };
}
