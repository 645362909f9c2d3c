import { expect, it } from 'vitest';
import { CONTROLLER_TRAITS } from '../../src/core/kube/controllers.js';

it('the list of controllers is that of the catalog, in its order', async () => {
  const names = CONTROLLER_TRAITS.map(({ name }) => name);
  const imports = [
    ...names.map((name) => [`${name}/`, `import { ${name} } from './${name}/controller.js';`]),
    ['controller.js', "import type { Controller } from './controller.js';"],
  ];
  await expect(`// Generated from the catalog in core/kube/controllers.ts: see docs/testing.md.

${imports
  .sort()
  .map(([, line]) => line)
  .join('\n')}

export const CONTROLLERS: readonly [Controller, ...Controller[]] = [${names.join(', ')}];
`).toMatchFileSnapshot('../../src/deliver/controllers/list.ts');
});
