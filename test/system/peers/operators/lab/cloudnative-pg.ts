import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { freePorts } from '../../../cluster/lab/processes.ts';
import { cloudNativePg } from '../cases/cloudnative-pg.ts';
import { useWebhooks } from './webhooks.ts';

export const CLOUDNATIVE_PG = {
  program: 'cloudnative-pg',
  runsAs: 'manager',
  async launch(cluster, file) {
    // It looks for the program that it copies into each pod.
    mkdirSync(join(cluster.folder, 'operator'));
    symlinkSync(file, join(cluster.folder, 'operator', `manager_${process.arch.replace('x64', 'amd64')}`));
    const [port] = await freePorts(1);
    const certificates = join(cluster.folder, 'webhook');
    return {
      args: ['controller', '--metrics-bind-address=0', `--webhook-port=${port}`],
      env: { OPERATOR_NAMESPACE: 'default', WEBHOOK_CERT_DIR: certificates, PLUGIN_SOCKET_DIR: certificates },
      ready: useWebhooks(cluster, cloudNativePg.resource, port, { folder: certificates, name: 'apiserver' }),
    };
  },

  /** Plays the instance manager, which reports its role to the operator. The first instance stays the primary. */
  async startPod({ metadata: { name, namespace, labels } }, api) {
    const owner = labels['cnpg.io/cluster'];
    const isPrimary = name === `${owner}-1`;
    const { data } = await api.get({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: `${owner}-server`, namespace },
    });
    const cluster = { ...cloudNativePg.resource, metadata: { name: owner, namespace } };
    if (isPrimary) await api.setStatus(cluster, { currentPrimary: name });
    const status = {
      isPrimary,
      isWalReceiverActive: !isPrimary,
      systemID: '1',
      timeLineID: 1,
      executableHash: 'played',
    };
    const [cert, key] = [data['tls.crt'], data['tls.key']].map((text) => Buffer.from(text, 'base64'));
    return { server: createServer({ cert, key }, (_, response) => response.end(JSON.stringify(status))), port: 8000 };
  },
};
