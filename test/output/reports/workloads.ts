import { database, resource, statefulSet } from '../../../src/engine/testing/index.js';
import { MAINTENANCE } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';

const TEAMS = ['shop', 'billing', 'search', 'analytics', 'accounts'];
const DATABASES = ['orders', 'ledger', 'catalog', 'sessions', 'events', 'reports', 'users', 'audit', 'stock', 'mail'];
const SERVICES = ['api', 'web', 'worker', 'gateway', 'importer', 'exporter', 'mailer', 'admin', 'sync', 'render'];
const ENGINES = { postgres: 'postgres:16.4', mysql: 'mysql:8.4.2', db: 'mariadb:11.4.3' };

export function deployment(name, spec, options) {
  const { selector, template } = statefulSet(name, options).spec;
  const { replicas = 1 } = spec;
  const status = { replicas, readyReplicas: replicas, updatedReplicas: replicas };
  return resource('apps/v1', 'Deployment', name, { spec: { selector, template, ...spec }, status }, options);
}

/** Half are databases and half are Deployments. They differ in replicas, container names, versions and requests. */
export function mixedWorkloads(amount) {
  return Array.from({ length: amount }, (_, i) => {
    const n = Math.floor(i / 2);
    const isDatabase = i % 2 === 0;
    const [name, image] = isDatabase
      ? Object.entries(ENGINES)[n % 3]
      : [SERVICES[n % 10], 'registry.example.com/app:3.1'];
    const agent = `registry.example.com/agent:${n % 20 === 3 ? '1.9' : ['2.1', '2.2', '2.3'][n % 3]}`;
    const memory = ['64Mi', '128Mi', undefined, '192Mi'][n % 4];
    const containers = [
      { name, image, resources: memory ? { requests: { memory } } : {} },
      { name: 'agent', image: agent, resources: { requests: { memory: '256Mi' } } },
    ];
    const options = {
      namespace: TEAMS[Math.floor(n / 10) % 5],
      labels: { tier: isDatabase ? 'database' : 'service' },
      podSpec: { containers, terminationGracePeriodSeconds: [30, 60, 30, 120, 30][n % 5] },
    };
    if (isDatabase) return database(DATABASES[n % 10], { ...options, replicas: n % 6 === 0 ? 1 : 3 });
    return deployment(
      name,
      { replicas: 2 + (n % 3), strategy: n % 24 === 1 ? { type: 'Recreate' } : undefined },
      options,
    );
  });
}

const match = { labels: 'tier=database' };

export const mixedProject = (amount, files = {}) =>
  newProject(files)
    .state(mixedWorkloads(amount))
    .policies(
      { name: 'keep-volumes', rule: 'reclaimPolicy', policy: 'Retain' },
      { name: 'agent-version', rule: 'containerImage', container: 'agent', tag: '2.4' },
      { name: 'maintenance', rule: 'tolerations', match, add: [MAINTENANCE] },
      { name: 'slow-shutdown', rule: 'fields', match, atLeast: { 'pod.terminationGracePeriodSeconds': 120 } },
      {
        name: 'memory-floor',
        rule: 'fields',
        match: { kinds: ['StatefulSet', 'Deployment'] },
        atLeast: { 'pod.containers[*].resources.requests.memory': '256Mi' },
      },
    );
