// Rewrites schemas/kubernetes.json from an API server: npx jiti scripts/kubernetes-schema.js KUBECONFIG
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { BUILT_IN_KINDS } from '../src/core/kube/kinds.ts';

const [kubeconfig] = process.argv.slice(2);
if (!kubeconfig) throw new Error('name the kubeconfig of the server to read');

const get = (path) =>
  JSON.parse(execFileSync('kubectl', ['--kubeconfig', kubeconfig, 'get', '--raw', path], { maxBuffer: 2 ** 26 }));
const shortName = (name) => name.split('.').at(-1);
const definitions = {};

function trim(schema, all) {
  const ref = (schema.allOf?.[0] ?? schema).$ref?.split('/').at(-1);
  if (ref) define(ref, all);
  const properties = Object.entries(schema.properties ?? {}).filter(
    ([key]) => key !== 'status' || !schema.properties.kind,
  );
  return {
    $ref: ref && `shared#/definitions/${shortName(ref)}`,
    type: schema.oneOf?.map(({ type }) => type) ?? schema.type,
    minimum: schema.format === 'int32' ? -(2 ** 31) : undefined,
    maximum: schema.format === 'int32' ? 2 ** 31 - 1 : undefined,
    enum: schema.enum,
    required: schema.required,
    properties: schema.properties && Object.fromEntries(properties.map(([key, value]) => [key, trim(value, all)])),
    additionalProperties: schema.properties
      ? false
      : schema.additionalProperties && trim(schema.additionalProperties, all),
    items: schema.items && trim(schema.items, all),
    mergeKeys: schema['x-kubernetes-list-map-keys'],
    atomic: (schema['x-kubernetes-map-type'] === 'atomic' && !schema['x-kubernetes-group-version-kind']) || undefined,
  };
}

function define(name, all) {
  definitions[shortName(name)] ??= trim(all[name], all);
}

for (const [kind, { apiVersion }] of BUILT_IN_KINDS) {
  const all = get(`/openapi/v3/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`).components.schemas;
  define(
    Object.keys(all).find((name) => shortName(name) === kind),
    all,
  );
}
definitions.Quantity.format = 'quantity';

const credit = `Derived from the OpenAPI description of Kubernetes ${get('/version').gitVersion.match(/v[\d.]+/)}, copyright The Kubernetes Authors, Apache-2.0.`;
const lines = Object.keys(definitions)
  .sort()
  .map((name) => `"${name}": ${JSON.stringify(definitions[name])}`);
writeFileSync('schemas/kubernetes.json', `{"$comment": "${credit}",\n"definitions": {\n${lines.join(',\n')}\n}}\n`);
