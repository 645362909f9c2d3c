import type { SketchList } from '../cluster/sketches/sketches.js';
import type { State } from '../cluster/state/state.js';
import type { Store } from '../cluster/store/store.js';
import { groupBy, sumOf, unique } from '../core/base/collections.js';
import { idOf } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import type { KubeObject } from '../core/kube/types.js';
import { Chooser } from './chooser.js';
import { playRollouts } from './play-rollouts.js';
import { Replacer } from './replace/replacer.js';
import { rolloutsByUpdate } from './replace/rollouts.js';
import { Scene, type SceneOptions } from './scene.js';
import { Simulation } from './simulation.js';

export interface Aftermath {
  readonly state: State;
  /** How many pods each update restarts, by the id of its object. */
  readonly restarts: ReadonlyMap<string, number>;
}

/** The state once some updates are applied, with the pods that they restart where those most likely land. */
export function aftermathOf(
  state: State,
  store: Store,
  options: Required<Pick<SceneOptions, 'pools' | 'updates'>>,
): Aftermath {
  const scene = new Scene(store, options);
  const rollouts = rolloutsByUpdate(options.updates, scene);
  const restarts = new Map([...rollouts].map(([{ after }, all]) => [idOf(after), sumOf(all, (one) => one.restarts)]));
  const updated = options.updates.map(({ after }) => after as KubeObject);
  const kinds = new Set(updated.map(kindOf));
  const objects = [...state.objects.filter((one) => !kinds.has(kindOf(one)) || !restarts.has(idOf(one))), ...updated];
  const byKind = groupBy(objects, kindOf);

  const simulation = new Simulation(scene, new Chooser(0));
  playRollouts(rollouts, new Replacer(simulation));
  const sketchesAfter = (list: SketchList): SketchList => {
    if (list.kind === 'Node')
      return { ...list, sketches: [...list.sketches, ...simulation.nodes.all.filter((node) => node.isScaledUp)] };
    if (list.kind !== 'Pod') return { ...list, objects: byKind.get(list.kind) };
    const pods = unique(scene.pods.map((pod) => scene.sets.of(pod)))
      .flatMap((set) => [...simulation.membersOf(set).pods])
      .map(({ sketch, today, node }) =>
        sketch === today ? today : { ...sketch, node: node?.name ?? today.node, phase: today.phase },
      );
    return { ...list, objects: undefined, sketches: pods };
  };
  return { state: { ...state, objects, sketches: state.sketches?.map(sketchesAfter) }, restarts };
}
