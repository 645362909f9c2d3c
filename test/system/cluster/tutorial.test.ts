import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { expect, it } from 'vitest';
import { blocksOf } from '../../support/docs.ts';
import { BIN } from '../../support/project.ts';
import { deployNeglected, useLabWithNodes } from './lab/neglected.ts';

const lab = useLabWithNodes();
const { cluster, controller, nodes } = lab;

it('the tutorial ends in synced corrections, and prints what it says', async () => {
  const project = await lab.project('shop');
  project.write({ '.kube/bin/npx': `shift 2; exec node ${BIN} "$@"` });
  chmodSync(project.path('.kube/bin/npx'), 0o755);
  await deployNeglected(lab, project, ['orders']);
  for (const key of ['name', 'email']) project.git('config', `user.${key}`, 'test@example.com');

  const env = { ...project.env, PATH: `${project.path('.kube/bin')}:${project.env.PATH}` };
  let printed = '';
  for (const { language, text } of blocksOf('docs/tutorial.md')) {
    if (language === 'yaml') expect(project.read('policies/recommended.yaml')).toContain(text);
    if (language === 'sh') {
      const { status, stdout, stderr } = spawnSync('bash', ['-ec', text], {
        cwd: project.directory,
        env,
        encoding: 'utf8',
      });
      expect(status, stdout + stderr).toBe(0);
      printed = stdout;
    }
    if (['text', 'diff'].includes(language))
      expect(printed.split('\n')).toEqual(expect.arrayContaining(text.split('\n')));
    if (!text.startsWith('kubectl apply')) continue;
    await controller.settle(Object.assign(project, { hasRoot: true }));
    await nodes.settle('shop');
  }
  expect(new Set(cluster.list('pods', 'shop').map(({ spec }) => spec.nodeName)).size).toBe(2);
  expect(cluster.list('pv').map(({ spec }) => spec.persistentVolumeReclaimPolicy)).toEqual(['Retain', 'Retain']);
});
