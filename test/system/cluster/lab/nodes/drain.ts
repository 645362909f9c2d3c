import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { ignoring } from '../api.ts';
import { isDaemon } from './pods.ts';

const FLAGS = ['--ignore-daemonsets', '--delete-emptydir-data', '--force'];

/**
 * Runs `kubectl drain` until it is done, or until all has settled and the eviction API refuses every pod that is
 * left. It gives those pods. The node's pods have to be in the namespace.
 */
export async function drain(lab, node, namespace) {
  const { api, mirror, cluster } = lab;
  await lab.cordon(node);
  const pods = mirror.list('Pod', namespace).filter((pod) => pod.spec.nodeName === node && !isDaemon(pod));
  const stillThere = () => pods.filter((pod) => mirror.get(pod)?.metadata.uid === pod.metadata.uid);
  const mayGo = (pod) => api.tryEviction(pod).catch(ignoring(404, 429, 500));

  const kubectl = spawn('kubectl', ['drain', node, ...FLAGS], {
    env: cluster.env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const ended = Promise.all([text(kubectl.stderr), once(kubectl, 'exit')]);
  try {
    for (;;) {
      const hadEnded = kubectl.exitCode !== null;
      await lab.settle(namespace);
      const left = stillThere();
      const answers = await Promise.all(left.map(mayGo));
      if (!answers.some(Boolean) && (await isStill(lab, left))) return left;
      if (hadEnded) throw new Error(`kubectl has left pods on ${node} that may go: ${(await ended)[0]}`);
    }
  } finally {
    kubectl.kill();
    await ended;
  }
}

/** An eviction may have been refused only because kubectl had just been granted another. */
async function isStill({ api, pulse }, pods) {
  if (pods.length === 0) return true;
  await pulse.beat();
  const now = await Promise.all(pods.map((pod) => api.get(pod).catch(ignoring(404))));
  return now.every((pod, i) => pod?.metadata.uid === pods[i].metadata.uid && !pod.metadata.deletionTimestamp);
}
