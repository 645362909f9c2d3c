import { gitHubJobIn } from '../actions.js';
import { codeOwnersIn, firstFileOf } from '../code-owners.js';
import type { ForgeKind } from '../forge.js';
import { apiAt } from './hosts.js';

export const github: ForgeKind = {
  names: ['github'],
  hosts: ['github.com'],
  pathLength: 2,
  apiAt,
  jobIn: gitHubJobIn,
  ownersBy(read) {
    const text = firstFileOf(['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'], read);
    return text === undefined ? undefined : codeOwnersIn(text);
  },
  connect: async (address, token) => new (await import('./forge.js')).GitHubForge(address, token),
};
