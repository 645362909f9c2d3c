import { expect, it } from 'vitest';
import { isObject } from '../../src/base/json.js';
import { kindOf } from '../../src/kube/kinds.js';
import { KNOWN_OPERATORS } from '../../src/operators/catalog.js';
import { below, parseField } from '../../src/operators/field.js';
import { POD_FIELDS } from '../../src/operators/operator.js';
import { cloudNativePg } from '../peers/operators/cases/cloudnative-pg.ts';
import { alertmanager, prometheus, thanosRuler } from '../peers/operators/cases/prometheus.ts';
import { rabbitMq } from '../peers/operators/cases/rabbitmq.ts';
import { zalando } from '../peers/operators/cases/zalando.ts';

/** The paths under `spec` to which a component's description may write. */
function pathsOf({ podSpec, containers = {}, volumes = [], ...component }) {
  const ofPods = Object.entries(POD_FIELDS).map(
    ([key, path]) => component[key] ?? (podSpec && path[0] === 'spec' && path.length === 2 ? below(podSpec, key) : []),
  );
  const ofContainers = Object.values(containers).map(({ image = [], resources = [] }) => [
    isObject(image) ? Object.values(image) : image,
    resources,
  ]);
  const ofVolumes = volumes.map(({ at, size = [] }) =>
    [size].flat().map((field) => (at ? `${at.replace('*', '0')}.${field}` : field)),
  );
  return [ofPods, ofContainers, ofVolumes].flat(9).map((field) => parseField(field).path.replace('/spec.', ''));
}

it.each([cloudNativePg, zalando, rabbitMq, prometheus, alertmanager, thanosRuler])(
  'every described field of $resource.kind has a case for the real operator',
  ({ resource, cases }) => {
    const { components } = KNOWN_OPERATORS.find(({ kind }) => kind === kindOf(resource));
    const tried = cases.flatMap(({ writes = [] }) => writes);
    expect(new Set(tried)).toEqual(new Set(components.flatMap(pathsOf)));
  },
);
