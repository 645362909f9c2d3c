import { expect, it } from 'vitest';
import { statefulSet, testPolicy } from '../../../src/engine/testing/index.js';
import { containerImage, imageRegistry } from '../../../src/index.js';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const moving = (image, moved) => ({
  name: `${image} ${moved ? `becomes ${moved}` : 'stays'}`,
  state: [statefulSet('db', { containers: { db: image } })],
  corrections: moved && { 'StatefulSet/default/db': { 'spec.template.spec.containers[db].image': moved } },
});
const hub = imageRegistry({ name: 'hub', from: 'docker.io', to: 'mirror.example.com/hub/' });

testPolicy(hub, [
  moving('postgres', 'mirror.example.com/hub/library/postgres'),
  moving(`bitnami/redis:7@${DIGEST}`, `mirror.example.com/hub/bitnami/redis:7@${DIGEST}`),
  moving('index.docker.io/postgres:16', 'mirror.example.com/hub/library/postgres:16'),
  moving('quay.io/postgres:16'),
  moving('localhost/postgres:16'),
  moving('registry:5000/postgres:16'),
]);
testPolicy(imageRegistry({ name: 'path', from: 'bitnami', to: 'bitnamilegacy' }), [
  moving('docker.io/bitnami/redis:7', 'bitnamilegacy/redis:7'),
  moving('bitnamicharts/redis:7'),
]);
testPolicy(imageRegistry({ name: 'inside', from: 'quay.io', to: 'quay.io/mirror' }), [
  moving('quay.io/a/b:1', 'quay.io/mirror/a/b:1'),
]);
testPolicy(
  [hub, containerImage({ name: 'tag', container: 'db', tag: '17' })],
  [moving('postgres:16', 'mirror.example.com/hub/library/postgres:17')],
);
testPolicy(containerImage({ name: 'images', container: 'db', tag: '2', images: ['*/postgres-exporter', 'redis'] }), [
  moving('quay.io/community/postgres-exporter:1', 'quay.io/community/postgres-exporter:2'),
  moving('docker.io/library/redis:1', 'docker.io/library/redis:2'),
  { ...moving('bitnami/redis-exporter:1'), selectsNothing: true },
]);

it('refuses an address with a scheme', () => {
  expect(imageRegistry({ name: 'a', from: 'docker.io', to: 'https://mirror.example.com' }).violations).toMatchObject([
    { location: ['to'] },
  ]);
});
