import { ApiObject, type ApiObjectProps } from 'cdk8s';
import { Construct } from 'constructs';
import { canonical } from '../../core/base/json.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { SyncOptions } from './sync-apps.js';

/** An object that trueup makes up itself, such as the guard or a sync app. */
export class OutputObject extends ApiObject {
  constructor(
    scope: Construct,
    id: string,
    /** Its path in the cluster's output. */
    public file: string,
    props: ApiObjectProps,
  ) {
    super(scope, id, props);
  }

  /** cdk8s leaves keys unsorted if CDK8S_DISABLE_SORT is set, and no variable may change the output. */
  override toJson(): AnyObject {
    return canonical(super.toJson());
  }
}

/** The construct with the apps that keep a cluster's output applied, and with whatever those need. */
export abstract class SyncApps extends Construct {
  /** The `file` of each is only a name, until the chart finds it a folder. */
  readonly apps: OutputObject[] = [];

  constructor(
    scope: Construct,
    protected readonly options: SyncOptions,
  ) {
    super(scope, 'sync');
  }

  /** Adds an app that keeps a folder of apps applied, and prunes those that leave it. */
  abstract addAppOfApps(file: string, name: string, folder: string): OutputObject;
}

export type SyncAppsClass = new (scope: Construct, options: SyncOptions) => SyncApps;
