import { expect, it } from 'vitest';
import { Store } from '../../../src/cluster/store/store.js';
import { rehearse } from '../../../src/rehearsal/rehearse.js';
import { useNodeLab } from './lab/nodes/index.ts';
import { changedWorkloadOf, comesBack, verdictOn } from './rehearsal/changes.ts';
import { keepEvidence, tally } from './rehearsal/evidence.ts';
import { disagreements, observedFates } from './rehearsal/fates.ts';
import { changeRecipes, sample, scenarioRecipes } from './rehearsal/recipes.ts';
import { play, scenarioOf } from './rehearsal/scenarios.ts';
import { onEachCluster, timeoutFor } from './rehearsal/small-cluster.ts';

const lab = useNodeLab();
const scenarios = sample(scenarioRecipes, 50);
const changes = sample(changeRecipes, 40);

it('foresees what drains, upgrades and outages do to generated clusters', timeoutFor(scenarios), async () => {
  const results = await onEachCluster(lab, 'scenario', scenarios, async (cluster) => {
    const [state, scenario] = [await cluster.export(), scenarioOf(cluster)];
    const { pods } = rehearse(new Store('lab', structuredClone(state)), scenario);
    const played = await play(cluster, scenario);
    const wrong = disagreements(pods, observedFates(played));
    const evidence = wrong.length > 0 && keepEvidence(cluster, { state, scenario, ...played });
    return { type: scenario.type, pods, wrong, evidence };
  });

  const pods = results.flatMap(({ pods }) => pods);
  const outcomes = tally(pods.map(({ certain, outcome }) => (certain ? outcome : 'uncertain')));
  console.info(tally(results.map(({ type }) => type)), outcomes);
  expect(results.filter(({ evidence }) => evidence).map(({ wrong, evidence }) => [...wrong, evidence])).toEqual([]);
  expect(Object.keys(outcomes)).toEqual(expect.arrayContaining(['moves', 'blocked', 'stranded', 'lost']));
  expect(outcomes.uncertain ?? 0).toBeLessThan(pods.length / 3);
});

it('delivers the changes whose pods come back, and holds the others', timeoutFor(changes), async () => {
  const tried = await onEachCluster(lab, 'change', changes, async (cluster) => {
    const changed = await changedWorkloadOf(cluster);
    if (!changed) return [];
    const state = await cluster.export();
    const { reason, says, isCertain } = verdictOn(changed, state);
    const back = await comesBack(cluster, changed);
    // A change may be held for another reason, such as a field that a manifest cannot remove.
    const isJudged = isCertain && ['delivered', 'unschedulable', 'not-admitted'].includes(reason);
    const isWrong = isJudged && back !== (reason === 'delivered');
    const evidence = isWrong && keepEvidence(cluster, { state, changed, back, after: cluster.pods });
    return { verdict: `${reason}${isCertain ? '' : ', uncertain'}, ${back ? 'back' : 'not back'}`, says, evidence };
  });

  const results = tried.flat();
  const verdicts = tally(results.map(({ verdict }) => verdict));
  console.info(verdicts);
  expect(results.filter(({ evidence }) => evidence)).toEqual([]);
  expect(Object.keys(verdicts)).toEqual(
    expect.arrayContaining(['delivered, back', 'unschedulable, not back', 'not-admitted, not back']),
  );
});
