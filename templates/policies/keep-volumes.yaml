# yaml-language-server: $schema=../node_modules/trueup/schemas/policies.json
- name: keep-database-volumes
  rule: reclaimPolicy
  match: { labels: tier=database } # Selects claims; the volumes bound to them are corrected.
  policy: Retain
