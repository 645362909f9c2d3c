import {
  controllerOf,
  defineRule,
  kindOf,
  labelFault,
  type PolicyOptions,
  parseImage,
  type StatefulSet,
} from '../api.js';
import { setImage } from '../rules/container-image.js';

export interface MysqlAgentVersionOptions extends PolicyOptions {
  readonly version: string;
  /** @default 'iad.ocir.io/oracle/mysql-agent' */
  readonly repository?: string;
}

const OWNER = 'Cluster.mysql.oracle.com';
const CLUSTER_LABEL = 'v1alpha1.mysql.oracle.com/cluster';
const VERSION_LABEL = 'v1alpha1.mysql.oracle.com/version';
const REPOSITORY = 'iad.ocir.io/oracle/mysql-agent';

export const mysqlAgentVersion = defineRule<MysqlAgentVersionOptions, StatefulSet>({
  name: 'mysqlAgentVersion',
  description: "Sets the agent's version in the StatefulSets of Oracle's MySQL Operator.",
  kinds: ['StatefulSet'],
  options: {
    version: {
      type: 'string',
      minLength: 1,
      description: "The agent's image tag, which has to be the operator's own version.",
    },
    repository: { type: 'string', default: REPOSITORY, description: "The agent's image, without a tag." },
  },
  required: ['version'],
  validate({ version, repository = REPOSITORY }) {
    if (labelFault(VERSION_LABEL, [version]))
      return [{ location: ['version'], message: 'must be valid as an image tag and as a label value' }];
    const isBare = parseImage(repository)?.repository === repository;
    return isBare ? [] : [{ location: ['repository'], message: 'must be an image without a tag or digest' }];
  },
  behaviour: ({ version, repository = REPOSITORY }) => ({
    allowOwners: [OWNER],
    reads: [{ kind: OWNER, sameNamespaces: true, optional: true }],
    correct(statefulSet, cluster, context) {
      const owner = controllerOf(statefulSet);
      if (statefulSet.metadata.labels?.[CLUSTER_LABEL] === undefined || !owner || kindOf(owner) !== OWNER) {
        return context.skip('it does not belong to a MySQL Operator cluster');
      }
      // The operator labels the Cluster, and later the StatefulSet, with its own version, and keeps the agent at that.
      const enforced =
        cluster.ownerOf(statefulSet)?.metadata.labels?.[VERSION_LABEL] ?? statefulSet.metadata.labels[VERSION_LABEL];
      if (enforced && enforced !== version) {
        context.hold(
          `MySQL Operator ${enforced} would set the agent back to its own version, and restart the database again. Move the operator to ${version} instead.`,
        );
      }
      const labels = { [VERSION_LABEL]: version };
      setImage(statefulSet, { container: 'mysql-agent', image: `${repository}:${version}`, labels }, context);
    },
  }),
});
