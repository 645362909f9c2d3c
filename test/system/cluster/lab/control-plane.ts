import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually, freePorts, Processes } from './processes.ts';

/** etcd, an API server and the controllers, on loopback. There is no kubelet, and a scheduler only on request. */
export class ControlPlane {
  folder = mkdtempSync(join(tmpdir(), 'trueup-lab-'));
  processes = new Processes(this.folder);
  kubeconfig = join(this.folder, 'admin.json');
  env = { PATH: process.env.PATH, HOME: this.folder, KUBECONFIG: this.kubeconfig };

  /** `controllers` is all, none, or a list of names. */
  async start({ controllers = true, mutates = false, events = true } = {}) {
    const [etcd, peer, api] = await freePorts(3);
    const file = (name) => join(this.folder, name);
    const token = randomUUID();
    this.token = token;
    this.server = `https://127.0.0.1:${api}`;
    this.authority = file('certs/apiserver.crt');
    this.writeKubeconfig('admin.json', { prod: token });
    writeFileSync(file('tokens.csv'), `${token},admin,admin,system:masters\n`);
    writeFileSync(
      file('signing.key'),
      generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' }),
    );

    await this.processes.start('etcd', 'etcd', {
      'data-dir': file('etcd'),
      'unsafe-no-fsync': true,
      'listen-peer-urls': `http://127.0.0.1:${peer}`,
      'listen-client-urls': `http://127.0.0.1:${etcd}`,
      'advertise-client-urls': `http://127.0.0.1:${etcd}`,
    });
    await this.processes.start('api', 'kube-apiserver', {
      'etcd-servers': `http://127.0.0.1:${etcd}`,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': api,
      'cert-dir': file('certs'),
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.96.0.0/16',
      'authorization-mode': 'RBAC',
      'token-auth-file': file('tokens.csv'),
      'service-account-issuer': 'https://localhost',
      'service-account-key-file': file('signing.key'),
      'service-account-signing-key-file': file('signing.key'),
      ...(mutates && {
        'feature-gates': 'MutatingAdmissionPolicy=true',
        'runtime-config': 'admissionregistration.k8s.io/v1beta1=true',
      }),
      ...(!events && { 'runtime-config': '/v1/events=false,events.k8s.io/v1=false' }),
      // Without the controllers nothing makes service accounts, or takes finalizers and taints off again.
      ...(!controllers && {
        'disable-admission-plugins': 'ServiceAccount,StorageObjectInUseProtection,TaintNodesByCondition',
      }),
    });
    await this.processes.ready('api', () => this.kubectl(['get', '--raw=/readyz']));
    if (!controllers) return this;

    await this.processes.start('controllers', 'kube-controller-manager', {
      kubeconfig: this.kubeconfig,
      'leader-elect': false,
      'secure-port': 0,
      'root-ca-file': this.authority,
      'service-account-private-key-file': file('signing.key'),
      'pvclaimbinder-sync-period': '1s',
      'kube-api-qps': 1000,
      'kube-api-burst': 1000,
      // A Node stays as ready as it was made, without heartbeats.
      'node-monitor-grace-period': '24h',
      ...(Array.isArray(controllers) && { controllers: controllers.join(), 'pvclaimbinder-sync-period': '15s' }),
    });
    await this.processes.ready('controllers', () => this.get('serviceaccount', 'default', 'default'));
    return this;
  }

