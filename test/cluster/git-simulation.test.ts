import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { SOURCES } from '../simulation/git/estate.ts';
import { histories } from '../simulation/git/histories.ts';
import { play } from '../simulation/git/play.ts';
import { runs } from '../support/arbitraries.ts';
import { TestProject } from '../support/project.ts';
import { eventually, runPods, useLab } from './lab/index.ts';

const REPLAYED = Number(process.env.TRUEUP_REPLAYS ?? 2);
const APPLICATIONS = 'applications.argoproj.io';

const { cluster, argo } = useLab();
const cache = new TestProject();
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
  async (i, history) => {
    const controller = new ArgoController();
    const options = { cache: cache.directory, namespace: `history-${i}` };
    const real = await play(history, { ...options, controller }).finally(() => argo.forget(controller.project));
    expect(real, JSON.stringify(history)).toEqual(await play(history, options));
  },
);

it.each(sample.slice(REPLAYED))('history %i keeps the promises', async (_, history) => {
  await expect(play(history, { cache: cache.directory }), JSON.stringify(history)).resolves.not.toEqual([]);
});

const FIRST_WAVE_SYNCED = [{ type: 'correct', syncs: true }, { type: 'correct' }];

it.each([
  ['the only toleration', { isDedicated: false }, { hasStages: true, maxWorkloads: 1, policies: ['maintenance'] }],
  ['one of two tolerations', { isDedicated: true }, { maxWorkloads: 2, policies: ['spot', 'maintenance'] }],
])('keeps the promises when %s is undone while the second wave is unsynced', async (_, layout, rest) => {
  const steps = [...FIRST_WAVE_SYNCED, { type: 'undo', index: 0 }];
  const history = { layout: { ...layout, pinsAgent: true, lineEnd: '\n' }, ...rest, steps };
  await expect(play(history, { cache: cache.directory })).resolves.not.toEqual([]);
});

it('keeps the promises when an undo empties a list in a patch, and then takes it out of the base', async () => {
  const steps = [
    { type: 'correct', syncs: true },
    { type: 'editAsOwner', source: 'kustomize', edit: 'upgradeAgent', tag: '9.0', isForProduction: true },
    { type: 'correct' },
    { type: 'undo', index: 1 },
  ];
  const history = { layout: { lineEnd: '\n' }, hasStages: true, policies: ['agent2', 'maintenance'], steps };
  await expect(play(history, { cache: cache.directory })).resolves.not.toEqual([]);
});
