import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';

// The package's own entry point would load every edition, which is 400 MB.
const FILE = createRequire(import.meta.url).resolve('@octokit/openapi/generated/api.github.com.json');
const { paths, components } = JSON.parse(readFileSync(FILE, 'utf8'));

const resolved = (node) => {
  const [, , section, name] = node?.$ref?.split('/') ?? [];
  return name ? components[section][name] : node;
};

/** One schema for the parts of an `allOf`. Closed one by one, each would refuse the fields of the others. */
function joined({ allOf, ...schema }) {
  if (!allOf) return schema;
  const parts = [...allOf.map(resolved).map(joined), schema];
  const properties = Object.assign({}, ...parts.map((part) => part.properties));
  return Object.assign({}, ...parts, { properties, required: parts.flatMap((part) => part.required ?? []) });
}

/** Makes JSON Schema of OpenAPI's dialect. An object is closed, since GitHub would ignore a misspelt field in silence. */
function strictly(node) {
  if (Array.isArray(node)) return node.map(strictly);
  if (typeof node !== 'object' || node === null) return node;
  if (node.$ref) return { $ref: named(node) };
  const { nullable, example: _, ...schema } = joined(node);
  for (const key of ['items', 'anyOf', 'oneOf']) if (schema[key]) schema[key] = strictly(schema[key]);
  if (schema.properties) {
    schema.properties = Object.fromEntries(Object.entries(schema.properties).map(([key, one]) => [key, strictly(one)]));
    schema.additionalProperties = strictly(schema.additionalProperties ?? false);
  }
  return nullable ? { anyOf: [{ type: 'null' }, schema] } : schema;
}

const OPTIONS = { strict: false, logger: false, validateSchema: false, inlineRefs: false, code: { optimize: false } };
const forBodies = addFormats(new Ajv(OPTIONS));
const forParameters = addFormats(new Ajv({ ...OPTIONS, coerceTypes: true }));
const names = new Set();

function named(reference) {
  const name = reference.$ref.split('/').at(-1);
  if (!names.has(name)) {
    names.add(name);
    forBodies.addSchema(strictly(resolved(reference)), name);
  }
  return name;
}

const validators = new Map();

function check(ajv, what, schema, value) {
  if (!validators.has(what)) validators.set(what, ajv.compile(strictly(schema)));
  const validate = validators.get(what);
  if (validate(value)) return;
  const errors = validate.errors.map((e) => `${e.instancePath} ${e.message} ${e.params.additionalProperty ?? ''}`);
  throw new Error(`GitHub's description does not allow ${what}: ${errors.map((text) => text.trim()).join('; ')}`);
}

function operationOf(route) {
  const [method, path] = route.split(' ');
  const operation = paths[path]?.[method.toLowerCase()];
  if (!operation) throw new Error(`GitHub's description has no ${route}`);
  return operation;
}

const schemaIn = (message) => resolved(message)?.content?.['application/json']?.schema;

/** `parameters` has those of the path and of the query, as text. */
export function checkRequest(route, parameters, body) {
  const operation = operationOf(route);
  const described = operation.parameters.map(resolved);
  const schema = {
    properties: Object.fromEntries(described.map(({ name, schema }) => [name, schema])),
    required: described.filter(({ required }) => required).map(({ name }) => name),
  };
  check(forParameters, `the parameters of ${route}`, schema, { ...parameters });
  if (body !== undefined || operation.requestBody?.required)
    check(forBodies, `the body of ${route}`, schemaIn(operation.requestBody) ?? false, body);
}

function replySchemaOf(route, status) {
  const { responses } = operationOf(route);
  if (responses[status]) return schemaIn(responses[status]);
  // Any call can be refused so, though few say it.
  if ([401, 403, 404].includes(status)) return { $ref: '#/components/schemas/basic-error' };
  throw new Error(`GitHub's description has no status ${status} for ${route}`);
}

export function checkReply(route, { status, body }) {
  const schema = replySchemaOf(route, status);
  if (schema) check(forBodies, `the reply ${status} to ${route}`, schema, body);
}

const BY_FORMAT = { uri: 'https://example.com/', 'date-time': '2026-01-01T00:00:00Z', email: 'a@example.com' };
const BY_TYPE = { string: 'x', integer: 0, number: 0, boolean: false, array: [], object: {} };

function filled(reference, value) {
  const schema = joined(resolved(reference));
  if (value === undefined && schema.nullable) return null;
  const given = value === undefined ? (schema.enum?.[0] ?? BY_FORMAT[schema.format] ?? BY_TYPE[schema.type]) : value;
  if (Array.isArray(given)) return given.map((item) => filled(schema.items ?? {}, item));
  if (typeof given !== 'object' || given === null) return given;
  const keys = new Set([...Object.keys(given), ...(schema.required ?? [])]);
  return Object.fromEntries([...keys].map((key) => [key, filled(schema.properties?.[key] ?? {}, given[key])]));
}

/** Adds the many fields that a reply must have and that the stand-in does not model. It changes none that is there. */
export function completeReply(route, reply) {
  const schema = replySchemaOf(route, reply.status);
  return schema ? { ...reply, body: filled(schema, reply.body) } : reply;
}