  startScheduler() {
    const config = join(this.folder, 'scheduler.json');
    const settings = {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig: this.kubeconfig, qps: 1000, burst: 1000 },
      leaderElection: { leaderElect: false },
      podMaxBackoffSeconds: 1,
      // The order of the filters changes no answer. With this one first, a pod is not tried again for others' nodes.
      profiles: [{ plugins: { filter: { enabled: [{ name: 'NodeAffinity' }] } } }],
    };
    writeFileSync(config, JSON.stringify(settings));
    // It then tries each waiting pod again every 30 seconds, rather than after five minutes.
    const flags = { config, 'secure-port': 0, 'pod-max-in-unschedulable-pods-duration': '1s' };
    return this.processes.start('scheduler', 'kube-scheduler', flags);
  }

  async stop() {
    await this.processes.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** A kubeconfig with a context for each token. The first is the current one. */
  writeKubeconfig(name, tokens, server = this.server) {
    const contexts = Object.keys(tokens);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': contexts[0],
      clusters: [{ name: 'lab', cluster: { server, 'certificate-authority': this.authority } }],
      users: contexts.map((user) => ({ name: user, user: { token: tokens[user] } })),
      contexts: contexts.map((user) => ({ name: user, context: { cluster: 'lab', user, namespace: 'argocd' } })),
    };
    writeFileSync(join(this.folder, name), JSON.stringify(config), { mode: 0o600 });
    return join(this.folder, name);
  }

  /** Runs kubectl, helm or flux against this cluster alone. */
  run(program, args, input) {
    const { env } = this;
    const text = typeof input === 'object' ? JSON.stringify(input) : input;
    return execFileSync(program, args, { input: text, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 30 });
  }

  kubectl(args, input) {
    return this.run('kubectl', args, input);
  }

  /** As a provisioner or a script would, without kubectl's last-applied annotation. */
  create(...objects) {
    this.kubectl(['create', '--validate=false', '--filename=-'], {
      apiVersion: 'v1',
      kind: 'List',
      items: objects.flat(),
    });
  }

  apply(object) {
    this.kubectl(['apply', '--filename=-'], object);
  }

  /** As a GitOps controller does it. */
  serverSideApply(object, manager) {
    const flags = ['--server-side', '--force-conflicts', '--validate=false', `--field-manager=${manager}`];
    this.kubectl(['apply', ...flags, '--filename=-'], object);
  }

  patch(kind, name, namespace, patch, ...flags) {
    const type = Array.isArray(patch) ? 'json' : 'merge';
    this.kubectl([
      'patch',
      kind,
      name,
      `--namespace=${namespace}`,
      `--type=${type}`,
      `--patch=${JSON.stringify(patch)}`,
      ...flags,
    ]);
  }

  delete(kind, name, namespace = 'default') {
    this.kubectl(['delete', kind, name, `--namespace=${namespace}`]);
  }

  get(kind, name, namespace = 'default') {
    return JSON.parse(this.kubectl(['get', kind, name, `--namespace=${namespace}`, '--output=json']));
  }

  list(kinds, namespace) {
    return JSON.parse(
      this.kubectl(['get', kinds, namespace ? `--namespace=${namespace}` : '--all-namespaces', '--output=json']),
    ).items;
  }

  async namespace(name) {
    this.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    await eventually(() => this.get('serviceaccount', 'default', name));
    return name;
  }

  /** Installs custom kinds, each written `Kind.group/version`, that take any content. */
  defineKinds(kinds, scope = 'Namespaced', subresources = {}) {
    const definitions = kinds.map((written) => {
      const [, kind, group, version] = /^(\w+)\.(.+)\/(.+)$/.exec(written);
      const plural = `${kind.toLowerCase()}s`;
      const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
      const spec = {
        group,
        scope,
        names: { kind, plural },
        versions: [{ name: version, served: true, storage: true, schema, subresources }],
      };
      return {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `${plural}.${group}` },
        spec,
      };
    });
    this.create(definitions);
    return eventually(() => this.list(definitions.map(({ metadata }) => metadata.name).join()));
  }

  /** A kubeconfig for a new service account that has this ClusterRole and nothing else. */
  account(name, role) {
    this.kubectl(['create', 'serviceaccount', name, '--namespace=default']);
    this.create({ ...role, metadata: { name } });
    this.kubectl(['create', 'clusterrolebinding', name, `--clusterrole=${name}`, `--serviceaccount=default:${name}`]);
    return this.writeKubeconfig(`${name}.json`, {
      prod: this.kubectl(['create', 'token', name, '--namespace=default']).trim(),
    });
  }
}
