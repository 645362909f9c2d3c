import { expect } from 'vitest';
import { eventually } from './processes.ts';

/** The API server takes a moment to put a new policy in force, so this waits until it refuses something. */
export async function installGuard(cluster, objects) {
  const annotations = { 'trueup/object': 'ConfigMap/default/probe', 'trueup/revision': '1-0' };
  const probe = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'probe', namespace: 'default', annotations } };
  cluster.create(objects, probe);
  const apply = ['apply', '--server-side', '--dry-run=server', '--field-manager=argocd-controller', '--filename=-'];
  await eventually(() =>
    expect(() => cluster.kubectl(apply, { ...probe, data: { key: 'value' } })).toThrow('denied request'),
  );
}
