import { expect, it } from 'vitest';
import { APPS, deployNeglected, useLabWithNodes } from './lab/neglected.ts';
import { isReady } from './lab/nodes/index.ts';

const lab = useLabWithNodes();
const { cluster, nodes } = lab;

it('from a neglected estate: audit, synth and merge leave nothing for a policy to fix, and every node drains', async () => {
  const project = await lab.project('shop');
  await deployNeglected(lab, project, Object.keys(APPS));
  const audit = async (...flags) => {
    const [{ findings, unseen }] = JSON.parse(
      (await project.succeed('audit', '--format=json', ...flags)).stdout,
    ).clusters;
    expect(unseen).toEqual([]);
    return findings.map(({ check, object, policy }) => `${check} ${object.name}${policy ? '' : ', by hand'}`);
  };

  expect(await audit('--write')).toEqual([
    ...['delete-volume data-orders-0', 'delete-volume data-orders-1'],
    ...['one-node orders', 'one-node api', 'one-node mail', 'one-node web'],
    ...['blocking-budget orders', 'no-budget api', 'no-budget mail', 'no-budget web'],
    'no-priority orders, by hand',
  ]);
  await project.succeed('snapshot');
  expect(await project.plan()).toMatchObject({ held: [], findings: [], notEvaluated: [] });
  await project.deliver();
  await nodes.settle('shop');
  expect(await audit('--live')).toEqual(['no-priority orders, by hand']);
  const budgets = cluster.list('poddisruptionbudgets', 'shop').map(({ metadata }) => metadata.name);
  expect(budgets).toEqual(['api-deployment', 'mail-pdb', 'orders', 'web-deployment']);

  for (const node of ['a1', 'b1', 'c1']) {
    expect(await nodes.drain(node, 'shop')).toEqual([]);
    expect(nodes.mirror.list('Pod', 'shop').filter((pod) => isReady(pod) && pod.spec.nodeName !== node)).toHaveLength(
      8,
    );
    cluster.kubectl(['uncordon', node]);
  }
});
