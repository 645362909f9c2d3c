import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Sends the API server to an operator's webhooks for one kind, and gives a check that passes once they answer. */
export function useWebhooks(cluster, resource, port, { folder, name }) {
  // The API server's own certificate is good for 127.0.0.1.
  mkdirSync(folder, { recursive: true });
  for (const ending of ['crt', 'key'])
    copyFileSync(join(cluster.folder, 'certs', `apiserver.${ending}`), join(folder, `${name}.${ending}`));
  const [group, version] = resource.apiVersion.split('/');
  const kind = resource.kind.toLowerCase();
  const configurationOf = (type, verb) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${type}WebhookConfiguration`,
    metadata: { name: kind },
    webhooks: [
      {
        name: `${verb}.${group}`,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds: 30,
        clientConfig: {
          url: `https://127.0.0.1:${port}/${verb}-${group.replaceAll('.', '-')}-${version}-${kind}`,
          caBundle: readFileSync(cluster.authority, 'base64'),
        },
        rules: [
          { apiGroups: [group], apiVersions: [version], resources: [`${kind}s`], operations: ['CREATE', 'UPDATE'] },
        ],
      },
    ],
  });
  cluster.create(configurationOf('Mutating', 'mutate'), configurationOf('Validating', 'validate'));
  const probe = { ...resource, metadata: { name: 'probe', namespace: 'default' } };
  return () => cluster.kubectl(['create', '--dry-run=server', '--filename=-'], probe);
}
