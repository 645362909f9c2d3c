import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { runs } from '../../support/arbitraries.ts';
import { TestProject } from '../../support/project.ts';
import { SOURCES } from '../simulation/git/estate.ts';
import { histories } from '../simulation/git/histories.ts';
import { play } from '../simulation/git/play.ts';
import { eventually, runPods, useLab } from './lab/index.ts';

const REPLAYED = Number(process.env.TRUEUP_REPLAYS ?? 2);
const APPLICATIONS = 'applications.argoproj.io';

const { cluster, controller: argo } = useLab();
const cache = new TestProject();
beforeAll(() => void cluster.kubectl(['create', 'priorityclass', 'database', '--value=1000']));
afterAll(() => cache.remove());

/** The model's operations on the real Argo CD. Its apps sync only when the history says so. */
class ArgoController {
  repoUrlOf = (project) => `file://${project.directory}`;

  async deploy(project, namespace) {
    Object.assign(this, { project, namespace: await cluster.namespace(namespace) });
    for (const [name, source] of Object.entries(SOURCES))
      argo.deploy(project, `${namespace}-${name}`, namespace, { source, syncPolicy: {} });
  }

  async sync(project, names) {
    const operation = { sync: { revision: project.git('rev-parse', 'HEAD') } };
    for (const name of names) cluster.patch(APPLICATIONS, `${this.namespace}-${name}`, 'argocd', { operation });
    await eventually(() => expect(argo.apps(project).filter((app) => app.operation)).toEqual([]));
  }

  setImage(name, image) {
    cluster.kubectl(['set', 'image', `statefulset/${name}`, `db=${image}`, `--namespace=${this.namespace}`]);
  }

  rollOut = () => runPods(cluster, this.namespace);

  objects() {
    const { project, namespace } = this;
    const volume = cluster.get('pv', `volume-${namespace}`);
    return [...argo.apps(project), ...cluster.list('statefulsets', namespace), volume];
  }
}

const sample = fc.sample(histories, runs(20)).map((history, i) => [i, history]);

it.each(sample.slice(0, REPLAYED))(
  'history %i goes on the real Argo CD as it does in the model',
  async (i, { layout, ...rest }) => {
    const history = { ...rest, layout: { ...layout, isFlux: false } };
    const controller = new ArgoController();
    const options = { cache: cache.directory, namespace: `history-${i}` };
    const real = await play(history, { ...options, controller }).finally(() => argo.forget(controller.project));
    expect(real, JSON.stringify(history)).toEqual(await play(history, options));
  },
);

it.each(sample.slice(REPLAYED))('history %i keeps the promises', async (_, history) => {
  await expect(play(history, { cache: cache.directory }), JSON.stringify(history)).resolves.not.toEqual([]);
});

const SYNCED = { type: 'correct', syncs: true };
const [CORRECTED, UNDONE] = [{ type: 'correct' }, { type: 'undo', index: 0 }];
const upgraded = (source) => ({ type: 'editAsOwner', source, edit: 'upgradeAgent', tag: '9.0', isForProduction: true });

/** Histories that few seeds give. */
const RARE = {
  'a label meets changes by hand and unsynced commits': {
    policies: ['team'],
    steps: [
      ...[0, 2, 4].map((index) => ({ type: 'changeByHand', index })),
      { type: 'editAsOwner', source: 'plain', edit: 'dropAgent' },
      { type: 'editAsOwner', source: 'kustomize', edit: 'tolerate' },
      { type: 'editAsOwner', source: 'helm', edit: 'addContainer' },
      SYNCED,
    ],
  },
  'the only toleration is undone while the second wave is unsynced': {
    layout: { pinsAgent: true },
    hasStages: true,
    maxWorkloads: 1,
    policies: ['maintenance'],
    steps: [SYNCED, CORRECTED, UNDONE],
  },
  'one of two tolerations is undone while the second wave is unsynced': {
    layout: { isDedicated: true, pinsAgent: true },
    maxWorkloads: 2,
    policies: ['spot', 'maintenance'],
    steps: [SYNCED, CORRECTED, UNDONE],
  },
  'an undo empties a list in a patch, and then takes it out of the base': {
    hasStages: true,
    policies: ['maintenance', 'agent2'],
    steps: [SYNCED, upgraded('kustomize'), CORRECTED, UNDONE],
  },
  'an undo takes one toleration out of the base, and a patch the other': {
    layout: { isDedicated: true },
    policies: ['maintenance', 'undedicate'],
    steps: [SYNCED, UNDONE],
  },
  'a removed toleration returns to a file in which a Retain stays': {
    layout: { isDedicated: true },
    policies: ['retain', 'maintenance', 'undedicate'],
    steps: [SYNCED],
  },
  'an undo takes a field and a list out of a base in waves': {
    hasStages: true,
    maxWorkloads: 2,
    policies: ['agent2', 'maintenance', 'priority'],
    steps: [],
  },
  "an undo meets an owner's edit that is unsynced": {
    layout: { pinsAgent: true },
    hasStages: true,
    maxWorkloads: 2,
    policies: ['agent2', 'spot', 'maintenance'],
    steps: [SYNCED, SYNCED, upgraded('plain'), UNDONE],
  },
  'one policy gets a pull request while the undo of a patch is unsynced': {
    hasStages: true,
    maxWorkloads: 2,
    policies: ['agent2', 'maintenance', 'priority'],
    steps: [SYNCED, UNDONE, { type: 'open', branch: 'only', index: 0 }],
  },
  'a policy gets a rival while its earlier value is unsynced': {
    policies: ['agent2'],
    steps: [CORRECTED, { type: 'changePolicies', policies: ['agent3', 'rivalAgent'] }, SYNCED],
  },
  'an undo has to leave a list over one that is undone later': {
    layout: { isDedicated: true },
    policies: ['spot', 'undedicate'],
    steps: [SYNCED, { type: 'undo', index: 1 }],
  },
  'the owner changes the list under a value of ours': {
    layout: { isDedicated: true },
    policies: ['spot', 'undedicate'],
    steps: [SYNCED, { type: 'editAsOwner', source: 'helm', edit: 'tolerate' }],
  },
};

const cases = Object.entries(RARE).flatMap((rare) => ['Argo CD', 'Flux'].map((controller) => [controller, ...rare]));

it.each(cases)('keeps the promises under %s when %s', async (controller, _, { layout, ...rest }) => {
  const history = { layout: { lineEnd: '\n', isFlux: controller === 'Flux', ...layout }, ...rest };
  await expect(play(history, { cache: cache.directory })).resolves.not.toEqual([]);
});
