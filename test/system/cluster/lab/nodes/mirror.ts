import { EventEmitter, once } from 'node:events';

const VERSIONS = {
  Node: 'v1',
  Pod: 'v1',
  PersistentVolumeClaim: 'v1',
  ResourceQuota: 'v1',
  PodDisruptionBudget: 'policy/v1',
  StatefulSet: 'apps/v1',
  Deployment: 'apps/v1',
  ReplicaSet: 'apps/v1',
  DaemonSet: 'apps/v1',
  Job: 'batch/v1',
};

/** The server's objects, kept up to date by watches. Each change is an event that is named after its kind. */
export class Mirror extends EventEmitter {
  folders = new Map();

  constructor(api) {
    super();
    this.setMaxListeners(0);
    for (const kind of Object.keys(VERSIONS)) this.follow(api, kind).catch((error) => this.fail(error));
  }

  list(kind, namespace) {
    return [...this.folderOf(kind, namespace).values()];
  }

  /** An object as it is now, if it is there. */
  get({ kind, metadata }) {
    return this.folderOf(kind, metadata.namespace).get(metadata.name);
  }

  /** Waits until the object passes a test. One that is not there is undefined. */
  async until(object, test) {
    while (!test(this.get(object))) await once(this, object.kind);
  }

  /** Makes an error of work in the background fail the test, unless the lab is shutting down. */
  fail(error) {
    if (!this.isStopped) this.emit('error', error);
  }

  stop() {
    this.isStopped = true;
  }

  folderOf(kind, namespace = '') {
    const key = `${kind}/${namespace}`;
    if (!this.folders.has(key)) this.folders.set(key, new Map());
    return this.folders.get(key);
  }

  async follow(api, kind) {
    // The server ends the watch of a client that falls behind.
    for (let version = '0'; !this.isStopped; ) {
      for await (const { type, object } of api.watch(VERSIONS[kind], kind, version)) {
        if (type === 'ERROR') throw new Error(`The watch of ${kind} has failed: ${object.message}`);
        const { name, namespace, resourceVersion } = object.metadata;
        version = resourceVersion;
        if (type === 'DELETED') this.folderOf(kind, namespace).delete(name);
        else this.folderOf(kind, namespace).set(name, object);
        this.emit(kind, object, type);
      }
    }
  }
}
