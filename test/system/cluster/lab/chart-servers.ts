import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { parse } from 'yaml';
import { TestProject } from '../../../support/project.ts';

const SELF_SIGNED =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=charts -addext subjectAltName=IP:127.0.0.1';

/**
 * Publishes charts, each a map of its files, in a Helm repository at `repoURL` and in an OCI registry at
 * `oci://${registry}`. Both are on loopback. A program that is given `env` trusts the registry's certificate.
 */
export async function serveCharts(charts) {
  const scratch = new TestProject({ 'requests.log': '' });
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd: scratch.directory, env: scratch.env, stdio: 'pipe' });
  run('openssl', ...SELF_SIGNED.split(' '), '-keyout', 'key.pem', '-out', 'certificate.pem');
  const packed = (files, i) => {
    const metadata = typeof files['Chart.yaml'] === 'string' ? parse(files['Chart.yaml']) : files['Chart.yaml'];
    scratch.write(inFolder(`chart-${i}`, files));
    run('helm', 'package', `chart-${i}`);
    return { metadata, archive: readFileSync(scratch.path(`${metadata.name}-${metadata.version}.tgz`)) };
  };
  const packages = charts.map(packed);

  // In a thread of their own, the servers answer while a test waits for a program.
  const tls = { key: scratch.read('key.pem'), cert: scratch.read('certificate.pem') };
  const worker = new Worker(new URL('./chart-servers.worker.js', import.meta.url), {
    workerData: { packages, tls, log: scratch.path('requests.log') },
  });
  const [[repositoryPort, registryPort]] = await once(worker, 'message');
  return {
    repoURL: `http://127.0.0.1:${repositoryPort}`,
    registry: `127.0.0.1:${registryPort}/charts`,
    env: { SSL_CERT_FILE: scratch.path('certificate.pem') },
    /** Every request so far, such as `GET /index.yaml`. */
    requests: () => scratch.read('requests.log').split('\n').slice(0, -1),
    /** Serves these charts in place of the earlier ones. */
    async publish(others) {
      worker.postMessage(others.map(packed));
      await once(worker, 'message');
    },
    async stop() {
      await worker.terminate();
      scratch.remove();
    },
  };
}

export function inFolder(folder, files) {
  return Object.fromEntries(Object.entries(files).map(([file, content]) => [`${folder}/${file}`, content]));
}
