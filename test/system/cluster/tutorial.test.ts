import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { expect, it } from 'vitest';
import { blocksOf } from '../../support/docs.ts';
import { MAINTENANCE, podSpecOf } from '../../support/policies.ts';
import { BIN } from '../../support/project.ts';
import { databaseChart } from './lab/estate.ts';
import { inFolder, provision, useLab } from './lab/index.ts';

const lab = useLab();
const { cluster, controller } = lab;

it('the tutorial ends in a synced correction, and prints what it says', async () => {
  const project = await lab.project('shop');
  project.write({
    ...inFolder('apps/orders', databaseChart('orders')),
    '.kube/bin/npx': `shift 2; exec node ${BIN} "$@"`,
  });
  chmodSync(project.path('.kube/bin/npx'), 0o755);
  project.commit();
  for (const key of ['name', 'email']) project.git('config', `user.${key}`, 'test@example.com');
  controller.deploy(project, 'orders', 'shop');
  await controller.settle(project);
  const spec = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'standard',
    resources: { requests: { storage: '10Gi' } },
  };
  cluster.create({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: 'shop' },
    spec,
  });
  await provision(cluster, 'shop', 1);

  const env = { ...project.env, PATH: `${project.path('.kube/bin')}:${project.env.PATH}` };
  let printed = '';
  for (const { language, text } of blocksOf('docs/tutorial.md')) {
    if (language === 'yaml') project.write({ 'policies/databases.yaml': text });
    if (language === 'sh')
      printed = execFileSync('bash', ['-ec', text], { cwd: project.directory, env, encoding: 'utf8' });
    if (['text', 'diff'].includes(language))
      expect(printed.split('\n')).toEqual(expect.arrayContaining(text.split('\n')));
    if (text.startsWith('kubectl apply')) await controller.settle(Object.assign(project, { hasRoot: true }));
  }
  expect(podSpecOf(cluster.get('statefulset', 'orders', 'shop')).tolerations).toEqual([MAINTENANCE]);
  expect(cluster.list('pv').map(({ spec }) => spec.persistentVolumeReclaimPolicy)).toEqual(['Retain']);
});
