import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';

/** Talks to the test API server without kubectl, which would stop the servers that this process plays. */
export class Api {
  constructor({ server, authority, kubeconfig }) {
    this.server = server;
    this.agent = new Agent({ keepAlive: true, ca: readFileSync(authority) });
    this.token = JSON.parse(readFileSync(kubeconfig, 'utf8')).users[0].user.token;
  }

  async open(method, path, body, type = 'application/json') {
    const text = body ? JSON.stringify(body) : '';
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': type, 'user-agent': 'lab' };
    const sent = request(`${this.server}${path}`, { method, headers, agent: this.agent });
    // Node sends the body of a DELETE only with its length.
    sent.setHeader('content-length', Buffer.byteLength(text));
    const [response] = await once(sent.end(text), 'response');
    if (response.statusCode < 400) return response;
    const { message } = await json(response);
    throw Object.assign(new Error(`${method} ${path}: ${message}`), { status: response.statusCode });
  }

  async send(method, path, body, type) {
    return json(await this.open(method, path, body, type));
  }

  /** The changes to a kind since a version, until the server ends the watch. */
  async *watch(apiVersion, kind, version) {
    const path = pathOf({ apiVersion, kind, metadata: {} });
    const input = await this.open('GET', `${path}?watch=true&resourceVersion=${version}`);
    for await (const line of createInterface({ input })) yield JSON.parse(line);
  }

  close() {
    this.agent.destroy();
  }

  get(object) {
    return this.send('GET', pathOf(object));
  }

  async list(apiVersion, kind, namespace, query = '') {
    const { items } = await this.send('GET', pathOf({ apiVersion, kind, metadata: { namespace } }) + query);
    return items.map((item) => ({ apiVersion, kind, ...item }));
  }

  create(object, query = '') {
    return this.send('POST', pathOf({ ...object, metadata: { namespace: object.metadata.namespace } }) + query, object);
  }

  /** Asks the eviction API whether a pod may go now. It uses no budget up. */
  tryEviction(pod) {
    const { name, namespace } = pod.metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
    return this.send('POST', `${pathOf(pod)}/eviction?dryRun=All`, eviction);
  }

  apply(object, manager = 'lab') {
    const query = `?force=true&fieldValidation=Strict&fieldManager=${manager}`;
    return this.send('PATCH', pathOf(object) + query, object, 'application/apply-patch+yaml');
  }

  patch(object, patch, suffix = '') {
    const type = Array.isArray(patch) ? 'json' : 'merge';
    return this.send('PATCH', pathOf(object) + suffix, patch, `application/${type}-patch+json`);
  }

  setStatus(object, status) {
    return this.patch(object, { metadata: { uid: object.metadata.uid }, status }, '/status');
  }

  /** Without a name, it deletes all of the kind in the namespace. */
  delete(object, options) {
    return this.send('DELETE', pathOf(object), options);
  }
}

/** For `catch`: a request that fails with one of these statuses gives undefined. */
export const ignoring =
  (...statuses) =>
  (error) => {
    if (!statuses.includes(error.status)) throw error;
  };

function pathOf({ apiVersion, kind, metadata: { namespace, name } }) {
  const steps = [
    apiVersion === 'v1' ? 'api' : 'apis',
    apiVersion,
    namespace && `namespaces/${namespace}`,
    `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`,
    name,
  ];
  return `/${steps.filter(Boolean).join('/')}`;
}
