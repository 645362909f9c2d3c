import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { runs } from '../../support/arbitraries.ts';
import { guardObjects } from '../../support/guard.ts';
import { histories } from '../simulation/histories.ts';
import { ModelCluster } from '../simulation/model-cluster.ts';
import { Simulation } from '../simulation/simulation.ts';
import { installGuard, useLab } from './lab/index.ts';

const { cluster } = useLab({ gitops: false, controllers: false });

/** The model's operations on the real API server. kubectl's server-side apply is the code that Argo CD runs. */
class RealCluster {
  constructor(namespace) {
    this.namespace = namespace;
  }

  objects() {
    this.cached ??= cluster
      .list('statefulsets,pods,pvc,pv', this.namespace)
      .filter(({ metadata }) => (metadata.namespace ?? metadata.labels.history) === this.namespace);
    return structuredClone(this.cached);
  }

  send(object, ...args) {
    this.cached = undefined;
    cluster.kubectl([...args, '--filename=-'], object);
  }

  create = (object) => this.send(object, 'create', '--validate=false');
  delete = (object) => this.send(object, 'delete', '--wait=false');
  update = (object) => this.send(object, 'patch', '--type=merge', `--patch=${JSON.stringify({ spec: object.spec })}`);
  setPhase = (object, phase) =>
    this.send(
      object,
      'patch',
      '--type=merge',
      '--subresource=status',
      `--patch=${JSON.stringify({ status: { phase } })}`,
    );
  clientSideApply = (object) => this.send(object, 'apply', '--validate=false');

  serverSideApply(manifest, manager) {
    try {
      this.cached = undefined;
      cluster.serverSideApply(manifest, manager);
      return true;
    } catch (error) {
      expect(error.stderr).toMatch(/is invalid|denied request|cannot be fulfilled|uid mismatch/i);
      return false;
    }
  }
}

beforeAll(() => installGuard(cluster, guardObjects()));

it.each(fc.sample(histories, runs(25)).map((history, i) => [i, history]))(
  'history %i goes on the real API server as it does in the model',
  (i, history) => {
    const namespace = `history-${i}`;
    cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    const [model, real] = [new ModelCluster(), new RealCluster(namespace)].map((world) =>
      new Simulation(world, namespace, history).run(),
    );
    expect(real, JSON.stringify(history)).toEqual(model);
  },
);
