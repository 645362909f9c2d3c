import { existsSync, symlinkSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe } from 'vitest';
import { storageClass } from '../../../../support/operated.ts';
import { Api } from '../../../cluster/lab/api.ts';
import { ControlPlane } from '../../../cluster/lab/control-plane.ts';
import { eventually } from '../../../cluster/lab/processes.ts';
import { describeWith } from '../../programs.ts';
import { Kubelet } from './kubelet.ts';

/**
 * A suite in which an operator runs against a control plane of its own. `launch` gives the operator's arguments and
 * variables, and `startPod` is the kubelet's.
 */
export function describeOperator({ program, runsAs = program, launch, startPod }, suite) {
  const crds = join(process.env.TRUEUP_CRDS ?? '', program);
  // Three of the operators have a listener that no flag binds to one address.
  const isIsolated = Object.values(networkInterfaces()).every((addresses) => addresses.every((one) => one.internal));
  const obstacles = [
    !(process.env.TRUEUP_CRDS && existsSync(crds)) && `TRUEUP_CRDS names no folder with a folder ${program} in it`,
    !isIsolated && 'it runs only in a network namespace that has nothing but loopback',
  ].filter(Boolean);
  if (obstacles.length > 0) console.warn(`Skipped "${program}": ${obstacles.join('; ')}.`);
  const define = obstacles.length > 0 ? describe.skip : describeWith.bind(undefined, [program]);

  define(program, () => {
    const lab = {};
    beforeAll(async () => {
      lab.cluster = new ControlPlane();
      const cluster = await lab.cluster.start();
      cluster.kubectl(['apply', '--server-side', `--filename=${crds}`]);
      await eventually(() => cluster.kubectl(['wait', '--for=condition=Established', 'crd', '--all']));
      cluster.kubectl(['create', 'priorityclass', 'database', '--value=1000']);
      lab.api = new Api(cluster);
      const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
      await lab.api.apply({ ...storageClass(), metadata: { name: 'standard', annotations } });
      lab.kubelet = new Kubelet(lab.api, startPod);

      // A client's field manager is the name of its file, so this is the one that it has in its image.
      const file = join(cluster.folder, runsAs);
      const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, program));
      symlinkSync(candidates.find(existsSync), file);
      const { args, env, ready } = await launch(cluster, file);
      const command = ['-c', 'cd "$0" && exec "$@"', cluster.folder, file, ...args];
      await cluster.processes.start(program, 'sh', command, { KUBECONFIG: cluster.kubeconfig, ...env });
      if (ready) await cluster.processes.ready(program, ready);
      lab.logOf = (namespace) =>
        cluster.processes
          .log(program)
          .split('\n')
          .filter((line) => line.includes(namespace))
          .slice(-10)
          .join('\n');
    });
    afterAll(async () => {
      await lab.kubelet?.stop();
      await lab.cluster?.stop();
    });
    suite(lab);
  });
}
