import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';

const PLURALS = { Prometheus: 'prometheuses', StorageClass: 'storageclasses' };

/** Talks to the test API server without kubectl, which would stop the servers that this process plays. */
export class Api {
  constructor({ server, authority, kubeconfig }) {
    this.server = server;
    this.agent = new Agent({ keepAlive: true, ca: readFileSync(authority) });
    this.token = JSON.parse(readFileSync(kubeconfig, 'utf8')).users[0].user.token;
  }

  async send(method, path, body, type = 'application/json') {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': type, 'user-agent': 'lab' };
    const sent = request(`${this.server}${path}`, { method, headers, agent: this.agent });
    const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
    const answer = await json(response);
    if (response.statusCode >= 400) throw new Error(`${method} ${path}: ${answer.message}`);
    return answer;
  }

  get(object) {
    return this.send('GET', pathOf(object));
  }

  async list(apiVersion, kind, namespace) {
    const { items } = await this.send('GET', pathOf({ apiVersion, kind, metadata: { namespace } }));
    return items.map((item) => ({ apiVersion, kind, ...item }));
  }

  apply(object, manager = 'lab') {
    const query = `?force=true&fieldValidation=Strict&fieldManager=${manager}`;
    return this.send('PATCH', pathOf(object) + query, object, 'application/apply-patch+yaml');
  }

  patch(object, patch, subresource = '') {
    return this.send('PATCH', pathOf(object) + subresource, patch, 'application/merge-patch+json');
  }

  setStatus(object, status) {
    return this.patch(object, { metadata: { uid: object.metadata.uid }, status }, '/status');
  }

  delete(object) {
    return this.send('DELETE', pathOf(object));
  }
}

function pathOf({ apiVersion, kind, metadata: { namespace, name } }) {
  const steps = [
    apiVersion === 'v1' ? 'api' : 'apis',
    apiVersion,
    namespace && `namespaces/${namespace}`,
    PLURALS[kind] ?? `${kind.toLowerCase()}s`,
    name,
  ];
  return `/${steps.filter(Boolean).join('/')}`;
}
