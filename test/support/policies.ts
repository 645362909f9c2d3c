export const MAINTENANCE = { key: 'maintenance', operator: 'Exists', effect: 'NoSchedule' };
export const SPOT = { key: 'spot', operator: 'Exists', effect: 'NoSchedule' };
export const DEDICATED = { key: 'dedicated', operator: 'Equal', value: 'db', effect: 'NoSchedule' };

export const CONTAINERS = { db: 'postgres:16', agent: 'registry.example.com/agent:1.0' };
export const AGENT_IMAGE = 'spec.template.spec.containers[agent].image';
export const TEMPLATE_TOLERATIONS = 'spec.template.spec.tolerations';

export const retain = (more = {}) => ({ name: 'retain', rule: 'reclaimPolicy', policy: 'Retain', ...more });
export const agent = (tag = '2.0', more = {}) => ({
  name: 'agent',
  rule: 'containerImage',
  container: 'agent',
  tag,
  ...more,
});
export const tolerate = (toleration = MAINTENANCE, more = {}) => ({
  name: `tolerate-${toleration.key}`,
  rule: 'tolerations',
  add: [toleration],
  ...more,
});

export const podSpecOf = (workload) => workload.spec.template.spec;
export const agentImageOf = (workload) => podSpecOf(workload).containers?.find(({ name }) => name === 'agent')?.image;
export const namesOf = (entries) => entries.map(({ object }) => object.name);
export const reasonsOf = (plan) => Object.fromEntries(plan.held.map(({ object, reason }) => [object.name, reason]));
