import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { SHUTDOWN } from './kubelet.ts';

const ROLE = 'spilo-role';
const CONFIG = {
  watched_namespace: '*',
  enable_crd_registration: 'false',
  enable_teams_api: 'false',
  enable_database_access: 'false',
  major_version_upgrade_mode: 'off',
  resource_check_interval: '500ms',
  debug_logging: 'false',
  // As in the operator's chart.
  default_cpu_request: '100m',
  default_cpu_limit: '1',
  default_memory_request: '100Mi',
  default_memory_limit: '500Mi',
  min_cpu_limit: '250m',
  min_memory_limit: '250Mi',
  connection_pooler_default_cpu_request: '500m',
  connection_pooler_default_cpu_limit: '1',
  connection_pooler_default_memory_request: '100Mi',
  connection_pooler_default_memory_limit: '100Mi',
};

export const ZALANDO = {
  program: 'postgres-operator',
  launch(cluster) {
    const metadata = { name: 'postgres-operator', namespace: 'default' };
    cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: CONFIG });
    return {
      args: [`--kubeconfig=${cluster.kubeconfig}`, '--outofcluster', '--kubeqps=200', '--kubeburst=200'],
      env: { OPERATOR_NAMESPACE: metadata.namespace, CONFIG_MAP_NAME: metadata.name },
      ready: () => expect(cluster.processes.log('postgres-operator')).toContain('listening on'),
    };
  },

  /** Plays Patroni, which labels each pod with its role, and which the operator asks before it replaces one. */
  async startPod(pod, api) {
    if (pod.metadata.labels.application !== 'spilo') return undefined;
    const members = async () =>
      (await api.list('v1', 'Pod', pod.metadata.namespace)).filter(
        (one) => one.metadata.labels.application === 'spilo',
      );
    const isLeader = ({ metadata }) => metadata.labels[ROLE] === 'master';
    const assign = (member, role) => api.patch(member, { metadata: { labels: { [ROLE]: role } } });
    // The operator starts to wait for a deletion only once it has the answer.
    await api.patch(pod, { metadata: { finalizers: [SHUTDOWN] } });
    await assign(pod, (await members()).some(isLeader) ? 'replica' : 'master');

    const answers = {
      '/config': () => ({ ttl: 30, postgresql: { parameters: { max_connections: '100' } } }),
      '/patroni': () => ({ state: 'running' }),
      '/cluster': async () => ({
        members: (await members()).map((one) => ({
          name: one.metadata.name,
          role: isLeader(one) ? 'leader' : 'replica',
          state: 'running',
        })),
      }),
      '/switchover': async (body) => {
        const successor = (await members()).find(({ metadata }) => metadata.name === JSON.parse(body).member);
        await assign(pod, 'replica');
        // The operator starts to wait for the new label only once it has the answer.
        setTimeout(() => assign(successor, 'master'), 1000);
        return {};
      },
    };
    const server = createServer(async (request, response) =>
      response.end(JSON.stringify(await answers[request.url](await text(request)))),
    );
    return { server, port: 8008 };
  },
};
