import { ApiObject, type ApiObjectProps } from 'cdk8s';
import type { Construct } from 'constructs';
import { canonical } from '../../core/base/json.js';
import type { AnyObject } from '../../core/kube/identity.js';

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
