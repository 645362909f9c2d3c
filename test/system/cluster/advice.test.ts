import { execSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { eventually, useLab, volumeManifest } from './lab/index.ts';

const lab = useLab({ gitops: false });
const { cluster } = lab;

it("binds a Released volume again with its hold's command, which does nothing to a bound one", async () => {
  const project = await lab.project('rebind');
  const volume = volumeManifest('data', 'rebind');
  volume.spec.persistentVolumeReclaimPolicy = 'Retain';
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: 'rebind' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const becomes = (phase) => eventually(() => expect(cluster.get('pv', 'data').status.phase).toBe(phase));
  cluster.create(volume, claim);
  await becomes('Bound');
  cluster.delete('pvc', 'data', 'rebind');
  await becomes('Released');
  cluster.create(claim);

  const match = { kinds: ['PersistentVolume'] };
  project.policies({ name: 'rebind', rule: 'fields', match, remove: ['spec.claimRef.uid'] });
  const [{ reason, message }] = (await project.plan('--live')).held;
  expect(reason).toBe('reserved');
  const follow = () => execSync(/kubectl .*/.exec(message)[0], { env: project.env, stdio: 'pipe' });
  follow();
  await becomes('Bound');
  expect(cluster.get('pv', 'data').spec.claimRef.uid).toBe(cluster.get('pvc', 'data', 'rebind').metadata.uid);
  expect(follow).toThrow();
});
