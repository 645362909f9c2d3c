import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { runs } from '../../../support/arbitraries.ts';
import { newProject } from '../../../support/project.ts';
import { eventually, runPods } from '../../cluster/lab/index.ts';
import { fluxAppsOf } from '../../simulation/git/estate.ts';
import { histories } from '../../simulation/git/histories.ts';
import { play } from '../../simulation/git/play.ts';
import { describeOnFlux } from './suite.ts';

const REPLAYED = Number(process.env.TRUEUP_REPLAYS ?? 4);

/** The model's operations on the real Flux. Each app has a source of its own, which fetches only when the history says so. */
class FluxController {
  constructor({ cluster, controller }) {
    Object.assign(this, { cluster, flux: controller });
  }

  repoUrlOf = (project) => this.flux.repoUrlOf(project);

  async deploy(project, namespace) {
    Object.assign(this, { project, namespace: await this.cluster.namespace(namespace) });
    this.flux.bootstrap(project);
    this.cluster.create(fluxAppsOf(project.repoURL, namespace));
  }

  async sync(project, names) {
    const { cluster, flux } = this;
    const revision = `main@sha1:${project.git('rev-parse', 'HEAD')}`;
    const isDue = ({ metadata }) => names.includes(metadata.name);
    flux.request(cluster.list('gitrepositories').filter(isDue));
    await eventually(() => {
      for (const { status } of flux.apps().filter(isDue)) {
        expect(status.lastAttemptedRevision).toBe(revision);
        expect(status.conditions.find(({ type }) => type === 'Ready').status).not.toBe('Unknown');
      }
    });
    await flux.settleReleases(revision, isDue);
  }

  setImage(name, image) {
    this.cluster.kubectl(['set', 'image', `statefulset/${name}`, `db=${image}`, `--namespace=${this.namespace}`]);
  }

  rollOut = () => runPods(this.cluster, this.namespace);

  objects() {
    const { cluster, namespace } = this;
    const volume = cluster.get('pv', `volume-${namespace}`);
    return [
      ...cluster.list('gitrepositories,kustomizations,helmreleases'),
      ...cluster.list('statefulsets', namespace),
      volume,
    ];
  }
}

describeOnFlux('the Git simulation', (lab) => {
  beforeAll(() => void lab.cluster.kubectl(['create', 'priorityclass', 'database', '--value=1000']));
  const sample = fc.sample(histories, { ...runs(REPLAYED), numRuns: REPLAYED });
  it.each(sample.map((history, i) => [i, { ...history, layout: { ...history.layout, isFlux: true } }]))(
    'history %i goes on the real Flux as it does in the model',
    async (i, history) => {
      const controller = new FluxController(lab);
      const options = { cache: newProject().directory, namespace: `history-${i}` };
      const real = await play(history, { ...options, controller }).finally(() =>
        lab.controller.forget(controller.project),
      );
      expect(real, JSON.stringify(history)).toEqual(await play(history, options));
    },
  );
});
