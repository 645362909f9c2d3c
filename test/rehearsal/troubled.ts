import { apart, budget, deployment, HOST, node, plain, pod, statefulSet, workload, ZONE } from './estate.ts';

const NAMES = ['a1', 'a2', 'b1', 'b2', 'c1'];

/** Five nodes with one trouble of each common sort. The manual shows their reports. */
export const troubled = () =>
  plain([
    NAMES.map((name) => node(name, { cpu: '8' })),
    workload('DaemonSet', 'logs', NAMES, { cpu: '100m' }),
    statefulSet('orders', ['a1', 'b1', 'c1'], { disks: ZONE, ...apart('orders'), terminationGracePeriodSeconds: 720 }),
    budget('orders', { maxUnavailable: 1 }),
    statefulSet('queue', ['a1', 'a2', 'b2'], { disks: ZONE }),
    budget('queue', { minAvailable: 3 }),
    statefulSet('search', ['a2'], { disks: HOST }),
    deployment('web', ['a1', 'b1', 'b2', 'c1']),
    budget('web', { maxUnavailable: 1 }),
    ['admin', 'docs', 'mailer', 'reports'].map((name, i) => deployment(name, [NAMES[i + 1]], { cpu: '500m' })),
    pod('debug', 'b1', { cpu: '100m' }),
  ]);
