# yaml-language-server: $schema=../schemas/policies.json
- name: keep-database-volumes
  rule: reclaimPolicy
  match: { labels: tier=database }
  policy: Retain

- name: agent-version
  rule: containerImage
  match: { labels: tier=database }
  container: agent
  tag: "2.0"

- name: tolerate-maintenance
  rule: tolerations
  match: { labels: tier=database, namespaces: [shop] }
  add: [{ key: maintenance, operator: Exists, effect: NoSchedule }]
